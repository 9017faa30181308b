"""Formatting and layout that change what a document says, in every format that has them."""

import json
from datetime import date

import docx
import openpyxl
import pptx
import pytest
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE

from groundwell.text.reading.runs import join_runs, styled
from groundwell.text.reading.slide_order import Placed, in_reading_order
from tests.support.documents import (
    RELATIONSHIPS,
    links,
    make_docx,
    make_odf,
    make_pdf,
    make_zip,
    paragraphs,
    read_here,
    saved,
    word_paragraph,
    word_run,
)

RUNS = [("Fee ", ""), ("$9,000", "struck"), (" $7,500", ""), ("1", "raised"), (" a month", "")]


def spelled(struck, raised, plain="{}"):
    forms = {"": plain, "struck": struck, "raised": raised}
    return "".join(forms[style].replace("{}", text) for text, style in RUNS)


def word():
    source = docx.Document()
    paragraph = source.add_paragraph()
    for text, style in RUNS:
        font = paragraph.add_run(text).font
        font.strike, font.superscript = style == "struck", style == "raised"
    return saved(source)


def word_styles():
    def run(style):
        return f"<w:r><w:rPr><w:rStyle w:val='{style}'/></w:rPr><w:t>{{}}</w:t></w:r>"

    styles = (
        "<w:style w:styleId='Base'><w:rPr><w:dstrike/></w:rPr></w:style>"
        "<w:style w:styleId='Old'><w:basedOn w:val='Base'/></w:style>"
        "<w:style w:styleId='Note'><w:rPr><w:vertAlign w:val='superscript'/></w:rPr></w:style>"
    )
    return make_docx(
        f"<w:p>{spelled(run('Old'), run('Note'), word_run('{}'))}</w:p>", styles=styles
    )


def slide():
    deck = pptx.Presentation()
    box = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9)
    marks = {"struck": {"strike": "sngStrike"}, "raised": {"baseline": "30000"}, "": {}}
    for text, style in RUNS:
        run = box.text_frame.paragraphs[0].add_run()
        run.text = text
        run._r.get_or_add_rPr().attrib.update(marks[style])
    return saved(deck)


def workbook():
    fonts = {"struck": {"strike": True}, "raised": {"vertAlign": "superscript"}, "": {}}
    book = openpyxl.Workbook()
    book.active["A1"] = CellRichText(*(TextBlock(InlineFont(**fonts[s]), t) for t, s in RUNS))
    return saved(book)


def old_workbook():
    fonts = {"struck": "struck_out on", "raised": "escapement superscript", "": "bold off"}
    book = xlwt.Workbook()
    book.add_sheet("Fees").write_rich_text(0, 0, [(t, xlwt.easyfont(fonts[s])) for t, s in RUNS])
    return saved(book)


def opendocument():
    styles = "".join(
        f"<o:style o:name='{name}'><o:text-properties o:text-{mark}/></o:style>"
        for name, mark in [("S", "line-through-style='solid'"), ("R", "position='super 58%'")]
    )
    runs = spelled(*(f"<o:span o:style-name='{name}'>{{}}</o:span>" for name in "SR"))
    return make_odf("text", f"<o:p>{runs}</o:p>", styles)


def pdf():
    def draw(canvas):
        x = 72
        for text, style in RUNS:
            size = 8 if style == "raised" else 12
            canvas.setFontSize(size)
            canvas.drawString(x, 654 if style == "raised" else 650, text)
            width = canvas.stringWidth(text, "Helvetica", size)
            if style:  # The raised mark is underlined, which means nothing.
                canvas.line(x, y := 653.5 if style == "struck" else 648, x + width, y)
            x += width

    return make_pdf(draw)


def leaves(struck, raised):
    marks = {"struck": struck, "raised": raised, "": {}}
    return [{"type": "text", "text": text, **marks[style]} for text, style in RUNS]


