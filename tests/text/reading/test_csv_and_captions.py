import csv
import io

import pytest

from tests.support.documents import block_at, paragraphs, read

ROWS = [
    ["Channel", "Spend", "Remark"],
    ["Café radio", "1.200,50", 'Said "yes";\nthen, no'],
    ["Search", "007", ""],
    ["Print", "", "Paused"],
]
TABLE = [
    "Channel | Spend | Remark",
    'Café radio | 1.200,50 | Said "yes"; then, no',
    "Search | 007",
    "Print |  | Paused",
]


def write(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


@pytest.mark.parametrize("name", ["spend.csv", "export"])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8-sig", "\n"), ("cp1252", "\r\n"), ("utf-16", "\r")]
)
def test_csv_reads_the_same_however_it_was_saved(name, separator, encoding, line_end):
    text = write(ROWS, delimiter=separator).replace("\r\n", line_end)
    document = read(text.encode(encoding), name)
    assert paragraphs(document) == TABLE
    assert [block.context for block in document.blocks] == ["", *[TABLE[0]] * 3]


@pytest.mark.parametrize(
    "above",
    ["Media plan\n\n", "Media plan;;\n;;\n", "Plan, final\nExported;2026-03-01\n", "sep=;\n"],
)
def test_title_rows_are_not_taken_for_the_header(above):
    document = read(above + write(ROWS, delimiter=";"), "spend.csv")
    assert block_at(document, "Paused").context == TABLE[0]


def test_labels_that_span_columns_are_not_taken_for_the_header():
    document = read("Details,,Values,\nChannel,Town,Fee,Tax\nRadio,Leeds,5,1\n", "a.csv")
    assert block_at(document, "Radio").context == "Channel | Town | Fee | Tax"


def test_decimal_commas_do_not_outvote_the_separator():
    assert read("Item;Fee, net\nA;1,5\nB;2,5\n", "a.csv").text.endswith("B | 2,5")


def test_an_unclosed_quote_does_not_swallow_the_rows_below():
    document = read('Item,Size\n"Banner,5\nPoster,7\n', "a.csv")
    assert paragraphs(document)[-1] == "Poster | 7"


def test_a_cell_may_be_very_long():
    assert read("Id,Body\n1," + "word " * 40_000, "a.csv").text.count("word") == 40_000


def test_webvtt_keeps_words_speakers_and_times_and_drops_the_rest():
    document = read(
        "WEBVTT - call\nKind: captions\n\nSTYLE\n::cue { color: red }\n\n"
        "intro\n00:01.500 --> 00:03.000 align:start\n"
        "<v.loud Account lead>R&amp;D <00:00:02.000><c.red>spend</c>\nis up</v>\n\n"
        "NOTE checked\nby ear\n\n"
        "00:03.000 --> 00:04.000\n<v\xa0Account\xa0lead>by 5 &lt; 6.\n\n"
        "c-3\n01:00:05.000 --> 01:00:06.000\n<v Client>Good.</v> <v Designer>Agreed.</v>\n"
    )
    assert paragraphs(document) == [
        "Account lead: R&D spend is up by 5 < 6.",
        "Client: Good.",
        "Designer: Agreed.",
    ]
    assert [(block.speaker, block.time) for block in document.blocks] == [
        ("Account lead", 1.5),
        ("Client", 3605),
        ("Designer", 3605),
    ]


@pytest.mark.parametrize("gap", ["\r\n", ""])
def test_srt_with_typed_speakers(gap):
    text = (
        f"1\r\n00:00:01,000 --> 00:00:02,000\r\n{{\\an8}}Host: <i>The fee is</i>\r\n{gap}"
        f"2\r\n00:00:02,000 --> 00:00:03,000\r\n7500\r\n{gap}"
        "3\r\n00:00:04,250 --> 00:00:05,000\r\nGuest: Fine.\r\n"
    )
    document = read(text.encode("utf-16"), "call.txt")
    assert paragraphs(document) == ["Host: The fee is 7500", "Guest: Fine."]
    assert (document.format, document.blocks[1].time) == ("srt", 4.25)


def test_scrolling_captions_are_not_repeated():
    document = read(
        "WEBVTT\n\n00:00.000 --> 00:02.000\n \nwe<00:00:01.000><c> begin</c>\n\n"
        "00:02.000 --> 00:02.010\nwe begin\n \n\n"
        "00:02.010 --> 00:04.000\nwe begin\nright<00:00:03.000><c> now</c>\n"
    )
    assert document.text == "we begin right now"


def test_times_stay_close_to_the_words_of_a_long_speech():
    cues = "".join(
        f"{n:02}:00.000 --> {n:02}:59.000\n<v Host>Point {n} {'and so on ' * 10}ends.\n\n"
        for n in range(50)
    )
    assert 36 * 60 <= block_at(read("WEBVTT\n\n" + cues), "Point 40").time <= 40 * 60
