"""`scripts/bench faults`."""

import json
import logging
import math
import os
import random
from dataclasses import asdict
from typing import Annotated

import typer

from benchmarks.faults.rig import temporary_rig
from benchmarks.faults.trial import Report, Trial

# One round of faults.
ROUND = {
    "commit overtaken by an edit": 6,
    "leases expired": 3,
    "worker killed, its commit lands": 2,
    "worker killed, its commit rolls back": 2,
    "database killed mid-commit": 1,
    "pruned and reconciled": 1,
    "model switched": 1,
    "column swapped": 1,
    "table swapped": 1,
    "rows deleted through a parent": 1,
}
_PROMISES = {
    "index_differs": "The final index equals one built from scratch",
    "write_failed": "No write of the app failed",
    "forbidden_text": "No hit, neighbour or `row` held what its caller could not select",
    "forbidden_count": "No count exceeded the rows that its caller could select",
    "forbidden_column": "No reply used a column that its caller could not select",
    "falsely_fresh": "No reply said fresh while a write was missing",
    "deadlock": "Nothing deadlocked",
    "search_failed": "Searches got no error but a 503, and fresh answers once the faults ended",
}


def run(
    seed: Annotated[int, typer.Option(help="Fixes the writes and the faults.")] = 1,
    writes: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many to commit.")] = 10_000,
    rounds: Annotated[
        int | None,
        typer.Option(min=1, help="How many rounds of faults. Default: one for every 1,000 writes."),
    ] = None,
    speed: Annotated[
        int, typer.Option(min=1, help="Divides the users' pauses and searches between writes.")
    ] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON value.")] = False,
) -> None:
    """Write and search while workers, the database and the provider fail; check the promises."""
    rounds = rounds or math.ceil(writes / 1000)
    faults = [fault for fault, count in ROUND.items() for _ in range(count * rounds)]
    random.Random(seed).shuffle(faults)
    # The pool and the stand-ins would report every connection that a crash breaks.
    logging.disable(logging.WARNING)
    with temporary_rig() as rig:
        report = Trial(rig, seed, teams=24, speed=speed).run(writes, faults)
    if as_json:
        extra = {"passed": report.passed, "load_average": round(os.getloadavg()[0], 1)}
        print(json.dumps(asdict(report) | extra, indent=2))
    else:
        _print(report)
    raise typer.Exit(0 if report.passed else 1)


def _print(report: Report) -> None:
    for heading, counts in (("writes", report.writes), ("faults", report.faults)):
        print(f"{sum(counts.values()):,} {heading}")
        for name, count in counts.items():
            print(f"  {count:>6,}  {name}")
    print(
        f"{report.replies:,} replies with {report.hits:,} hits, {report.neighbours:,} neighbours"
        f" and {report.selected_rows:,} selected rows; {report.fresh_replies:,} were fresh.\n"
        f"{report.unavailable_replies:,} more searches were refused as unavailable.\n"
        f"{report.documents_compared:,} documents compared; {report.retried:,} needed `retry`.\n"
        f"Seed {report.seed}, {report.seconds:.0f} s.\n"
    )
    for name, found in report.violations.items():
        print(f"{'FAILED' if found else 'ok':<7}{_PROMISES[name]}")
        for violation in found[:5]:
            print(f"         {violation}")
        if len(found) > 5:
            print(f"         and {len(found) - 5:,} more")
