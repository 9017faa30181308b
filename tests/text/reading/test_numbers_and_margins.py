"""List numbers, the headers and footers of sheets and slides, and a bar inside a cell."""

import copy

import openpyxl
import pptx
import pytest
import xlwt

from groundwell.text.reading.builder import LIST_NUMBERS_NOTE
from tests.support.documents import (
    make_docx,
    make_odf,
    paragraphs,
    read_here,
    saved,
    word_paragraph,
)


def level(depth, style, text, more=""):
    return (
        f"<w:lvl w:ilvl='{depth}'><w:start w:val='1'/><w:numFmt w:val='{style}'/>"
        f"<w:lvlText w:val='{text}'/>{more}</w:lvl>"
    )


def list_item(depth):
    return word_paragraph("x", f"<w:numPr><w:ilvl w:val='{depth}'/><w:numId w:val='1'/></w:numPr>")


def numbered(body, levels, overrides=""):
    numbering = (
        f"<w:abstractNum w:abstractNumId='0'>{levels}</w:abstractNum>"
        f"<w:num w:numId='1'><w:abstractNumId w:val='0'/>{overrides}</w:num>"
    )
    return read_here(make_docx(body, numbering=numbering))


ARTICLE = level(0, "upperRoman", "%1")


@pytest.mark.parametrize(
    ("levels", "overrides", "depths", "labels"),
    [
        (ARTICLE + level(1, "decimalZero", "%1.%2", "<w:isLgl/>"), "", "0101", "I 1.01 II 2.01"),
        (ARTICLE + level(1, "decimal", "%2", "<w:lvlRestart w:val='0'/>"), "", "0101", "I 1 II 2"),
        (ARTICLE + level(1, "decimal", "%1.%2"), "", "10", "I.1 II"),
        (ARTICLE, f"<w:lvlOverride>{level(0, 'ordinal', '%1')}</w:lvlOverride>", "00", "1st 2nd"),
        (level(0, "chineseCounting", "第%1条"), "", "0" * 11, "第十条 第十一条"),
    ],
    ids=["legal", "no restart", "level passed over", "overridden", "chinese"],
)
def test_list_numbers_are_those_that_word_prints(levels, overrides, depths, labels):
    document = numbered("".join(map(list_item, depths)), levels, overrides)
    assert document.text.replace(" x", "").split()[-len(labels.split()) :] == labels.split()
    assert document.note is None


def test_a_clause_in_a_table_is_counted_and_an_unknown_style_is_noted():
    body = f"<w:tbl><w:tr><w:tc>{list_item(0)}</w:tc></w:tr></w:tbl>{list_item(0)}"
    document = numbered(body, level(0, "cardinalText", "%1."))
    assert paragraphs(document) == ["1. x", "2. x"]
    assert "in digits" in document.note


def test_headers_and_footers_are_read_once_without_their_codes():
    header, footer = '&"Arial,Bold"&14Draft prices, R&&D', "&LValid until June&RPage &P of &N"
    new, old = openpyxl.Workbook(), xlwt.Workbook()
    for name in ("Vases", "Pots"):
        sheet = new.create_sheet(name)
        sheet.append([name, 4])
        sheet.oddHeader.center.text, sheet.oddFooter.center.text = header, footer
        sheet = old.add_sheet(name)
        sheet.write(0, 0, name)
        sheet.header_str, sheet.footer_str = header.encode(), footer.encode()
    for book in (new, old):
        document = read_here(saved(book))
        assert paragraphs(document)[:2] == ["Draft prices, R&D\nValid until June", "Vases"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "item,sizes,price\nApron,S | M,18\n"),
        ("a.html", "<table><tr><td>Apron</td><td>S | M</td><td>18</td></tr></table>"),
        ("a.rtf", r"{\rtf1 \trowd Apron\cell S | M\cell 18\cell\row}"),
    ],
)
def test_a_bar_inside_a_cell_is_escaped(name, content):
    assert read_here(content, name).text.splitlines()[-1] == r"Apron | S \| M | 18"


def test_a_decks_footer_is_read_once_and_its_automatic_numbers_are_noted():
    deck = pptx.Presentation()
    layout = deck.slide_layouts[1]
    (footer,) = (shape for shape in layout.placeholders if shape.name.startswith("Footer"))
    footer.text = "Draft for Harbour Florist"
    for title in ("Prices", "Dates"):
        slide = deck.slides.add_slide(layout)
        slide.shapes.title.text = title
        slide.shapes._spTree.append(copy.deepcopy(footer._element))
    document = read_here(saved(deck))
    assert (document.text, document.note) == ("Draft for Harbour Florist\n\nPrices\n\nDates", None)

    slide.placeholders[1].text = "Order"
    style = slide.placeholders[1].text_frame.paragraphs[0]._p.get_or_add_pPr()
    style.append(style.makeelement(pptx.oxml.ns.qn("a:buAutoNum"), {"type": "arabicPeriod"}))
    assert read_here(saved(deck)).note == LIST_NUMBERS_NOTE


def test_an_opendocument_decks_footer_is_read_once():
    slide = "<o:page><o:frame><o:p>{}</o:p></o:frame></o:page>"
    body = "<o:footer-decl>Draft</o:footer-decl>" + slide.format("Prices") + slide.format("Dates")
    assert read_here(make_odf("presentation", body)).text == "Draft\n\nPrices\n\nDates"


@pytest.mark.parametrize(
    ("body", "note"),
    [
        ("<o:list o:style-name='clauses'><o:p>Term</o:p></o:list>", LIST_NUMBERS_NOTE),
        ("<o:h o:outline-level='1'>Term</o:h>", LIST_NUMBERS_NOTE),
        ("<o:list o:style-name='dots'><o:p>Term</o:p></o:list>", None),
        ("<o:h o:outline-level='2'>Term</o:h>", None),
    ],
)
def test_opendocument_numbers_are_noted_only_where_they_are_used(body, note):
    styles = (
        "<o:list-style o:name='clauses'><o:list-level-style-number o:num-format='1'/>"
        "</o:list-style><o:list-style o:name='dots'><o:list-level-style-bullet/></o:list-style>"
        "<o:outline-level-style o:level='1' o:num-format='1'/>"
        "<o:outline-level-style o:level='2' o:num-format=''/>"
    )
    document = read_here(make_odf("text", body, styles))
    assert (document.text, document.note) == ("Term", note)
