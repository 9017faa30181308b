"""What a PDF says only by where it draws things."""

from itertools import pairwise

import pytest
from reportlab.pdfbase.pdfdoc import PDFDictionary, PDFName, PDFString

from tests.support.documents import block_at, make_pdf, paragraphs, read_here


def drawn(*texts):
    """A page from each text's left edge, height and words."""

    def draw(canvas):
        for x, y, words in texts:
            canvas.drawString(x, y, words)

    return draw


def test_form_values_stand_by_their_labels():
    def draw(canvas):
        drawn((60, 700, "Monthly budget"), (60, 670, "Setup fee"), (60, 630, "Currency"))(canvas)
        drawn((85, 550, "Consents to e-mail"), (85, 520, "Consents to a case study"))(canvas)
        form = canvas.acroForm
        form.textfield(name="b", value="900", x=200, y=664, height=20)
        form.textfield(name="a", value="4,500", x=200, y=694, height=20)
        form.choice(name="c", value="GBP", options=["EUR", "GBP"], x=60, y=604, height=20)
        form.checkbox(name="d", x=60, y=548, size=14)
        form.checkbox(name="e", x=60, y=518, size=14, checked=True)

    assert [line for line in read_here(make_pdf(draw)).text.splitlines() if line] == [
        *("Monthly budget 4,500", "Setup fee 900", "Currency GBP"),
        *("☐ Consents to e-mail", "☒ Consents to a case study"),
    ]


def test_a_strike_out_annotation_marks_its_words_and_a_comment_is_noted():
    def draw(canvas):
        drawn((72, 650, "Fee 900 750"))(canvas)
        corners = "[95 660 116 660 95 647 116 647]"
        fields = {
            "Subtype": PDFName("StrikeOut"),
            "Rect": "[95 647 116 660]",
            "QuadPoints": corners,
        }
        canvas._addAnnotation(PDFDictionary(fields | {"Contents": PDFString("Agreed by phone")}))

    document = read_here(make_pdf(draw))
    assert (document.text, document.note) == (
        "Fee ~~900~~ 750",
        "Reviewers' comments are not indexed.",
    )


STATEMENT = [
    ["Month", "Item", "Paid out", "Paid in"],
    ["March", "Flour", "420.00", ""],
    ["April", "Market stall", "", "960.00"],
    ["May", "Oven repair", "310.00", ""],
    ["June", "Wedding", "85.00", "1,150.00"],
]
XS = [100, 180, 280, 360, 440]


def table_page(rows, rule):
    ys = [700 - 20 * index for index in range(len(rows) + 1)]

    def draw(canvas):
        for y, row in zip(ys, rows, strict=False):
            drawn(*((x + 4, y - 14, text) for x, text in zip(XS, row, strict=False) if text))(
                canvas
            )
        rule(canvas, ys)

    return draw


def one_path(canvas, ys):
    canvas.grid(XS, ys)


def a_box_for_each_cell(canvas, ys):
    for y in ys[1:]:
        for left, right in pairwise(XS):
            canvas.rect(left, y, right - left, 20)


def thin_shapes_and_no_sides(canvas, ys):
    for y in ys:
        canvas.rect(XS[0], y, XS[-1] - XS[0], 0.5, stroke=0, fill=1)
    for x in XS[1:-1]:
        canvas.rect(x, ys[-1], 0.5, ys[0] - ys[-1], stroke=0, fill=1)


def only_columns(canvas, ys):
    canvas.grid(XS, [*ys[:2], ys[-1]])


@pytest.mark.parametrize(
    "rule", [one_path, a_box_for_each_cell, thin_shapes_and_no_sides, only_columns]
)
def test_empty_cells_of_a_ruled_table_keep_their_place(rule):
    document = read_here(make_pdf(table_page(STATEMENT, rule)))
    assert paragraphs(document) == [" | ".join(row).rstrip(" |") for row in STATEMENT]
    assert block_at(document, "960.00").context == "Month | Item | Paid out | Paid in"


