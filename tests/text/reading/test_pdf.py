import pytest
from reportlab.lib.pdfencrypt import StandardEncryption

from groundwell.errors import UnreadableDocumentError
from tests.support.documents import block_at, make_pdf, paragraphs, read


def report_page(number, body):
    def draw(canvas):
        canvas.drawString(72, 760, "Fictional quarterly report")
        canvas.drawString(300, 30, f"Page {number} of 3")
        canvas.drawString(72, 720, f"Invoice {number * 7} is open")
        canvas.drawString(72, 500, body)
        canvas.drawString(72, 400, "Signed by both parties")

    return draw


def test_pages_are_kept_and_only_running_lines_are_dropped():
    bodies = ["Spend rose.", "Leads doubled.", "Churn fell."]
    pdf = make_pdf(*(report_page(number, body) for number, body in enumerate(bodies, 1)))
    document = read(pdf, "misnamed.docx")
    assert [block_at(document, body).page for body in bodies] == [1, 2, 3]
    assert document.text.count("Fictional quarterly report") == 1
    assert "Page" not in document.text
    assert document.text.count("is open") == document.text.count("Signed by both") == 3
    assert (document.format, document.note) == ("pdf", None)


def test_large_lines_are_headings_and_gaps_end_paragraphs():
    def draw(canvas):
        for size, y, line in [
            (20, 680, "Roadmap"),
            (15, 650, "Spring"),
            (11, 620, "The campaign starts with a long adver-"),
            (11, 607, "tising test in two regions"),
            (11, 594, "and ends in May."),
            (11, 560, "A second paragraph."),
        ]:
            canvas.setFontSize(size)
            canvas.drawString(72, y, line)

    document = read(make_pdf(draw))
    assert block_at(document, "advertising").headings == ("Roadmap", "Spring")
    assert paragraphs(document)[3:] == ["A second paragraph."]


def test_a_bookmarked_line_is_a_heading():
    def draw(canvas):
        canvas.bookmarkPage("fees")
        canvas.addOutlineEntry("Fees", "fees")
        canvas.drawString(72, 650, "Fees")
        canvas.drawString(72, 600, "Paid monthly.")

    assert block_at(read(make_pdf(draw)), "Paid").headings == ("Fees",)


def test_what_was_typed_into_a_form_is_read():
    def draw(canvas):
        canvas.drawString(72, 650, "Monthly fee")
        canvas.acroForm.textfield(name="fee", value="7,500 euros", x=200, y=640)

    assert "7,500 euros" in read(make_pdf(draw)).text


def test_zero_bytes_in_text_and_metadata_are_cleaned():
    def draw(canvas):
        canvas.setTitle("Re\0port")
        canvas.addLiteral(r"BT /F1 12 Tf 72 650 Td (The retainer\000 renews) Tj ET")

    assert read(make_pdf(draw)).text == "The retainer renews"


def test_pages_without_text_are_named():
    document = read(make_pdf("Cover letter", None, None, "Terms", None))
    assert "pages 2-3, 5" in document.note
    assert block_at(document, "Terms").page == 4


def test_a_scan_is_not_indexed_as_empty():
    with pytest.raises(UnreadableDocumentError, match=r"no text on pages 1-2.*OCR"):
        read(make_pdf(None, None))


def test_a_password_is_named():
    with pytest.raises(UnreadableDocumentError, match="password"):
        read(make_pdf("Secret", encrypt="fictional"))


def test_a_pdf_that_opens_without_a_password_is_read():
    restricted = StandardEncryption("", ownerPassword="fictional", canPrint=0)
    assert read(make_pdf("Open to all", encrypt=restricted)).text == "Open to all"


def test_the_page_limit_is_exact():
    pdf = make_pdf("One", "Two", "Three")
    assert read(pdf, max_pdf_pages=3).blocks[-1].page == 3
    with pytest.raises(UnreadableDocumentError, match=r"3, over .* 2 \(GROUNDWELL_MAX_PDF_PAGES"):
        read(pdf, max_pdf_pages=2)
