"""Files in a table or in Storage, from the app's write to a hit."""

import pytest
from psycopg.types.json import Jsonb

from tests.support.api import Api
from tests.support.documents import make_docx, make_pdf, word_run

CALL = b"WEBVTT\n\n12:30.000 --> 12:34.000\n<v Client>The podcast &amp; radio spots can wait.\n"
TRACKED = make_docx(
    f"<w:p>{word_run('The fee is ')}<w:del><w:r><w:delText>9,000</w:delText></w:r></w:del>"
    f"<w:ins>{word_run('7,500')}</w:ins></w:p>"
)
FILES = {
    "report.pdf": make_pdf(None, "The retainer renews in March."),
    "locked.pdf": make_pdf("Secret", encrypt="fictional"),
    "cut.docx": TRACKED[:-40],
    "terms.docx": TRACKED,
    "empty.txt": b"",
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
    assert (status["indexed"], status["freshness"]["pending"]) == (5, 0)
