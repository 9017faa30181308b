"""What a claim takes from the queue, and what it says of each row."""

from uuid import uuid4

import pytest

CLAIM = """select groundwell_claim_documents('knowledge', %s, 60, 0, 1000, %s, 1000000,
        groundwell.schema_version())"""
# The first release's fingerprint of a row. It must not change, since stored documents hold it.
RELEASED_FINGERPRINT = """
select md5(row(org, md5(body::text), title, null, extract(epoch from at))::text)::uuid::text
from notes
"""


@pytest.fixture(scope="module")
def shared(databases):
    with databases.migrated() as database:
        database.execute(
            """create table notes (
                 id int primary key, org text, body text, title text, at timestamptz, room int,
                 sender text);
               select groundwell.watch('notes', 'knowledge', 'org', 'body', 'title', null, 'at')"""
        )
        yield database


@pytest.fixture
def notes(shared):
    with shared.connection.transaction(force_rollback=True):
        yield shared


def claim(database, max_bytes=400_000):
    return database.value(CLAIM, [uuid4(), max_bytes])["documents"]


def add(database, count, body="'text'"):
    database.execute(f"insert into notes select n, 'a', {body} from generate_series(1, {count}) n")


def test_a_claim_takes_a_thousand_small_rows_and_the_next_takes_the_rest(notes):
    add(notes, 1200, body="'text ' || n")
    first, second = claim(notes), claim(notes)
    assert (len(first), len(second)) == (1000, 200)
    texts = {job["source_key"]: job["row"]["content"] for job in first + second}
    assert texts == {str(n): f"text {n}" for n in range(1, 1201)}


def test_a_claim_stops_at_the_row_that_fills_its_bytes_across_tables(notes):
    notes.execute(
        """create table more (id int primary key, body text);
           select groundwell.watch('more', content_column => 'body');
           insert into more select n, repeat('x', 100) from generate_series(1, 3) n"""
    )
    add(notes, 3, body="repeat('x', 100)")
    assert [len(claim(notes, budget)) for budget in (350, 1, 350)] == [4, 1, 1]


def test_a_row_that_raises_is_set_aside_and_the_rest_of_its_batch_is_claimed(notes):
    notes.execute(
        """select groundwell.watch('notes', 'knowledge', 'org', 'body',
             condition => '10 / (id - 3) <> 0')"""
    )
    add(notes, 5)
    assert sorted(job["source_key"] for job in claim(notes)) == ["1", "2", "4", "5"]
    (waiting,) = notes.rows("select source_key, error from groundwell.jobs where lease is null")
    assert waiting == {"source_key": "3", "error": "The row could not be read (division by zero)."}


def test_the_fingerprint_of_a_released_kind_of_watch_is_the_released_one(notes):
    notes.execute("insert into notes values (1, 'a', 'text', 'A title', now())")
    (job,) = claim(notes)
    assert job["row"]["fingerprint"] == notes.value(RELEASED_FINGERPRINT)


def test_a_message_carries_its_thread_and_author_and_a_change_to_either_is_a_change(notes):
    notes.execute(
        """select groundwell.watch('notes', content_column => 'body',
             thread_column => 'room', author_column => 'sender')"""
    )
    rows = []
    for write in (
        "insert into notes (id, body, room, sender) values (1, 'text', 7, 'Ada')",
        "update notes set room = 8",
        "update notes set sender = null",
    ):
        notes.execute(write)
        rows += [job["row"] for job in claim(notes)]
    assert [(row["thread"], row["author"]) for row in rows] == [
        ("7", "Ada"),
        ("8", "Ada"),
        ("8", None),
    ]
    assert len({row["fingerprint"] for row in rows}) == 3
