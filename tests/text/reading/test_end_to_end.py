"""Files in a table or in Storage, from the app's write to a hit."""

import pytest
from psycopg.types.json import Jsonb

from tests.support.api import Api
from tests.support.documents import make_docx, make_mail, make_pdf, word_run

CALL = b"WEBVTT\n\n12:30.000 --> 12:34.000\n<v Client>The podcast &amp; radio spots can wait.\n"
TRACKED = make_docx(
    f"<w:p>{word_run('The fee is ')}<w:del><w:r><w:delText>9,000</w:delText></w:r></w:del>"
    f"<w:ins>{word_run('7,500')}</w:ins></w:p>"
)
OFFER = "We propose the package at 5,000 a month, with a review after the first quarter."
REPLY = f"Could we meet on Tuesday?\n\nOn 2 March 2026, Lead wrote:\n> {OFFER}"
MEETING = "\n".join(
    f"[00:{minute:02}:03] {who}: {'Book the photographer.' if minute == 11 else 'So it goes on.'}"
    for minute, who in enumerate(["Account lead", "Client"] * 20)
)
FILES = {
    "1.eml": make_mail("Offer", OFFER),
    "2.eml": make_mail("Re: Offer", REPLY),
    "3.eml": make_mail("Re: Offer", "Yes.\n\n> " + REPLY.replace("\n", "\n> ")),
    "orphan.eml": make_mail("Re: Van", "Noted.\n\n> The delivery van is sold."),
    "meeting.txt": MEETING.encode(),
    "licence.pdf": make_pdf("Work may go to a third-\nparty printer."),
    "report.pdf": make_pdf(None, "The retainer renews in March."),
    "locked.pdf": make_pdf("Secret", encrypt="fictional"),
    "cut.docx": TRACKED[:-40],
    "terms.docx": TRACKED,
    "empty.txt": b"\n",
    "spend.csv": ("Town;Outlay\n" + "".join(f"Town{n};{n}\n" for n in range(900))).encode("utf-16"),
}
NOTE = {
    "type": "doc",
    "content": [
        {"type": "heading", "attrs": {"level": 1}, "content": [{"type": "text", "text": "Risks"}]},
        {"type": "paragraph", "content": [{"type": "text", "text": "The warehouse may flood."}]},
    ],
}


@pytest.fixture(scope="module")
def indexed(databases):
    with databases.migrated() as database, Api(database) as api:

        def watched_table(name, kind, rows, bucket=None):
            database.execute(
                f"create table {name} (title text primary key, client text, body {kind})"
            )
            database.execute(
                """select groundwell.watch(source => %s, collection => 'knowledge',
                     scope_column => 'client', content_column => 'body', title_column => 'title',
                     storage_bucket => %s)""",
                [f"public.{name}", bucket],
            )
            database.execute(f"grant select on {name} to service_role")
            for row in rows.items():
                database.execute(
                    f"insert into {name} (client, title, body) values ('a', %s, %s)", row
                )

        api.put_object("recordings", "a/call", CALL)
        watched_table("files", "bytea", FILES)
        watched_table("memos", "jsonb", {"Memo": Jsonb(NOTE)})
        watched_table("calls", "text", {"Weekly call": "a/call"}, "recordings")
        api.wait_until_idle(120)
        yield api


def hits(api, query):
    return api.post("assemble-context/search", {"contractId": "a", "query": query}).json()["hits"]


def test_a_pdf_in_a_bytea_column_is_found_with_its_page(indexed):
    (hit,) = hits(indexed, "retainer")
    assert (hit["path"], hit["page"]) == ("report.pdf", 2)


def test_editor_json_in_a_jsonb_column_is_found_as_prose(indexed):
    (hit,) = hits(indexed, "warehouse")
    assert (hit["heading"], hit["text"]) == ("Risks", "Risks\n\nThe warehouse may flood.")
    assert hits(indexed, "paragraph") == []


def test_captions_in_storage_are_found_with_speaker_and_time(indexed):
    (hit,) = hits(indexed, "podcast")
    assert (hit["speaker"], hit["time"]) == ("Client", 750)
    assert hit["text"] == "Client: The podcast & radio spots can wait."


def test_a_fee_replaced_under_tracked_changes_is_not_found(indexed):
    assert hits(indexed, "7,500")[0]["text"] == "The fee is 7,500"
    assert not [hit for hit in hits(indexed, "9,000") if hit["path"] == "terms.docx"]


def test_a_hit_names_the_speaker_and_time_of_the_turn_that_matched(indexed):
    hit = hits(indexed, "who booked photographers")[0]
    assert (hit["speaker"], hit["time"]) == ("Client", 663)
    assert not hit["text"].startswith("[00:11:03]")


def test_replies_that_quote_a_message_collapse_into_it(indexed):
    (hit,) = [hit for hit in hits(indexed, "propose package") if "5,000" in hit["text"]]
    assert hit["path"] == "1.eml"
    assert {copy["path"] for copy in hit["duplicates"]} == {"2.eml", "3.eml"}


def test_a_quote_is_found_when_its_message_is_not_in_the_index(indexed):
    assert hits(indexed, "van sold")[0]["text"] == "> The delivery van is sold."


def test_a_word_hyphenated_at_a_line_end_is_found_either_way(indexed):
    for query in ("third-party", "thirdparty"):
        assert hits(indexed, query)[0]["path"] == "licence.pdf"


def test_a_row_far_down_a_table_comes_with_the_header(indexed):
    hit = hits(indexed, "Town850")[0]
    assert "Town850 | 850" in hit["text"]
    assert hit["tableHeader"] == "Town | Outlay"


def test_bad_files_show_their_reasons_and_the_others_finish(indexed):
    status = indexed.post("assemble-context/status", {"contractId": "a"}).json()
    listed = {document["path"]: document for document in status["documents"]}
    expected = {
        "locked.pdf": ("failed", "password"),
        "cut.docx": ("failed", "damaged"),
        "empty.txt": ("skipped", "empty"),
        "report.pdf": ("indexed", "no text on page 1"),
    }
    assert listed.keys() == expected.keys()
    for path, (state, reason) in expected.items():
        assert listed[path]["state"] == state
        assert reason in listed[path]["reason"]
    assert (status["indexed"], status["freshness"]["pending"]) == (len(FILES) - 1, 0)
