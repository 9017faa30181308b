"""Chooses measures by name, runs them and prints their results."""

import importlib
import json
import os
import platform
import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmarks.speed.chart import draw
from benchmarks.speed.results import Options, Result
from groundwell.errors import InvalidRequestError

# name: "module.function", where the function takes Options and returns a Result
MEASURES: dict[str, str] = {
    "insert": "writes.bulk_insert",
    "trigger": "writes.trigger_cost",
    "write": "writes.write_until_searchable",
    "first-index": "indexing.first_index",
    "first-index-sample": "indexing.first_index_sample",
    "edits": "indexing.edits",
    "cold-start": "cold_start.cold_start",
    "more-files": "scaling.more_files",
    "larger-file": "scaling.larger_file",
    "larger-document": "scaling.larger_document",
    "hybrid": "search.hybrid",
    "long-query": "search.long_query",
    "vector": "search.vector",
    "large-scope": "search.large_scope",
    "neighbours": "search.neighbours",
    "bytes": "size.index_bytes",
    "rows": "rows.keyword",
    "million-rows": "rows.million",
    "row-hybrid": "row_vectors.hybrid",
    "million-hybrid": "row_vectors.million",
    "row-growth": "rows.growth",
    "row-policies": "rows.policies",
    "row-choices": "rows.choices",
    "owner-policy": "callers.owner_policy",
    "no-scopes": "callers.no_scopes",
    "later-page": "callers.later_page",
    "new-connection": "callers.new_connection",
    "row-indexing": "row_indexing.many_rows",
    "row-updates": "row_indexing.updated_rows",
    "autosave": "row_indexing.autosave",
    "command": "command_line.search_on_stack",
    "workers": "scale_out.workers",
    "replica": "scale_out.replica",
    "sweep": "sweep.measure.sweep",
}
# The cache is not in the home folder: under root, PostgreSQL runs as `nobody`, who cannot enter it.
_CACHE = Path(tempfile.gettempdir()) / f"groundwell-speed-{os.getuid()}"


def run(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[MEASURE]...", help=f"By default all: {', '.join(MEASURES)}."),
    ] = None,
    cache: Annotated[
        Path, typer.Option(metavar="FOLDER", help="Keep downloads and databases here.")
    ] = _CACHE,
    chart: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the search times as an SVG.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Measure speed and cost against baselines, on the same data in the same run."""
    if unknown := [name for name in names or () if name not in MEASURES]:
        raise InvalidRequestError(
            f"There is no measure {unknown[0]!r}.", f"Choose from {', '.join(MEASURES)}."
        )
    cache.mkdir(mode=0o711, parents=True, exist_ok=True)
    options = Options(cache.resolve())
    report: dict[str, Any] = {"cores": os.cpu_count(), "system": platform.platform()}
    for name in names or MEASURES:
        module, function = MEASURES[name].rsplit(".", 1)
        measure = getattr(importlib.import_module(f"benchmarks.speed.{module}"), function)
        result: Result = measure(options)
        load = round(os.getloadavg()[0], 1)
        report.setdefault("measures", {})[name] = result.as_json() | {"loadAverage": load}
        typer.echo(f"{result.as_text()}\n  load average: {load}\n", err=as_json)
    if chart:
        chart.write_text(draw(report))
    if as_json:
        print(json.dumps(report))
