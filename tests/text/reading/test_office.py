from datetime import datetime, time, timedelta
from pathlib import Path

import docx
import openpyxl
import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from groundwell.text.reading.cell_formats import display
from tests.support.documents import (
    block_at,
    make_docx,
    make_xlsx,
    paragraphs,
    read,
    saved,
    word_paragraph,
    word_run,
)

LIBREOFFICE = Path(__file__).with_name("libreoffice")


def test_word_headings_and_merged_table_cells():
    source = docx.Document()
    source.add_heading("Plan", 0)
    source.add_heading("Budget", 1)
    table = source.add_table(3, 2)
    for index, text in enumerate(["Region", "Channel", "North", "Search", "", "Radio"]):
        table.cell(*divmod(index, 2)).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    row = block_at(read(saved(source), "upload.bin"), "North | Radio")
    assert (row.headings, row.context) == (("Plan", "Budget"), "Region | Channel")


def test_tracked_changes_are_accepted():
    deleted = (
        "<w:del><w:r><w:delText>9,000</w:delText><w:footnoteReference w:id='1'/></w:r></w:del>"
    )
    body = (
        f"<w:p>{word_run('The fee is ')}{deleted}<w:ins>{word_run('7,500')}</w:ins></w:p>"
        f"<w:p><w:moveFrom>{word_run('Moved.')}</w:moveFrom></w:p>"
        + word_paragraph("Joined ", "<w:rPr><w:del/></w:rPr>")
        + word_paragraph("up.")
        + f"<w:p><w:moveTo>{word_run('Moved.')}</w:moveTo></w:p>"
        f"<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>{word_paragraph('Gone')}</w:tc></w:tr></w:tbl>"
    )
    footnotes = f"<w:footnote w:id='1'>{word_paragraph('Old note')}</w:footnote>"
    document = read(make_docx(body, footnotes=footnotes))
    assert paragraphs(document) == ["The fee is 7,500", "Joined up.", "Moved."]


def test_text_boxes_controls_and_notes_are_read_once_and_hidden_text_is_not():
    box = f"<w:txbxContent>{word_paragraph('Boxed')}</w:txbxContent>"
    body = (
        f"<w:sdt><w:sdtContent>{word_paragraph('Controlled')}</w:sdtContent></w:sdt>"
        "<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr>"
        f"<w:sdtContent>{word_paragraph('Click here')}</w:sdtContent></w:sdt>"
        f"<w:p><w:hyperlink>{word_run('Area 10')}</w:hyperlink>"
        "<w:r><w:rPr><w:vertAlign w:val='superscript'/></w:rPr><w:t>2</w:t></w:r>"
        "<w:r><w:instrText>PAGEREF</w:instrText><w:endnoteReference w:id='2'/></w:r>"
        "<w:r><w:rPr><w:vanish/></w:rPr><w:t>Hidden</w:t></w:r>"
        f"<w:r><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></w:r></w:p>"
    )
    endnotes = f"<w:endnote w:id='2'>{word_paragraph('Noted')}</w:endnote>"
    document = read(make_docx(body, endnotes=endnotes, comments="<w:comment/>"))
    assert paragraphs(document) == ["Controlled", "Area 10^2", "Noted", "Boxed"]
    assert "comments" in document.note


def test_clauses_get_their_numbers_and_translated_styles_are_headings():
    levels = "".join(
        f"<w:lvl w:ilvl='{depth}'><w:start w:val='1'/><w:numFmt w:val='{style}'/>"
        f"<w:lvlText w:val='{text}'/></w:lvl>"
        for depth, (style, text) in enumerate(
            [("upperRoman", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)")]
        )
    )
    numbering = (
        f"<w:abstractNum w:abstractNumId='0'>{levels}</w:abstractNum>"
        "<w:num w:numId='1'><w:abstractNumId w:val='0'/></w:num>"
    )
    styles = (
        "<w:style w:styleId='Titre1'><w:name w:val='heading 1'/>"
        "<w:pPr><w:numPr><w:numId w:val='1'/></w:numPr></w:pPr></w:style>"
    )
    body = "".join(
        word_paragraph(
            text,
            f"<w:numPr><w:ilvl w:val='{depth}'/><w:numId w:val='1'/></w:numPr>"
            if depth
            else "<w:pStyle w:val='Titre1'/>",
        )
        for depth, text in [
            (0, "Term"),
            (1, "Start"),
            (1, "End"),
            (2, "Notice"),
            (0, "Fees"),
            (1, "Due"),
        ]
    )
    document = read(make_docx(body, numbering=numbering, styles=styles))
    assert paragraphs(document) == [
        *("I. Term", "I.1 Start", "I.2 End", "(a) Notice", "II. Fees", "II.1 Due")
    ]
    assert document.blocks[-1].headings == ("II. Fees",)


def test_slides_keep_their_order_notes_groups_tables_and_charts():
    deck = pptx.Presentation()
    second, first, _ = (deck.slides.add_slide(deck.slide_layouts[index]) for index in (6, 5, 6))
    order = deck.slides._sldIdLst
    order.insert(0, order[1])
    first.shapes.title.text = "Launch"
    first.notes_slide.notes_text_frame.text = "Mention the pilot"
    first.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    table = second.shapes.add_table(2, 2, 0, 0, 9, 9).table
    for index, text in enumerate(["Channel", "Budget", "Search", "1,200"]):
        table.cell(*divmod(index, 2)).text = text
    chart = CategoryChartData()
    chart.categories = ["March"]
    chart.add_series("Leads", [42])
    second.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, chart)

    document = read(saved(deck))
    assert paragraphs(document)[:3] == ["Launch", "Grouped", "Speaker notes: Mention the pilot"]
    assert block_at(document, "pilot").headings == ("Launch",)
    row = block_at(document, "Search | 1,200")
    assert (row.page, row.headings, row.context) == (2, (), "Channel | Budget")
    assert block_at(document, "March | 42").context == "Category | Leads"
    assert "slide 3" in document.note


