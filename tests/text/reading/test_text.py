import codecs
import random

import pytest

from groundwell.errors import UnreadableDocumentError
from groundwell.text.reading.text import clean_text, decode_text

WESTERN = [
    *("café", "Budget: 5 €", "naïve résumé", "Größe", "It’s “fine” – ok", "¿Qué año?", "£500 fee"),
    *("Blåbærsyltetøy på brød", "São João não", "20°C ±2", "x = 'é'", "à la carte", "© 2026 Acme"),
    *("½ price", "perché è così", "Þetta er íslenska", "L’été… « déjà »", "CAFÉS", "12 m², 1º"),
    "Müller met Peña and Søren at the café",
]
LEGACY = [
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


def test_evidence_is_found_after_a_long_ascii_opening():
    text = "x = 1\n" * 50_000 + "# Бюджет на рекламу вырастет\n"
    assert decode_text(text.encode("cp1251")) == text


def test_a_declared_encoding_is_believed_unless_the_bytes_are_utf8():
    text = "# coding: koi8-r\nя = 1\n"
    assert decode_text(text.encode("koi8-r")) == text
    assert decode_text(text.encode()) == text
    assert decode_text(b"caf\xe9", "no-such-encoding") == "café"


def test_a_stray_byte_does_not_garble_the_rest_of_a_utf8_file():
    assert decode_text("Größe, déjà, ".encode() + b"caf\xe9") == "Größe, déjà, café"


@pytest.mark.parametrize("text", ["one\0two!", "one\0two", "log \x1b[31mred\x1b[0m\x0c\x1a"])
def test_a_stray_control_character_does_not_make_text_binary(text):
    assert decode_text(text.encode()) == text.replace("\0", " ")


@pytest.mark.parametrize(
    "data", [random.Random(1).randbytes(4096), bytes(64), codecs.BOM_UTF16_LE + bytes(64)], ids=len
)
def test_binary_data_is_refused(data):
    with pytest.raises(UnreadableDocumentError, match="binary"):
        decode_text(data)


def test_cleaning_keeps_every_offset():
    assert clean_text("a\0b\ud800c🙂") == "a b\ufffdc🙂"
