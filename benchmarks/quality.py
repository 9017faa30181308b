"""`scripts/bench quality`: load a labelled set into a watched table, and search it over HTTP."""

import dataclasses
import json
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from psycopg import sql

from benchmarks.labelled import Json, LabelledSet, Query, read_set
from benchmarks.product import Product, working_folder
from groundwell.admin.database import Connection, open_database
from groundwell.api.routes import SEARCH, STATUS
from groundwell.api.search import Hit
from groundwell.cli.evaluation.metrics import mean_scores, score
from groundwell.client import Client
from groundwell.errors import GroundwellError

SetFolder = Annotated[Path, typer.Argument(metavar="SET", help="The folder of a labelled set.")]
Scopes = Annotated[list[str] | None, typer.Option("--scope", help="Only these of its scopes.")]
Sample = Annotated[
    int | None, typer.Option(min=1, help="Only this many queries, the same ones in every run.")
]
Keep = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Keep downloads and the index here.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

_SCOPE_FIELDS = {"code": "projectId", "knowledge": "contractId"}
_CREATE_TABLE = """
create table {table} (
  id text primary key, scope text not null, title text, body text, dated timestamptz,
  thread text, author text);
create index on {table} (scope);
alter table {table} enable row level security;
grant select on {table} to service_role"""
# A row that a kept index already holds is not written, and so not indexed, again.
_STORE_ROW = """
insert into {table} as kept values (%s, %s, %s, %s, %s, %s, %s)
on conflict (id) do update set (scope, title, body, dated, thread, author) = (
  excluded.scope, excluded.title, excluded.body, excluded.dated, excluded.thread, excluded.author)
where kept is distinct from excluded"""


def run(
    folder: SetFolder,
    vectors: Annotated[bool, typer.Option(help="Without vectors, no model is used.")] = True,
    model: Annotated[str, typer.Option(help="The embedding model.")] = "local",
    scopes: Scopes = None,
    language: Annotated[str, typer.Option(help="The watch's language.")] = "english",
    one_contract: Annotated[
        bool, typer.Option("--one-contract", help="Search all the scopes for every question.")
    ] = False,
    sample: Sample = None,
    fields: Annotated[
        str, typer.Option(metavar="JSON", help='More fields of each search: {"mode": "vector"}.')
    ] = "{}",
    keep: Keep = None,
    limit: Annotated[int, typer.Option(min=1, help="Hits to ask for.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Score search on a labelled set, through the public HTTP interface."""
    with working_folder(keep) as workspace:
        labelled = read_set(folder, workspace, scopes, sample)
        # A home for each choice, so that a run without vectors leaves the kept ones alone.
        home = workspace / ("home" if vectors else "home-no-vectors")
        product = Product(home, model if vectors else "none")
        with product.running() as client:
            with open_database(product.command("up")["databaseUrl"]) as database:
                keys = load(database, labelled, language)
            wait_until_indexed(client, labelled, keys, vectors)
            shared: Json = {"limit": limit, **json.loads(fields)}
            if one_contract:
                shared |= {"scopes": list(keys.values()), "collection": labelled.collection}
            field = _SCOPE_FIELDS[labelled.collection]
            started = time.monotonic()
            results = [
                search(client, query, shared | ({} if one_contract else {field: keys[query.scope]}))
                for query in labelled.queries
            ]
            milliseconds = round(1000 * (time.monotonic() - started) / len(results))
    report = summarise(labelled.queries, results)
    report["msPerSearch"] = milliseconds
    table = as_table(report["groups"] | {"all": report})
    print(json.dumps(report) if as_json else f"{table}\n{milliseconds} ms a search")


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
            status = client.send(STATUS, {_SCOPE_FIELDS[labelled.collection]: key, "limit": 1})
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


def summarise(queries: Sequence[Query], results: Sequence[Sequence[Hit]]) -> Json:
    """The mean scores, and under `groups` those of each group."""
    groups = defaultdict(list)
    for query, hits in zip(queries, results, strict=True):
        groups[query.group].append(score(query.expected, hits))
    means = {name: mean_scores(one) | {"queries": len(one)} for name, one in sorted(groups.items())}
    overall = mean_scores([scores for group in groups.values() for scores in group])
    return {**overall, "queries": len(queries), "groups": means}


def as_table(reports: dict[str, Json]) -> str:
    metrics = [name for name in next(iter(reports.values())) if "@" in name]
    lines = [" " * 24 + "".join(f"{name:>14}" for name in [*metrics, "queries"])]
    for name, report in reports.items():
        figures = "".join(f"{report[metric]:14.3f}" for metric in metrics)
        lines.append(f"{name:24}{figures}{report['queries']:14}")
    return "\n".join(lines)
