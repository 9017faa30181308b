import contextlib
import gzip
import os
import random
import time
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path

import pytest

from groundwell.errors import GroundwellError, SkippedDocumentError, UnreadableDocumentError
from groundwell.settings import MEGABYTE, Settings
from groundwell.text.reading.formats import Source, read_source
from groundwell.text.reading.reader import limits_of
from tests.support.documents import make_docx, make_pdf, make_zip, read, word_paragraph

LIBREOFFICE = Path(__file__).with_name("libreoffice")
DOCX = make_docx(word_paragraph("Fine"))


def compound_file(stream):
    """An OLE file whose main stream has this name."""

    def entry(name):
        return name.encode("utf-16-le").ljust(64, b"\0") + bytes([2 * len(name) + 2])

    return (LIBREOFFICE / "plan.xls").read_bytes().replace(entry("Workbook"), entry(stream))


def pdf_drawing(content):
    """A PDF whose one page has this compressed content."""
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Filter/FlateDecode/Length %d>>stream\n%s\nendstream endobj\n"
        b"trailer<</Root 1 0 R>>\n%%%%EOF" % (len(content), content)
    )


@pytest.mark.parametrize(
    "content",
    ["", b"", " \r\n", b"\xef\xbb\xbf", "\ufeff", "<p><br></p>", make_docx("<w:p/>")],
    ids=len,
)
def test_empty_content_is_skipped(content):
    with pytest.raises(SkippedDocumentError):
        read(content, "empty.pdf")


REFUSED = {
    r"Save it as \.docx": compound_file("WordDocument"),
    r"Save it as \.pptx": compound_file("PowerPoint Document"),
    "Office file is protected by a password": compound_file("EncryptedPackage"),
    "document is protected by a password": make_zip(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "META-INF/manifest.xml": "<manifest><encryption-data/></manifest>",
        }
    ),
    "an image.*OCR": b"\xff\xd8\xff\xe0\0\x10JFIF",
    "audio or video.*transcript": b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom",
    "an archive.*Unpack": make_zip({"a.txt": "words"}),
    "an archive": gzip.compress(b"words"),
    "PDF is damaged": make_pdf("Cut short")[:300],
    "file is damaged": DOCX[:-40],
    "damaged or incomplete": make_docx("<w:p>"),
    "binary data": random.Random(1).randbytes(2000),
    "nested too deeply": b"[" * 100_000 + b"]" * 100_000,
    "too deeply": b"<div>" * 5000 + b"Deep</div>",
}


@pytest.mark.parametrize("reason", REFUSED)
def test_an_unreadable_file_gets_its_reason_whatever_its_name(reason):
    with pytest.raises(UnreadableDocumentError, match=reason):
        read(REFUSED[reason], "report.txt")


@pytest.mark.parametrize(
    ("setting", "content", "size"),
    [
        ("max_document_bytes", "é" * 10, 20),
        ("max_extracted_characters", "<p>Four</p>", 4),
        (
            "max_unpacked_bytes",
            DOCX,
            sum(member.file_size for member in zipfile.ZipFile(BytesIO(DOCX)).infolist()),
        ),
    ],
    ids=["bytes", "characters", "unpacked"],
)
def test_a_limit_is_exact_and_named(setting, content, size):
    assert read(content, **{setting: size}).text
    with pytest.raises(UnreadableDocumentError, match=f"{size - 1} .GROUNDWELL_{setting.upper()}"):
        read(content, **{setting: size - 1})


def test_xml_entities_neither_expand_nor_read_files(tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("private words")
    external = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{private.as_uri()}">]>'
    assert read(make_docx(word_paragraph("Fine&e;"), external)).text == "Fine"

    nested = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    with pytest.raises(UnreadableDocumentError, match="damaged"):
        read(make_docx(word_paragraph("&e12;"), f'<!DOCTYPE d [<!ENTITY e0 "ha">{nested}]>'))


def test_an_expanding_pdf_fails_alone_at_the_memory_limit():
    bomb = pdf_drawing(zlib.compress(b"0 0 9 9 re f\n" * 3_000_000, 1))
    with ThreadPoolExecutor() as threads:
        bad, good = (
            threads.submit(read, pdf, max_read_memory_bytes=200 * MEGABYTE)
            for pdf in (bomb, make_pdf("Fine"))
        )
    assert good.result().text == "Fine"
    assert "GROUNDWELL_MAX_READ_MEMORY_BYTES" in str(bad.exception())


def children_cpu_seconds():
    times = os.times()
    return times.children_user + times.children_system


def test_a_slow_file_is_stopped_at_the_time_limit():
    rows = b"a,b\n" * 12_000_000
    started = children_cpu_seconds()
    with pytest.raises(UnreadableDocumentError, match=r"1 seconds .GROUNDWELL_MAX_READ_SECONDS"):
        read(rows, "rows.csv", max_read_seconds=1)
    assert children_cpu_seconds() - started < 3


def test_large_text_comes_back_from_the_child_process_unchanged():
    text = "# Café 🙂\r\n\r\n| a | b |\r\n|-|-|\r\n" + f"| {'word ' * 200} | 2 |\r\n" * 400
    document = read(text)
    assert document.text == text
    assert (document.blocks[-1].headings, document.blocks[-1].context) == (("Café 🙂",), "a | b")


@pytest.mark.parametrize(
    "piece", [" ", "\n", "-", "|-", "<", "<!--", "[", "`", "a:", "a: b\n", '"', "<v "]
)
def test_repetitive_text_does_not_stall_the_calling_process(piece):
    started = time.process_time()
    for opening in ("", "WEBVTT\n\n00:00.000 --> 00:01.000\n", "# a\n"):
        with contextlib.suppress(GroundwellError):
            read(opening + piece * (100_000 // len(piece)) + "x>")
    assert time.process_time() - started < 3


def test_damaged_files_raise_only_errors_that_name_a_cause():
    limits = limits_of(Settings())
    chance = random.Random(7)
    outcomes = set()
    for path in sorted(LIBREOFFICE.iterdir()):
        for _ in range(15):
            data = bytearray(path.read_bytes())
            for _ in range(3):
                data[chance.randrange(len(data))] = chance.randrange(256)
            try:
                outcomes.add(read_source(Source(bytes(data), path.name, limits)).format)
            except GroundwellError as error:
                outcomes.add(error.code)
    assert {"pdf", "rtf", "unreadable"} <= outcomes