def test_every_sheet_is_read_and_uncalculated_formulas_are_noted():
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet("Spend")
    for row in [
        ["Channel", "Fee"],
        ["Search", 5],
        ["Total", "=B2"],
        [],
        ["Role", "Hours"],
        ["Design", 8],
    ]:
        sheet.append([None, *row])
    document = read(saved(workbook))
    assert document.text.startswith("Spend")
    assert block_at(document, "Search | 5").context == "| Channel | Fee"
    assert block_at(document, "Design | 8").context == "| Role | Hours"
    assert "formulas" in document.note


def test_every_kind_of_cell_is_read():
    cells = {
        '<c t="s"><v>0</v></c>': "Bold and plain",
        '<c t="inlineStr"><is><t>One_x000D_two _x005F_x000D_</t></is></c>': "One two _x000D_",
        '<c s="1"/>': "",
        '<c r="D1" t="b"><v>0</v></c>': "FALSE",
        '<c t="e"><f>1/0</f><v>#DIV/0!</v></c>': "#DIV/0!",
        '<c t="str"><f>""</f><v></v></c>': "",
        '<c s="1"><v>365</v></c>': "1904-12-31",
        '<c s="2"><v>366</v></c>': "1905-01-01",
        '<c s="1"><v>9999999</v></c>': "9999999",
        '<c s="3"><v>-2.5E-1</v><extLst/></c>': "-25.0%",
        '<c t="d"><v>2026-03-01T09:30:00</v></c>': "2026-03-01 09:30",
    }
    runs = "<si><r><t>Bold </t></r><r><t>and plain</t></r><rPh><t>guide</t></rPh></si>"
    styles = '<numFmts><numFmt numFmtId="164" formatCode="0.0%"/></numFmts><cellXfs>{}</cellXfs>'
    formats = "".join(f'<xf numFmtId="{number}"/>' for number in (0, 14, 31, 164))
    workbook = make_xlsx(
        f"<row>{''.join(cells)}</row>",
        '<workbookPr date1904="1"/>',
        sharedStrings=("sst", runs),
        styles=("styleSheet", styles.format(formats)),
    )
    document = read(workbook)
    assert [cell.strip() for cell in paragraphs(document)[1].split("|")] == list(cells.values())
    assert document.note is None


def test_long_parts_are_read_whole_though_they_are_parsed_in_pieces():
    numbers = [str(number) for number in range(6000)]
    workbook = make_xlsx("".join(f"<row><c><v>{number}</v></c></row>" for number in numbers))
    assert read(workbook).text.split() == ["Plan", *numbers]
    assert read(make_docx("".join(map(word_paragraph, numbers)))).text.split() == numbers


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (12345678901234567, "General", "12345678901234567"),
        (1234.5, "#,##0", "1,235"),
        (0.256, "0.0%", "25.6%"),
        (501, "00000", "00501"),
        (1.5, "0.0#", "1.5"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (-1200, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$(1,200.00)"),
        (-5, "0;[Red]0", "-5"),
        (7500, "#,##0.00\\ [$€-407]", "7,500.00 €"),
        (5551234, "000-0000", "5551234"),
        (1500.0, "0.00E+00", "1500"),
        (True, "General", "TRUE"),
        (datetime(2026, 3, 1), "mm-dd-yy", "2026-03-01"),
        (datetime(2026, 3, 1, 9, 30), "m/d/yy h:mm", "2026-03-01 09:30"),
        (datetime(2026, 3, 1), "[$-409]mmmm\\ d\\,\\ yyyy;@", "March 1, 2026"),
        (datetime(2026, 3, 1), "d.mmm.yy", "1.Mar.26"),
        (time(9, 30), "h:mm", "09:30"),
        (timedelta(hours=26, minutes=5), "[h]:mm", "26:05:00"),
    ],
)
def test_cells_read_as_displayed(value, number_format, shown):
    assert display(value, number_format) == shown


@pytest.mark.parametrize("suffix", ["docx", "odt", "rtf"])
def test_libreoffice_text_documents(suffix):
    document = read((LIBREOFFICE / f"agreement.{suffix}").read_bytes())
    assert document.format == suffix
    assert sorted(paragraphs(document)) == [
        *("Agreement", "Boxed reminder.", "Channel | Budget", "Fees", "Fictional sample"),
        *("Reports are due weekly.", "Search | 1,200", "The café retainer renews in March."),
        *("The fee is 7,500 a month.", "Unless notice is given."),
    ]
    if suffix != "rtf":
        row = block_at(document, "Search")
        assert (row.headings, row.context) == (("Agreement", "Fees"), "Channel | Budget")


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "xls"])
def test_libreoffice_spreadsheets(suffix):
    document = read((LIBREOFFICE / f"plan.{suffix}").read_bytes())
    row = block_at(document, "Café radio | 2026-04-02 | -$300.00 | 10.0% | -600")
    assert (row.headings, row.context) == (("Media",), "Channel | Start | Spend | Share | Double")
    assert document.note is None


def test_libreoffice_presentation():
    document = read((LIBREOFFICE / "deck.odp").read_bytes())
    assert block_at(document, "Mention the pilot").headings == ("Fictional launch",)
    assert block_at(document, "Search | 1,200").page == 2


def test_libreoffice_pdf():
    document = read((LIBREOFFICE / "agreement.pdf").read_bytes())
    block = block_at(document, "Reports are due")
    assert (block.page, block.headings) == (2, ("Agreement", "Fees"))
    assert document.text.count("Fictional sample") == 1