def test_a_table_keeps_its_header_on_the_next_page():
    pdf = make_pdf(table_page(STATEMENT[:3], one_path), table_page(STATEMENT[3:], one_path))
    row = block_at(read_here(pdf), "Oven")
    assert (row.page, row.context) == (2, "Month | Item | Paid out | Paid in")


def test_a_cell_merged_downwards_gives_its_value_to_each_row():
    def rule(canvas, ys):
        canvas.grid(XS, [*ys[:2], ys[-1]])
        canvas.line(XS[1], ys[2], XS[-1], ys[2])

    rows = [*STATEMENT[:2], ["", "Market stall", "", "960.00"]]
    assert "March | Market stall |  | 960.00" in read_here(make_pdf(table_page(rows, rule))).text


@pytest.mark.parametrize("first", [1, 7041])
def test_invoice_numbers_are_not_page_numbers(first):
    numbers = range(first, first + 3)
    pages = [
        drawn((60, 760, f"Invoice number {number}"), (60, 600, "Due"), (300, 30, f"- {page} -"))
        for page, number in enumerate(numbers, 1)
    ]
    expected = [text for number in numbers for text in (f"Invoice number {number}", "Due")]
    assert paragraphs(read_here(make_pdf(*pages))) == expected


def test_a_hyphen_at_a_line_end_is_kept_when_there_is_a_sign_that_it_was_typed():
    lines = "A non-exclusive, non-\nexclusive order of KX-\n4410 for Anglo-\nSaxon deliver-\nables."
    document = read_here(make_pdf(lines))
    assert document.text == (
        "A non-exclusive, non-exclusive order of KX-4410 for Anglo-Saxon deliverables."
    )
    assert document.spellings == {"deliverables": "deliver-ables"}


def side_by_side(left, right):
    rows = enumerate(zip(left, right, strict=True))
    texts = ((x, 700 - 14 * n, t) for n, row in rows for x, t in zip((60, 320), row, strict=True))
    return read_here(make_pdf(drawn(*texts)))


def test_columns_drawn_line_by_line_are_read_one_after_the_other():
    left = ["The bakery will open a second shop in", "Harbour Street once the lease is", "signed."]
    right = [
        "Advertising on local radio stops at the",
        "end of June because it brought",
        "no orders.",
    ]
    assert paragraphs(side_by_side(left, right)) == ["\n".join(left), "\n".join(right)]


def test_a_table_without_rules_is_still_read_by_rows():
    left = ["Design of the new logo", "Copy for all five pages", "Photos of the two shops"]
    right = ["Due by the first of May", "Due by the end of May", "Due when the weather allows"]
    rows = [" ".join(row) for row in zip(left, right, strict=True)]
    assert side_by_side(left, right).text.splitlines() == rows


def pdf_of_glyphs(glyphs, rise):
    """Glyphs from left to right, each mapped to its letters, as a text shaper writes them."""
    codes = "".join(
        f"<{65 + n:02x}> <{letters.encode('utf-16-be').hex()}>\n"
        for n, letters in enumerate(glyphs)
    )
    mapping = f"begincmap {len(glyphs)} beginbfchar\n{codes}endbfchar endcmap"
    content = "".join(
        f"BT /F 10 Tf {72 + 6 * n} {650 + rise * (n % 2)} Td <{65 + n:02x}> Tj ET\n"
        for n, letters in enumerate(glyphs)
        if letters != " "
    )
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 5 0 R"
        "/Resources<</Font<</F 4 0 R>>>>>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier/ToUnicode 6 0 R>>",
        *(f"<</Length {len(data)}>>stream\n{data}\nendstream" for data in (content, mapping)),
    ]
    body = "".join(f"{n} 0 obj{item} endobj\n" for n, item in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


@pytest.mark.parametrize("rise", [0, 1])
def test_arabic_words_are_whole_and_in_reading_order(rise):
    glyphs = [*"ا", "لإ", "ع", "لا", *"نات في مارس ", *"2026"[::-1], " ", *"PDF"[::-1]][::-1]
    assert read_here(pdf_of_glyphs(glyphs, rise)).text == "الإعلانات في مارس 2026 PDF"
