"""A labelled set in a watched table: loading it, waiting for its index, and searching it."""

import dataclasses
import sys
import time

from psycopg import sql

from benchmarks.labelled import Json, LabelledSet, Query
from groundwell.admin.database import Connection
from groundwell.api.routes import SEARCH, STATUS
from groundwell.api.search import Hit
from groundwell.client import Client
from groundwell.errors import GroundwellError

SCOPE_FIELDS = {"code": "projectId", "knowledge": "contractId"}
_CREATE_TABLE = """
create table {table} (
  id text primary key, scope text not null, title text, body text, dated timestamptz,
  thread text, author text);
create index on {table} (scope);
alter table {table} enable row level security;
create policy signed_in on {table} for select to authenticated
  using ((select auth.uid()) is not null);
grant select on {table} to authenticated, service_role"""
# Insert or update a row, but skip an unchanged one, so that a kept index is not rebuilt.
_STORE_ROW = """
insert into {table} as kept values (%s, %s, %s, %s, %s, %s, %s)
on conflict (id) do update set (scope, title, body, dated, thread, author) = (
  excluded.scope, excluded.title, excluded.body, excluded.dated, excluded.thread, excluded.author)
where kept is distinct from excluded"""


def load(database: Connection, labelled: LabelledSet, language: str) -> dict[str, str]:
    """Watch a table of the set's rows. Returns the key of each of its scopes."""
    name = f"{labelled.name} {language}"
    keys = {row.scope: f"{name} {row.scope}" for row in labelled.rows}
    table = sql.Identifier("public", name)
    arguments = {
        "source": table.as_string(),
        "collection": labelled.collection,
        "scope_column": "scope",
        "content_column": "body",
        "title_column": "title",
        "language": language,
    }
    if any(row.thread for row in labelled.rows):
        arguments |= {"date_column": "dated", "thread_column": "thread", "author_column": "author"}
    named = sql.SQL(", ").join(
        sql.SQL("{} => {}").format(sql.Identifier(key), value) for key, value in arguments.items()
    )
    with database.transaction(), database.cursor() as cursor:
        if cursor.execute("select to_regclass(%s)", [table.as_string()]).fetchone() == (None,):
            cursor.execute(sql.SQL(_CREATE_TABLE).format(table=table))
            cursor.execute(sql.SQL("select groundwell.watch({})").format(named))
        rows = (dataclasses.replace(row, scope=keys[row.scope]) for row in labelled.rows)
        cursor.executemany(sql.SQL(_STORE_ROW).format(table=table), map(dataclasses.astuple, rows))
    return keys


def wait_until_indexed(
    client: Client, labelled: LabelledSet, keys: dict[str, str], vectors: bool
) -> None:
    for key in keys.values():
        print(f"Indexing {key}", file=sys.stderr)
        while True:
            status = client.send(STATUS, {SCOPE_FIELDS[labelled.collection]: key, "limit": 1})
            if (
                status.freshness.failed
                or status.freshness.degraded
                or bool(status.model) != vectors
            ):
                raise GroundwellError(
                    f"{key} is not indexed as asked, so a score would mislead: "
                    f"the model is {status.model}, and freshness is {status.freshness}."
                )
            if status.freshness.fresh:
                break
            time.sleep(2)


def search(client: Client, query: Query, fields: Json) -> list[Hit]:
    reply = client.send(SEARCH, {"query": query.query, **fields})
    if not reply.freshness.fresh:
        raise GroundwellError(f"{query.id} was not answered in full: {reply.freshness}.")
    return reply.hits
