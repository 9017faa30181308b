import base64
import random
import subprocess
import sys

import pytest

from groundwell.text.reading import markdown
from tests.support.documents import block_at, paragraphs, read

GUIDE = """---
title: Guide
# a YAML comment
---
# The **Guide** #

Opening.

Set [up](setup.md)
------

```sh
# a shell comment

~~~
```

<!--
# commented out
-->
- first
- second
---

### Prices

| Plan | Fee |
|:--|--:|
| Basic | 10 |
| Plus | 20 |

After the table.

## C# notes

#hashtag
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_markdown_keeps_its_text_and_finds_only_real_headings(line_end):
    text = GUIDE.replace("\n", line_end)
    document = read(text.encode("utf-16"))
    assert (document.format, document.text) == ("markdown", text)
    assert list(dict.fromkeys(block.headings for block in document.blocks)) == [
        (),
        ("The Guide",),
        ("The Guide", "Set up"),
        ("The Guide", "Set up", "Prices"),
        ("The Guide", "C# notes"),
    ]
    assert block_at(document, "```sh") == block_at(document, "~~~")
    assert block_at(document, "- first") != block_at(document, "- second")


def test_each_table_row_has_the_header_as_context():
    document = read(GUIDE)
    assert block_at(document, "Plus").context == "Plan | Fee"
    assert block_at(document, "After the table").context == ""


def test_plain_text_is_cut_at_paragraphs_and_underlined_titles():
    document = read("\nTerms\n=====\n\nOne\ntwo.\n\nFees\n^^^^\nThree.", "terms.txt")
    assert paragraphs(document) == ["Terms\n=====", "One\ntwo.", "Fees\n^^^^", "Three."]
    assert block_at(document, "Three").headings == ("Terms", "Fees")


@pytest.mark.parametrize(
    ("form", "time"),
    [
        ("{who}: {words}", None),
        ("**{who}:** {words}", None),
        ("[{clock}] {who}: {words}", 65),
        ("{clock} {who}: {words}", 65),
        ("{who} ({clock}): {words}", 65),
        ("{who}  {clock}\n{words}\n", 65),
        ("{clock}\n{who}: {words}", 65),
    ],
)
def test_a_typed_transcript_keeps_its_text_and_has_a_block_for_each_turn(form, time):
    turns = [
        ("Account lead", "00:00:02", "Shall we begin?"),
        ("Client (finance)", "00:01:05", "Yes.\nThe point is this: costs rose."),
        ("Account lead", "00:02:00", "Understood."),
    ]
    text = "\n".join(form.format(who=w, clock=c, words=words) for w, c, words in turns)
    document = read(text)
    assert (document.format, document.text) == ("transcript", text)
    assert [block.speaker for block in document.blocks] == [who for who, _, _ in turns]
    assert block_at(document, "costs rose").time == time


def test_a_speaker_does_not_carry_over_into_the_next_section():
    document = read("# Call\nHost: Hello.\nGuest: Hi.\nHost: Bye.\n\n## Actions\nSend the deck.")
    assert block_at(document, "Hi.").speaker == "Guest"
    assert block_at(document, "Hi.").headings == ("Call",)
    assert block_at(document, "Send").speaker is None


@pytest.mark.parametrize(
    "text",
    [
        "Wrap it in a <div> and close it with </div>, as in <p>this</p>",
        "<div> is the tag that breaks the layout.",
        "<html> is missing from the template; add <body> too.",
        "Hello, team\nThanks, all\nYes, agreed\nNo, not yet\nWell, maybe\nBest, me",
        "\n".join(f"We spent 1,{week}00 that week" for week in range(6)),
        "From: Account lead\nTo: Client\nSubject: Renewal\n\nSee you in March.",
        "Channel: Search\nFee: 500\n\nChannel: Radio\nFee: 700",
        "Goal: grow\nBudget: 5,000\nRisk: timing",
        "[draft] The plan {so far}",
        "[1] See the source [2]",
        "A PDF starts with %PDF-1.7 and ends with %%EOF.",
        "PK and BMW are clients.",
        "WEBVTT is the format that we need.",
    ],
)
@pytest.mark.parametrize("encode", [str, str.encode])
def test_text_that_only_resembles_another_format_stays_as_it_is(text, encode):
    document = read(encode(text), "A note about index.js")
    assert (document.format, document.text) == ("text", text)


def test_markdown_that_opens_and_closes_with_html_is_still_markdown():
    text = '<p align="center">Logo</p>\n\n# Title\n\nWords.\n\n<p>Footer</p>'
    assert read(text).text == text


def test_reading_text_loads_no_document_library():
    script = (
        "import sys, groundwell.text.reading.reader as r;"
        "r.read_document('# Title', '', r.Settings());"
        "print({'chardet', 'lxml', 'openpyxl', 'pypdfium2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("size", [30, 70, 150])
def test_markdown_parsed_in_pieces_has_the_same_blocks(size, monkeypatch):
    text = GUIDE + GUIDE.partition("Opening.")[2].replace("first", "é🙂") * 3
    whole = read(text)
    monkeypatch.setattr(markdown, "_PIECE_CHARACTERS", size)
    assert read(text) == whole


PICTURE = random.Random(3).randbytes(600)


@pytest.mark.parametrize(
    "data",
    [
        f"![](data:image/png;base64,{base64.b64encode(PICTURE[:60]).decode()})",
        base64.b64encode(PICTURE).decode(),
        base64.encodebytes(PICTURE[:-1]).decode().strip(),
    ],
    ids=["address", "line", "wrapped"],
)
def test_embedded_base64_is_left_out_and_what_follows_keeps_its_place(data):
    document = read(f"# Logo\n\n{data}\n\n## Tone\n\nWarm.")
    assert paragraphs(document)[1] in {"…", "![](data:image/png;base64,…)"}
    assert paragraphs(document)[2:] == ["## Tone", "Warm."]
    assert "base64" in document.note


@pytest.mark.parametrize("text", [PICTURE.hex(), "GATTACA" * 90])
def test_other_long_words_are_kept(text):
    assert read(text).text == text
