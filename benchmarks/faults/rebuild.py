"""Compares the index with one built from scratch out of the same rows."""

from benchmarks.faults.app import TABLES, App
from benchmarks.faults.injection import wait_until
from groundwell.admin.database import Connection
from groundwell.errors import GroundwellError

_BACKLOG = """select from groundwell.changes union all select from groundwell.jobs
  union all select from groundwell.embedding_jobs where due_at < 'infinity' limit 1"""
_SWITCHING = "select from groundwell.collections where next_model_id is not null"
# Everything but ids, times and a retired model's vectors. Posting lists hold removed chunks until
# they are merged, so they are left out too. A thread is known by its first key.
_INDEX = """
with chunks as (
  select c.document_id, jsonb_agg(
    (to_jsonb(c) || to_jsonb(t) || jsonb_build_object('vector', v.embedding::text))
      - '{document_id,scope_id,number}'::text[] order by c.ordinal) as chunks
  from groundwell.chunks c
  full join groundwell.chunk_texts t using (document_id, ordinal)
  left join groundwell.vectors v on v.scope_id = c.scope_id and v.text_hash = c.text_hash
    and v.model_id = (
      select k.model_id from groundwell.collections k
      join groundwell.scopes s on s.collection = k.name where s.id = c.scope_id)
  group by c.document_id
),
entities as (
  select document_id,
    jsonb_agg(to_jsonb(e) - '{document_id,scope_id}'::text[] order by ordinal) as entities
  from groundwell.entities e group by document_id
)
select format('row %s of %s', d.source_key, w.source), jsonb_build_array(
  s.scope_key, (select min(source_key) from groundwell.documents where thread = d.thread),
  to_jsonb(d) - '{id,watch_id,scope_id,thread,row_version,changed_at,indexed_at}'::text[],
  to_jsonb(t) - 'document_id', c.chunks, e.entities)::text
from groundwell.documents d
join groundwell.watches w on w.id = d.watch_id
join groundwell.scopes s on s.id = d.scope_id
left join groundwell.document_terms t on t.document_id = d.id
left join chunks c on c.document_id = d.id
left join entities e on e.document_id = d.id
"""


def settle(connection: Connection) -> int:
    """Wait for empty queues. Returns how much had been reported as failed and needed `retry`."""
    retried = 0
    for _ in range(3):
        wait_until(lambda: not connection.execute(_BACKLOG).rowcount, "empty queues", pause=0.1)
        asked = connection.execute("select groundwell.retry(name) from groundwell.collections")
        if not (count := sum(count for (count,) in asked)):
            wait_until(lambda: not connection.execute(_SWITCHING).rowcount, "a switch of model")
            return retried
        retried += count
    raise GroundwellError("Documents keep failing although the faults have ended.")


def differences(connection: Connection, app: App) -> tuple[int, list[str]]:
    """How many documents were compared, and those that differ. The queues must be empty."""
    survived = _index(connection)
    for table in TABLES:
        connection.execute("select groundwell.unwatch(%s)", [table])
    if connection.execute("select from groundwell.vectors").rowcount or _index(connection):
        raise GroundwellError("`unwatch` left part of the index, so it cannot be built afresh.")
    app.watch(connection)
    settle(connection)
    rebuilt = _index(connection)
    rows = sorted(survived.keys() | rebuilt.keys())
    return len(rows), [
        f"{row} differs: {_first_difference(survived.get(row, ''), rebuilt.get(row, ''))}"
        for row in rows
        if survived.get(row) != rebuilt.get(row)
    ]


def _first_difference(survived: str, rebuilt: str) -> str:
    pairs = enumerate(zip(survived, rebuilt, strict=False))
    place = next((place for place, (ours, theirs) in pairs if ours != theirs), 0)
    around = slice(max(0, place - 80), place + 40)
    return f"{survived[around]!r}, but rebuilt {rebuilt[around]!r}"


def _index(connection: Connection) -> dict[str, str]:
    return dict(connection.execute(_INDEX).fetchall())
