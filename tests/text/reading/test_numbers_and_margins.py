"""Word's list numbers, sheets' headers and footers, and a bar inside a cell."""

import openpyxl
import pytest
import xlwt

from tests.support.documents import make_docx, paragraphs, read_here, saved, word_paragraph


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