def editor(name):
    quill = {"struck": {"strike": True}, "raised": {"script": "super"}, "": {}}
    ranges = [(4, 6, "STRIKETHROUGH"), (17, 1, "SUPERSCRIPT")]
    marks = ({"marks": [{"type": mark}]} for mark in ("strike", "superscript"))
    lexical = [{"type": "paragraph", "children": leaves({"format": 5}, {"format": 64})}]
    draft = [{"offset": at, "length": length, "style": style} for at, length, style in ranges]
    documents = {
        "prosemirror": {"type": "doc", "content": [{"type": "p", "content": leaves(*marks)}]},
        "lexical": {"root": {"type": "root", "children": lexical}},
        "slate": [{"children": leaves({"strikethrough": True}, {"superscript": True})}],
        "quill": {"ops": [{"insert": text, "attributes": quill[style]} for text, style in RUNS]},
        "draftjs": {
            "entityMap": {},
            "blocks": [{"text": spelled("{}", "{}"), "inlineStyleRanges": draft}],
        },
    }
    return lambda: json.dumps(documents[name])


MARKED = {
    **{make.__name__: make for make in (word, word_styles, slide, workbook, old_workbook)},
    **{name: editor(name) for name in ("prosemirror", "lexical", "slate", "quill", "draftjs")},
    "opendocument": opendocument,
    "pdf": pdf,
    "html": lambda: f"<p>{spelled('<s>{}</s>', '<sup><a>{}</a></sup>')}</p>",
    "css": lambda: "<p>{}</p>".format(
        spelled("<span style='text-decoration: line-through'>{}</span>", "<sup>{}</sup>")
    ),
    "rtf": lambda: r"{\rtf1 " + spelled(r"{\strike {}}", r"\super {}\nosupersub ") + "}",
}


@pytest.mark.parametrize("name", MARKED)
def test_struck_text_and_raised_marks_do_not_change_a_figure(name):
    assert paragraphs(read_here(MARKED[name]()))[-1] == "Fee ~~$9,000~~ $7,500^1 a month"


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (["10", styled("-", raised=True), styled("3", raised=True), " m"], "10^-3 m"),
        (["21", styled("st", raised=True), " May"], "21st May"),
        ([styled("2", raised=True), "500 paid"], "^2 500 paid"),
        (["Acme", styled("®", raised=True)], "Acme®"),
        (
            [styled("One. Two", struck=True), styled(" more. ", struck=True)],
            "~~One.~~ ~~Two more.~~ ",
        ),
    ],
)
def test_runs_are_marked_whole_and_only_where_it_matters(runs, text):
    assert join_runs(runs) == text


def test_a_struck_cell_is_marked():
    book = openpyxl.Workbook()
    book.active.append(["Logo", 900, 750])
    book.active["B1"].font = Font(strike=True)
    assert "Logo | ~~900~~ | 750" in read_here(saved(book)).text


def omml(name, **parts):
    inside = "".join(
        f"<w:{part}>{text if '<' in text else word_run(text)}</w:{part}>"
        for part, text in parts.items()
    )
    return f"<w:{name}>{inside}</w:{name}>"


@pytest.mark.parametrize(
    ("equation", "text"),
    [
        (omml("f", num="1", den="3"), "1/3"),
        (omml("sSup", e="10", sup="6"), "10^6"),
        (omml("f", num="a+b", den=omml("rad", deg="", e="2")), "(a+b)/(√2)"),
        (omml("rad", deg="3", e="8"), "8^(1/3)"),
        (omml("nary", naryPr="<w:chr w:val='∑'/>", sub="i=1", sup="9", e="i"), "∑_(i=1)^9 i"),
        (omml("sSub", e=omml("d", e="x+1"), sub="2"), "(x+1)_2"),
    ],
)
def test_an_equation_in_word_keeps_its_operators(equation, text):
    body = f"<w:p>{word_run('Keeps 2')}<w:oMath>{equation}</w:oMath>{word_run(' each')}</w:p>"
    assert read_here(make_docx(body)).text == f"Keeps 2 {text} each"


def test_mathml_keeps_its_operators():
    math = (
        "<math><semantics><mfrac><mn>1</mn><msup><mn>10</mn><mn>6</mn></msup></mfrac>"
        "<annotation>source</annotation></semantics></math>"
    )
    frame = "<o:p>Keeps <o:frame><o:object o:href='./Formula'/></o:frame></o:p>"
    assert read_here(f"<p>Keeps {math}</p>").text == "Keeps 1/(10^6)"
    assert read_here(make_odf("text", frame, Formula=math)).text == "Keeps 1/(10^6)"


