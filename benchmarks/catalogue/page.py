"""`scripts/bench page`: times `match_rows` on a catalogue, beside Meilisearch."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated
from uuid import UUID

import httpx
import typer
from psycopg import sql
from psycopg.types.json import Jsonb

from benchmarks.catalogue.baselines import find_meilisearch, meilisearch_index
from benchmarks.labelled import Json
from benchmarks.product import Product, working_folder
from benchmarks.quality import Keep, SetFolder
from benchmarks.turns import take_turns
from groundwell.admin.database import Connection, open_database

_Case = tuple[str, list[str], Json, Json]
"""A label, its queries, our options and Meilisearch's."""

_USER = str(UUID(int=1))
_TYPES = {str: "text", int: "bigint", float: "float8", list: "text[]", bool: "boolean"}
# The policy is evaluated for each row, and hides one in twenty.
_CREATE_TABLE = """
create table catalogue (
  id bigint generated always as identity primary key, {columns},
  owner uuid generated always as (case when id % 20 = 0 then md5(id::text)::uuid end) stored);
alter table catalogue enable row level security;
create policy public_or_own on catalogue using (owner is null or owner = (select auth.uid()));
grant select on catalogue to authenticated"""
_WATCH = "select groundwell.watch('catalogue', content_column => 'body', title_column => 'title')"
_BACKLOG = "select from groundwell.jobs union all select from groundwell.changes limit 1"
_SIGN_IN = "select set_config('request.jwt.claims', %s, false), set_config('role', %s, false)"


def run(
    folder: SetFolder,
    facets: Annotated[list[str], typer.Option("--facet", help="A field of the rows to count.")],
    sort: Annotated[str, typer.Option(help="A field of the rows to sort by.")],
    copies: Annotated[int, typer.Option(min=1, help="Load each row this many times.")] = 1,
    typed_only: Annotated[
        bool, typer.Option("--typed-only", help="Leave out single letters and the empty query.")
    ] = False,
    keep: Keep = None,
) -> None:
    """Time a search page, plain and with facets and a sort, as a signed-in user under a policy."""
    program, names = find_meilisearch(), list(dict.fromkeys(["title", "body", *facets, sort]))
    rows = [
        {name: row.get(name) for name in names} for row in _read(folder / "rows.jsonl")
    ] * copies
    queries = [each["query"] for each in _read(folder / "queries.jsonl")]
    letters = sorted({query[0].lower() for query in queries})
    ours = {"facets": facets, "order_by": [{"column": sort, "descending": True}]}
    theirs = {"facets": facets, "sort": [f"{sort}:desc"]}
    typed: list[_Case] = [("plain", queries, {}, {}), ("facets and a sort", queries, ours, theirs)]
    broad: list[_Case] = [
        ("plain, one letter", letters, {}, {}),
        ("with both, one letter", letters, ours, theirs),
        ("with both, empty query", [""] * 20, ours, theirs),
    ]
    with working_folder(keep) as workspace, ExitStack() as held:
        product = Product(workspace / f"page-{folder.name}-{copies}", "none")
        held.enter_context(product.running())
        stack, token = product.command("up"), product.command("token", "--user", _USER)["token"]
        database = held.enter_context(open_database(stack["databaseUrl"]))
        _load(database, rows)
        database.execute(_SIGN_IN, [json.dumps({"sub": _USER}), "authenticated"])
        headers = {"apikey": stack["anonKey"], "Authorization": f"Bearer {token}"}
        http = held.enter_context(httpx.Client(headers=headers, trust_env=False, timeout=60))
        ask = held.enter_context(
            meilisearch_index(program, rows, filterableAttributes=facets, sortableAttributes=[sort])
        )

        def over_http(options: Json, query: str) -> list[str]:
            call = {"p_query": query, "p_options": options}
            reply = http.post(f"{stack['apiUrl']}/rest/v1/rpc/match_rows", json=call)
            return [hit["source_id"] for hit in reply.raise_for_status().json()["hits"]]

        def in_sql(options: Json, query: str) -> list[str]:
            (reply,) = next(database.execute("select match_rows(%s, %s)", [query, Jsonb(options)]))
            return [hit["source_id"] for hit in reply["hits"]]

        def in_meilisearch(options: Json, query: str) -> list[str]:
            return [hit["id"] for hit in ask({"q": query, "limit": 10} | options)["hits"]]

        print(f"{f'{len(rows):,} rows':44}{'median, ms':>12}{'p95, ms':>12}{'ratio':>8}")
        for label, asked, our_options, their_options in typed if typed_only else typed + broad:
            contenders: dict[str, Callable[[str], list[str]]] = {
                "Meilisearch": partial(in_meilisearch, their_options),
                "over HTTP": partial(over_http, our_options),
                "in SQL": partial(in_sql, our_options),
            }
            times = {name: run.percentiles() for name, run in take_turns(contenders, asked).items()}
            for name, each in times.items():
                ratio = each["p50Ms"] / times["Meilisearch"]["p50Ms"]
                print(f"{label:24}{name:20}{each['p50Ms']:12}{each['p95Ms']:12}{ratio:8.1f}")


def _read(path: Path) -> list[Json]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _load(database: Connection, rows: Sequence[Json]) -> None:
    """Create and index the catalogue's table, unless it was kept from an earlier run."""
    if database.execute("select where to_regclass('catalogue') is null").rowcount:
        types = {name: type(value) for row in rows for name, value in row.items() if value}
        names = [sql.Identifier(name) for name in types]
        columns = (
            sql.SQL("{} {}").format(name, sql.SQL(_TYPES[kind]))
            for name, kind in zip(names, types.values(), strict=True)
        )
        with database.transaction():
            database.execute(sql.SQL(_CREATE_TABLE).format(columns=sql.SQL(", ").join(columns)))
            copying = sql.SQL("copy catalogue ({}) from stdin").format(sql.SQL(", ").join(names))
            with database.cursor().copy(copying) as copy:
                for row in rows:
                    copy.write_row([row[name] for name in types])
            database.execute(_WATCH)
    while database.execute(_BACKLOG).rowcount:
        time.sleep(1)
    # Vacuum now, so that autovacuum does not run during the timed searches.
    database.execute("vacuum analyze")
