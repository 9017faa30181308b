"""A link's address follows its text, in every format."""

import json

import openpyxl
import pptx
import pytest

from tests.support.documents import (
    make_docx,
    make_odf,
    make_pdf,
    read_here,
    saved,
    with_parts,
    word_run,
)
from tests.support.memos import Memos

URL = "https://intranet.example.com/kestrel/start"
# Each file splits the link's text into two runs, if its format can.
BEFORE, FIRST, SECOND, AFTER = "Read the ", "starter ", "pack", " first."
PLAIN = BEFORE + FIRST + SECOND + AFTER
LINKED_RUNS = word_run(FIRST) + word_run(SECOND)


def word(linked):
    body = f"<w:p>{word_run(BEFORE)}{linked}{word_run(AFTER)}</w:p>"
    return with_parts(make_docx(body), "word/document.xml", {"a": ("hyperlink", URL)})


def word_field():
    begin, middle, end = (
        f"<w:r><w:fldChar w:fldCharType='{kind}'/></w:r>" for kind in ("begin", "separate", "end")
    )
    halves = (' HYPERLINK "', f'{URL}" \\o "A tip"')
    instruction = "".join(f"<w:r><w:instrText>{half}</w:instrText></w:r>" for half in halves)
    return word(begin + instruction + middle + LINKED_RUNS + end)


def slide():
    deck = pptx.Presentation()
    box = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9)
    for text in (BEFORE, FIRST, SECOND, AFTER):
        run = box.text_frame.paragraphs[0].add_run()
        run.text, run.hyperlink.address = text, URL if text in {FIRST, SECOND} else None
    return saved(deck)


def page(canvas):
    canvas.drawString(72, 650, PLAIN)
    left, right = (72 + canvas.stringWidth(text) for text in (BEFORE, BEFORE + FIRST + SECOND))
    canvas.linkURL(URL, (left, 647, right, 660))


def leaves(*texts, **fields):
    return [{"type": "text", "text": text, **fields} for text in texts]


def tree(kind, *linked):
    return {"type": "paragraph", kind: [*leaves(BEFORE), *linked, *leaves(AFTER)]}


MARKED = leaves(FIRST, SECOND, marks=[{"type": "link", "attrs": {"href": URL}}])
LINK_NODE = {"type": "link", "url": URL, "children": leaves(FIRST, SECOND)}
INSERTS = [{"insert": text, "attributes": {"link": URL}} for text in (FIRST, SECOND)]
FILES = {
    "html": f'<p>{BEFORE}<a href="{URL}">{FIRST}<b>{SECOND}</b></a>{AFTER}</p>',
    "html cell": f'<table><tr><td>1<td>{BEFORE}<a href="{URL}">starter pack</a>{AFTER}</table>',
    "docx": word(f"<w:hyperlink r:id='a'>{LINKED_RUNS}</w:hyperlink>"),
    "docx field": word_field(),
    "docx simple field": word(
        f"<w:fldSimple w:instr='HYPERLINK \"{URL}\"'>{LINKED_RUNS}</w:fldSimple>"
    ),
    "pptx": slide(),
    "pdf": make_pdf(page),
    "odt": make_odf("text", f'<o:p>{BEFORE}<o:a o:href="{URL}">starter pack</o:a>{AFTER}</o:p>'),
    "rtf": (
        rf'{{\rtf1 {BEFORE}{{\field{{\*\fldinst{{HYPERLINK "{URL}"}}}}'
        rf"{{\fldrslt {FIRST}{{\b {SECOND}}}}}}}{AFTER}}}"
    ),
    "prosemirror": json.dumps({"type": "doc", "content": [tree("content", *MARKED)]}),
    "lexical": json.dumps({"root": {"type": "root", "children": [tree("children", LINK_NODE)]}}),
    "quill": json.dumps({"ops": [{"insert": BEFORE}, *INSERTS, {"insert": f"{AFTER}\n"}]}),
    "draftjs": json.dumps(
        {
            "blocks": [{"text": PLAIN, "entityRanges": [{"offset": 9, "length": 12, "key": 0}]}],
            "entityMap": {"0": {"type": "LINK", "data": {"url": URL}}},
        }
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_an_address_follows_its_link_once(name):
    text = read_here(FILES[name]).text.removeprefix("1 | ")
    assert text == f"Read the starter pack ({URL}) first."


def test_a_cells_link_stays_in_its_cell():
    book = openpyxl.Workbook()
    book.active.append(["Guide", "starter pack", 3])
    book.active["B1"].hyperlink = URL
    assert read_here(saved(book)).text == f"Sheet\n\nGuide | starter pack ({URL}) | 3"


@pytest.mark.parametrize(
    ("link", "text"),
    [
        ('<a href="https://www.example.com/">example.com</a>', "example.com"),
        ('<a href="mailto:a@example.com">a@example.com</a>', "a@example.com"),
        ('<a href="#top">Top</a> <a href="javascript:go()">Go</a>', "Top Go"),
        ('<a href="/about">About</a> <a href="part2.xhtml#n1">Next</a>', "About Next"),
        (f'Follow us <a href="{URL}"><img src="icon.png"></a>', "Follow us"),
        (f'<a href="{URL}?tracking={"x" * 300}">Offer</a>', f"Offer ({URL})"),
    ],
)
def test_an_address_that_adds_nothing_is_left_out(link, text):
    assert read_here(f"<p>{link}</p>").text == text


@pytest.mark.parametrize(
    ("address", "shown"),
    [("forms/leave 2026.pdf", "./forms/leave%202026.pdf"), ("../prices.xlsx", "../prices.xlsx")],
)
def test_a_relative_address_of_a_document_is_kept(address, shown):
    document = read_here(f'<h1><a href="{address}">The form</a></h1><p>Here.</p>')
    assert document.text == f"The form ({shown})\n\nHere."
    assert document.blocks[-1].headings == ("The form",)


def test_a_heading_path_has_no_address():
    document = read_here(f'<h1><a href="{URL}">Start</a></h1><p>Here.</p>')
    assert (URL in document.text, document.blocks[-1].headings) == (True, ("Start",))


def test_a_row_is_found_by_a_word_of_an_address_in_its_html(api):
    memos = Memos(api)
    memos.add(FILES["html"])
    assert memos.texts("kestrel") == [f"Read the starter pack ({URL}) first."]
