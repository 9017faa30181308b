"""`scripts/bench quality`: load a labelled set into a watched table, and search it over HTTP."""

import json
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.catalogue import report as catalogue_report
from benchmarks.catalogue.baselines import find_meilisearch
from benchmarks.catalogue.measure import SEARCH_BOX, measure
from benchmarks.labelled import Json, LabelledSet, Query, read_set
from benchmarks.product import Product, working_folder
from benchmarks.watched import SCOPE_FIELDS, load, search, wait_until_indexed
from groundwell.admin.database import open_database
from groundwell.api.search import Hit
from groundwell.cli.evaluation.metrics import mean_scores, score
from groundwell.client import Client

SetFolder = Annotated[Path, typer.Argument(metavar="SET", help="The folder of a labelled set.")]
Scopes = Annotated[list[str] | None, typer.Option("--scope", help="Only these of its scopes.")]
Sample = Annotated[
    int | None, typer.Option(min=1, help="Only this many queries, the same ones in every run.")
]
Keep = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Keep downloads and the index here.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

_LIMIT = 50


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
    limit: Annotated[
        int | None, typer.Option(min=1, help="Hits to ask for: 50, or 10 of a catalogue.")
    ] = None,
    baselines: Annotated[
        bool, typer.Option(help="For a catalogue: also run Meilisearch and a pg_trgm query.")
    ] = True,
    misses: Annotated[
        bool, typer.Option("--misses", help="For a catalogue: list Groundwell's wrong first hits.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Score search on a labelled set or a catalogue, through the public HTTP interface."""
    given: Json = ({"limit": limit} if limit else {}) | json.loads(fields)
    with working_folder(keep) as workspace:
        labelled = read_set(folder, workspace, scopes, sample)
        meilisearch = find_meilisearch() if labelled.is_catalogue and baselines else None
        # Use a separate home without vectors, so that such a run does not discard the kept ones.
        home = workspace / ("home" if vectors else "home-no-vectors")
        product = Product(home, model if vectors else "none")
        with product.running() as client:
            with open_database(product.command("up")["databaseUrl"]) as database:
                keys = load(database, labelled, language)
            wait_until_indexed(client, labelled, keys, vectors)
            if labelled.is_catalogue:
                shared = SEARCH_BOX | {"contractId": keys[labelled.name]} | given
                report = measure(product, labelled, shared, meilisearch, misses)
                text = catalogue_report.as_text(report)
            else:
                report = _ask(client, labelled, keys, {"limit": _LIMIT} | given, one_contract)
                table = as_table(report["groups"] | {"all": report})
                text = f"{table}\n{report['msPerSearch']} ms a search"
    print(json.dumps(report) if as_json else text)


def _ask(
    client: Client, labelled: LabelledSet, keys: dict[str, str], shared: Json, one_contract: bool
) -> Json:
    """Search for every question with the service key, and score the hits."""
    if one_contract:
        shared = shared | {"scopes": list(keys.values()), "collection": labelled.collection}
    field = SCOPE_FIELDS[labelled.collection]
    started = time.monotonic()
    results = [
        search(client, query, shared | ({} if one_contract else {field: keys[query.scope]}))
        for query in labelled.queries
    ]
    milliseconds = round(1000 * (time.monotonic() - started) / len(results))
    return summarise(labelled.queries, results) | {"msPerSearch": milliseconds}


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