def word_field(content):
    return f"<w:r><w:fldChar><w:ffData>{content}</w:ffData></w:fldChar></w:r>"


TASKS = [
    {"type": "taskItem", "attrs": {"checked": checked}, "content": [{"text": text}]}
    for text, checked in [("Mail", False), ("Study", True)]
]
FORMS = {
    "html": "<p><input type=checkbox>Mail</p><p><input type=radio checked>Study</p>",
    "word fields": make_docx(
        f"<w:p>{word_field('<w:checkBox/>')}{word_run('Mail')}</w:p>"
        f"<w:p>{word_field('<w:checkBox><w:checked/></w:checkBox>')}{word_run('Study')}</w:p>"
    ),
    "word symbols": make_docx(
        "".join(
            f"<w:p><w:r><w:sym w:font='Wingdings' w:char='{code}'/></w:r>{word_run(text)}</w:p>"
            for code, text in [("F0A8", " Mail"), ("F0FE", " Study")]
        )
    ),
    "editor": json.dumps({"type": "doc", "content": TASKS}),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_ticked_box_differs_from_an_empty_one(name):
    assert paragraphs(read_here(FORMS[name])) == ["☐ Mail", "☒ Study"]


def test_chosen_and_typed_values_are_read_and_secret_ones_are_not():
    form = (
        "<p>Fee <input value=900> <select><option>EUR<option selected>GBP</select>"
        "<input type=password value=a><input type=hidden value=b></p>"
    )
    choices = "<w:result w:val='1'/><w:listEntry w:val='EUR'/><w:listEntry w:val='GBP'/>"
    body = f"<w:p>{word_run('Fee 900 ')}{word_field(f'<w:ddList>{choices}</w:ddList>')}</w:p>"
    assert read_here(form).text == read_here(make_docx(body)).text == "Fee 900 GBP"


GRID = [["Region", "Channel", "Fee"], ["North", "Radio", "300"], ["", "Billboards", "3900"]]


def merged_xlsx():
    book = openpyxl.Workbook()
    for row in GRID:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    return saved(book)


def merged_xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Fees", cell_overwrite_ok=True)
    for index in range(9):
        sheet.write(index // 3, index % 3, GRID[index // 3][index % 3])
    sheet.write_merge(1, 2, 0, 0, "North")
    return saved(book)


def merged_pptx():
    deck = pptx.Presentation()
    table = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_table(3, 3, 0, 0, 9, 9).table
    for index in range(9):
        table.cell(*divmod(index, 3)).text = GRID[index // 3][index % 3]
    table.cell(1, 0).merge(table.cell(2, 0))
    return saved(deck)


def merged_ods():
    def cell(text):
        height = 2 if text == "North" else 1
        return f"<o:table-cell o:number-rows-spanned='{height}'><o:p>{text}</o:p></o:table-cell>"

    rows = "".join(f"<o:table-row>{''.join(map(cell, row))}</o:table-row>" for row in GRID)
    return make_odf("spreadsheet", f"<o:table>{rows}</o:table>")


def merged_in_an_editor():
    def cell(text):
        return {"attrs": {"rowspan": 2 if text == "North" else 1}, "content": [{"text": text}]}

    rows = [{"type": "tableRow", "content": [cell(text) for text in row if text]} for row in GRID]
    return json.dumps({"type": "doc", "content": [{"type": "table", "content": rows}]})


@pytest.mark.parametrize(
    "make", [merged_xlsx, merged_xls, merged_pptx, merged_ods, merged_in_an_editor]
)
def test_a_cell_merged_downwards_gives_its_value_to_each_row(make):
    assert paragraphs(read_here(make()))[-2:] == [
        "North | Radio | 300",
        "North | Billboards | 3900",
    ]


def test_shapes_are_read_from_top_to_bottom_whatever_order_they_were_drawn_in():
    deck = pptx.Presentation()
    page = deck.slides.add_slide(deck.slide_layouts[1])
    page.shapes.add_textbox(457_200, 6_300_000, 8_000_000, 300_000).text = "Not included"
    page.shapes.add_textbox(457_200, 1_300_000, 8_000_000, 300_000).text = "Included"
    page.placeholders[1].text = "Logo and website"  # Its place is the layout's.
    frames = "".join(
        f"<o:frame o:x='1cm' o:y='{top}cm' o:width='9cm' o:height='1cm'><o:p>{text}</o:p></o:frame>"
        for top, text in [(9, "Not included"), (1, "Included"), (2.5, "Logo and website")]
    )
    for content in (saved(deck), make_odf("presentation", f"<o:page>{frames}</o:page>")):
        assert paragraphs(read_here(content)) == ["Included", "Logo and website", "Not included"]


@pytest.mark.parametrize(
    ("layout", "order"),
    [
        (["ab", "cd"], "Tacbd"),
        (["abc", "def", "ghi"], "Tadgbehcfi"),
        (["ab", "cd", "ef"], "Tabcdef"),
    ],
    ids=["two columns", "three cards", "labels and values"],
)
def test_shapes_side_by_side_are_read_as_columns_or_as_rows(layout, order):
    shapes = [
        Placed(name, 10 * column, 10 + 10 * row, 9, 9)
        for row, names in enumerate(layout)
        for column, name in enumerate(names)
    ]
    assert "".join(in_reading_order([*shapes[::-1], Placed("T", 0, 0, 30, 9)])) == order


def test_a_chart_gives_its_figures_as_they_are_displayed():
    shares, nested, scatter = CategoryChartData("0%"), CategoryChartData(), XyChartData()
    shares.categories = [date(2026, 3, 1)]
    shares.add_series("Share", [0.25])
    for year in ("2025", "2026"):
        group = nested.add_category(year)
        for half in ("H1", "H2"):
            group.add_sub_category(half)
    nested.add_series("Leads", [1, 2, 3, 0.1 + 0.2])
    for name, point in {"Radio": (10, 7), "Print": (20, 9)}.items():
        scatter.add_series(name).add_data_point(*point)
    deck = pptx.Presentation()
    for kind, data in [("PIE", shares), ("LINE", nested), ("XY_SCATTER", scatter)]:
        slide = deck.slides.add_slide(deck.slide_layouts[6])
        slide.shapes.add_chart(XL_CHART_TYPE[kind], 0, 0, 9, 9, data)

    assert paragraphs(read_here(saved(deck))) == [
        *("Category | Share", "2026-03-01 | 25%"),
        *("Category | Leads", "2025 H1 | 1", "2025 H2 | 2", "2026 H1 | 3", "2026 H2 | 0.3"),
        *("Category | Radio", "10 | 7", "Category | Print", "20 | 9"),
    ]


def test_an_equation_on_an_opendocument_slide_is_read_and_a_missing_object_is_noted():
    third = "<o:math><o:mfrac><o:mn>1</o:mn><o:mn>3</o:mn></o:mfrac></o:math>"
    frames = f"<o:frame><o:object>{third}</o:object></o:frame><o:frame><o:object/></o:frame>"
    document = read_here(make_odf("presentation", f"<o:page>{frames}</o:page>"))
    assert document.text == "1/3"
    assert "object was not read" in document.note


def test_a_text_box_on_a_sheet_is_read():
    box = "<drawing><txBody><p><r><t>Prices are provisional</t></r></p></txBody></drawing>"
    sheets = f'<sheets xmlns:r="{RELATIONSHIPS}"><sheet name="Quote" r:id="worksheet"/></sheets>'
    parts = {
        "_rels/.rels": links({"officeDocument": "xl/book.xml"}),
        "xl/book.xml": f"<workbook>{sheets}</workbook>",
        "xl/_rels/book.xml.rels": links({"worksheet": "sheet.xml"}),
        "xl/sheet.xml": "<worksheet><sheetData/></worksheet>",
        "xl/_rels/sheet.xml.rels": links({"drawing": "box.xml", "comments": "comments.xml"}),
        "xl/box.xml": box,
    }
    document = read_here(make_zip(parts))
    assert paragraphs(document) == ["Quote", "Prices are provisional"]
    assert "comments" in document.note


def test_a_page_header_in_word_is_read_once_and_a_page_number_is_not():
    header, footer = word_paragraph("Invoice 7041"), word_paragraph("Page 1 of 2")
    source = make_docx(word_paragraph("Due in May"), header=header, footer=header + footer)
    assert paragraphs(read_here(source)) == ["Invoice 7041", "Due in May"]
