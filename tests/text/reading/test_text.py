import random

import pytest

from groundwell.errors import UnreadableDocumentError
from groundwell.settings import Settings
from groundwell.text.reading.encodings import decode_text
from groundwell.text.reading.reader import read_document
from groundwell.text.reading.text import clean_text

WESTERN = [
    *("café", "Budget: 5 €", "Größe", "It’s “fine” – ok", "£500 fee", "Blåbærsyltetøy på brød"),
    *("São João não", "20°C ±2", "x = 'é'", "Þetta er íslenska", "CAFÉS"),
    "Müller met Peña and Søren at the café",
    "L’été dernier, nous avons déjà présenté le résumé à la direction.",
    "La campaña empieza en marzo y el año próximo tendrá más presupuesto.",
    "Non sappiamo perché il prezzo è così alto.",
]
LEGACY = [
    ("cp1250", "Cena včetně daně"),
    ("cp1250", "Příliš žluťoučký kůň úpěl ódy"),
    ("cp1250", "Budżet wzrośnie w przyszłym miesiącu"),
    ("iso8859_2", "Budżet wzrośnie w przyszłym miesiącu"),
    ("cp1254", "Gelecek ay reklam bütçesini artıracağız"),
    ("cp1251", "Привет"),
    ("cp1251", "# комментарий\ndef double(x):\n    return 2 * x\n"),
    ("koi8_r", "Бюджет на рекламу вырастет в марте"),
    ("cp866", "Бюджет на рекламу вырастет в марте"),
    ("cp1253", "Ο προϋπολογισμός αυξάνεται τον Μάρτιο"),
    ("cp1255", "התקציב יגדל בחודש הבא"),
    ("cp1256", "ستزيد الميزانية في الشهر المقبل"),
    ("cp874", "งบประมาณโฆษณาจะเพิ่มขึ้น"),
    ("cp932", "来月の広告予算を増やします"),
    ("cp932", "予算,金額\n広告,100"),
    ("euc_jp", "来月の広告予算を増やします"),
    ("iso2022_jp", "来月の広告予算を増やします"),
    ("gbk", "下个月我们将增加广告预算"),
    ("big5", "下個月我們將增加廣告預算"),
    ("cp949", "다음 달 광고 예산을 늘립니다"),
    ("mac_roman", "Le café est très bon à Genève, déjà vu"),
    ("cp850", "Die Größe der Bücher für März"),
]


@pytest.mark.parametrize("mark", ["\ufeff", ""])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("text", ["a\r\nb\rc\n", "café 🙂", "Бюджет растёт\n", "来月の広告予算\n"])
def test_unicode_is_read_with_or_without_a_mark_and_keeps_its_line_ends(text, encoding, mark):
    assert decode_text((mark + text).encode(encoding)) == text


@pytest.mark.parametrize("text", WESTERN)
def test_short_western_text_is_not_mistaken_for_another_script(text):
    assert decode_text(text.encode("cp1252")) == text


@pytest.mark.parametrize(("encoding", "text"), LEGACY)
def test_legacy_encodings_are_recognised(encoding, text):
    assert decode_text(text.encode(encoding)) == text


def test_utf8_is_recognised_after_a_long_ascii_opening():
    text = "x = 1\n" * 50_000 + "# Бюджет на рекламу вырастет\n"
    assert decode_text(text.encode()) == text


def test_a_declared_encoding_is_believed_unless_the_bytes_are_utf8():
    text = "# coding: koi8-r\nя = 1\n"
    assert decode_text(text.encode("koi8-r")) == text
    assert decode_text(text.encode()) == text


@pytest.mark.parametrize("stray", ["\0", "\x1b[31m", "\x0c", "\x1a"])
def test_a_stray_control_character_does_not_make_text_binary(stray):
    text = "A line of an ordinary log.\n" * 10 + stray + "The last line."
    assert decode_text(text.encode()) == text.replace("\0", " ")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
@pytest.mark.parametrize(
    "start", ["BMW", "MZ-80", "ID3 tags", "GIF89a", "\x1b[1m\x1b[31mRot\x1b[0m"]
)
def test_text_that_begins_like_a_binary_file_is_read(start, encoding):
    text = f"{start} gehört für die größten Händler überall zum täglichen Geschäft."
    assert read_document(text.encode(encoding), "note.txt", Settings()).text == text


@pytest.mark.parametrize("data", [random.Random(1).randbytes(4096), bytes(64)], ids=len)
def test_binary_data_is_refused(data):
    with pytest.raises(UnreadableDocumentError, match="binary"):
        decode_text(data)


def test_cleaning_keeps_every_offset():
    assert clean_text("a\0b\ud800c🙂") == "a b\ufffdc🙂"
