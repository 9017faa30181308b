"""A file inside a file is read by the same readers, or is named in the note."""

import base64
import io
import quopri
import struct

import openpyxl
import pptx
import pypdfium2
import pytest

from tests.support.documents import (
    block_at,
    make_docx,
    make_mail,
    make_odf,
    make_ole,
    make_pdf,
    make_zip,
    paragraphs,
    read,
    read_here,
    saved,
    with_parts,
    word_paragraph,
)

WORDS = "Twelve walnut cabinets"
MAIN = "word/document.xml"


def workbook():
    book = openpyxl.Workbook()
    book.active.append([WORDS, 740])
    return saved(book)


def sized(data):
    return struct.pack("<I", len(data)) + data


def as_icon(name, data):
    return b"\2\0%s\0C:\\%s\0\0\0\3\0" % (name, name) + sized(b"C:\\temporary\0") + sized(data)


def in_word(content, name="object.bin", kind="oleObject"):
    return with_parts(make_docx(word_paragraph("Prices")), MAIN, {name: (kind, content)})


def in_pdf(content):
    pdf = pypdfium2.PdfDocument(make_pdf(None))
    pdf.new_attachment("order.xlsx").set_data(content)
    pdf.save(stream := io.BytesIO())
    return stream.getvalue()


def in_rtf(content):
    data = bytes(8) + sized(b"Package\0") + sized(b"") * 2 + sized(as_icon(b"order.xlsx", content))
    return rf"{{\rtf1 Prices{{\object{{\*\objdata {data.hex()}}}}}}}"


OBJECT = '<o:p>Prices<o:frame><o:object o:href="./Object"/></o:frame></o:p>'
INNER_TEXT = f'<o:content xmlns:o="urn:o"><o:body><o:p>{WORDS}</o:p></o:body></o:content>'
OUTER_FILES = {
    "order.xlsx": in_word(workbook(), "order.xlsx", "package"),
    "object.bin": in_word(make_ole({"CONTENTS": make_pdf(WORDS)})),
    "order.txt": in_word(make_ole({"\1Ole10Native": sized(as_icon(b"order.txt", WORDS.encode()))})),
    "order.docx": with_parts(
        saved(openpyxl.Workbook()),
        "xl/worksheets/sheet1.xml",
        {"order.docx": ("package", make_docx(word_paragraph(WORDS)))},
    ),
    "Object": make_odf("text", OBJECT, Object=INNER_TEXT),
}


@pytest.mark.parametrize(
    ("name", "content"),
    [*OUTER_FILES.items(), ("order.xlsx", in_pdf(workbook())), ("order.xlsx", in_rtf(workbook()))],
    ids=["package", "PDF object", "icon", "in a sheet", "in ODT", "in a PDF", "in RTF"],
)
def test_an_embedded_file_is_read_under_its_name(name, content):
    assert f"Attachment: {name}" in block_at(read_here(content), WORDS).headings


def test_a_file_on_a_slide_has_that_slides_number():
    deck = pptx.Presentation()
    for title in ("Welcome", "Prices"):
        deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = title
    embedded = {"order.pdf": ("oleObject", make_pdf(WORDS))}
    block = block_at(read(with_parts(saved(deck), "ppt/slides/slide2.xml", embedded)), WORDS)
    assert (block.page, block.headings) == (2, ("Prices", "Attachment: order.pdf"))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (make_ole({"WordDocument": b"old"}), "an old Word file"),
        (make_zip({"a.txt": WORDS}), "an archive"),
        (make_ole({"CONTENTS": make_pdf(WORDS)})[:600], "damaged"),
    ],
    ids=["unsupported", "archive", "damaged"],
)
def test_an_embedded_file_that_cannot_be_read_is_named(content, reason):
    document = read_here(in_word(content))
    assert document.text == "Prices"
    assert document.note.startswith("“object.bin” was not read")
    assert reason in document.note


def test_files_are_read_only_so_deep():
    content = workbook()
    for _ in range(6):
        content = in_word(content)
    document = read_here(content)
    assert WORDS not in document.text
    assert "nested too deeply" in document.note


PAGE = f"<html><body><p>{WORDS}</p></body></html>"
SAVED_PAGE = (
    'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="b"\n\n'
    f"--b\nContent-Type: text/html\n\n{PAGE}\n--b--\n"
)


@pytest.mark.parametrize(("name", "content"), [("part.html", PAGE), ("part.mht", SAVED_PAGE)])
def test_an_html_part_of_a_word_file_is_read_in_its_place(name, content):
    body = f"{word_paragraph('Before')}<w:altChunk r:id='{name}'/>{word_paragraph('After')}"
    document = read_here(with_parts(make_docx(body), MAIN, {name: ("aFChunk", content)}))
    assert (paragraphs(document), document.note) == (["Before", WORDS, "After"], None)


@pytest.mark.parametrize(
    ("encoding", "encode"),
    [("base64", base64.encodebytes), ("quoted-printable", quopri.encodestring), ("8bit", bytes)],
)
def test_a_forwarded_message_is_read_however_it_is_encoded(encoding, encode):
    head = (
        "Subject: Fwd\nMIME-Version: 1.0\nContent-Type: message/rfc822\n"
        f"Content-Transfer-Encoding: {encoding}\n\n"
    )
    document = read_here(head.encode() + encode(make_mail("Cabinet order", f"{WORDS} à 740.")))
    assert block_at(document, f"{WORDS} à 740.").headings == ("Fwd", "Cabinet order")
