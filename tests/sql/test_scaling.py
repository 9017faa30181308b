"""An import's cost grows with its size, whatever the planner believes about the queues."""

import json
from uuid import uuid4

import pytest

MODEL = "openai:tiny@2"
TUPLES_READ = """
select sum(pg_stat_get_xact_tuples_returned(oid))::integer from pg_class
where relnamespace = 'groundwell'::regnamespace and relname ~ 'jobs|documents|chunk|vectors'
"""


def index_all(database):
    """A worker's calls, on one connection, with one chunk for each row."""
    lease = uuid4()
    claim = database.value(
        """select groundwell_claim_documents('knowledge', %s, 60, 0, 1000, 1000000, 1000,
        groundwell.schema_version())""",
        [lease],
    )
    span = {"ordinal": 0, "start": 0, "end": 1, "start_line": 1, "end_line": 1, "context": ""}
    whole = {"state": "indexed", "role": "source", "chunker_version": 0, "first": True}
    parts = [
        job | whole | {"last": True, "chunks": [span | {"content": job["row"]["content"]}]}
        for job in claim["documents"]
    ]
    database.execute("select groundwell_commit_documents('knowledge', %s)", [json.dumps(parts)])
    texts = database.value(
        "select groundwell_claim_texts('knowledge', %s, %s, 60, 1000)", [MODEL, lease]
    )
    vectors = json.dumps([text | {"embedding": "[1,2]"} for text in texts])
    return database.value(
        "select groundwell_store_vectors(%s, %s, 0, %s, 60)", [MODEL, vectors, lease]
    )


@pytest.mark.parametrize("history", ["new", "long idle"])
def test_an_import_does_not_read_its_queue_once_for_each_row(database, history):
    def write(count):
        database.execute(
            "insert into notes (team, body) select 1, random() from generate_series(1, %s)", [count]
        )

    def tuples_read_a_row(count):
        write(count)
        with database.connection.transaction():
            before = database.value(TUPLES_READ)
            assert index_all(database) == count
            return (database.value(TUPLES_READ) - before) / count

    database.execute("create table notes (id serial primary key, team integer, body text)")
    database.execute(
        """select groundwell.watch(
        'notes', 'knowledge', scope_column => 'team', content_column => 'body')"""
    )
    database.execute("select groundwell.set_model('knowledge', %s)", [MODEL])
    if history == "long idle":
        database.execute("vacuum analyze")
    for _ in range(8):  # A connection settles on its plans at the sixth call.
        write(1)
        index_all(database)

    small, large = tuples_read_a_row(100), tuples_read_a_row(400)
    assert large < 1.5 * small
