"""`scripts/bench load`: many users search at once on the embedded stack, during a bulk import."""

import json
import os
import random
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from typing import Annotated, Any
from uuid import UUID

import typer

from benchmarks.faults.provider import MODEL, Provider
from benchmarks.product import Product, working_folder
from groundwell.admin.database import Connection, connect
from groundwell.client import Client
from groundwell.errors import GroundwellError
from groundwell.local.stack import Stack
from groundwell.settings import Settings

_OWN_FILES = 100
_PAGE = 10
_WORDS = ("invoice", "renewal", "budget", "campaign", "report", "member", "token", "session")
# Every project has the same paths and words. Only the owner's id in each function differs.
_ADD_FILES = """
insert into project_files (project_id, path, content)
select %(owner)s::uuid, format('src/part_%%s.py', n), (
  select string_agg(format(
    E'def %%s_%%s_%%s(rows):\\n    "Add up the %%1$s rows."\\n    return total(rows, "%%4$s")\\n',
    word, n, place, %(owner)s::text), E'\\n\\n')
  from unnest(%(words)s::text[]) with ordinality w (word, place))
from generate_series(1, %(count)s) n
"""


@dataclass
class Searcher:
    """A user whose project has the same id as they do."""

    user: str
    client: Client
    seconds: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    wrong_replies: int = 0

    def search_until(self, ended: threading.Event, users: list[str]) -> None:
        chance = random.Random(self.user)
        while not ended.is_set():
            project = self.user if chance.random() < 0.9 else chance.choice(users)
            query, started = " ".join(chance.sample(_WORDS, 2)), time.perf_counter()
            try:
                hits = self.client.search(query, project_id=project, limit=_PAGE).hits
            except GroundwellError as error:
                self.errors.append(str(error))
                continue
            self.seconds.append(time.perf_counter() - started)
            # A reply made with another user's identity would be empty, or not be.
            due = _PAGE if project == self.user else 0
            self.wrong_replies += len(hits) != due or any(self.user not in hit.text for hit in hits)


def run(
    searchers: Annotated[int, typer.Option(min=1, max=256, help="Each is another user.")] = 32,
    files: Annotated[int, typer.Option(min=1, max=1_000_000, help="To import.")] = 10_000,
    seconds: Annotated[int, typer.Option(min=1, max=3600, help="The longest to search.")] = 60,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON value.")] = False,
) -> None:
    """Search as many users during a bulk import: no errors, and no one else's results."""
    importer, *users = (str(UUID(int=number + 1)) for number in range(searchers + 1))
    with working_folder(None) as home, closing(Provider()) as provider:
        product = Product(home, MODEL, provider.settings)
        with product.running() as service:
            info, stack = product.command("up"), Stack(Settings(home=home))
            with connect(info["databaseUrl"]) as connection:
                for user in users:
                    _add_project(connection, user, _OWN_FILES)
                for user in users:
                    if not service.status(project_id=user, wait_ms=120_000).freshness.fresh:
                        raise GroundwellError("The searchers' projects were not indexed in time.")
                team = [Searcher(user, Client(info["apiUrl"], stack.token(user))) for user in users]
                _add_project(connection, importer, files)
            result = _measure(team, service, importer, seconds)
    if as_json:
        print(json.dumps(result, indent=2))
    else:
        for name, value in result.items():
            print(f"{name.replace('_', ' '):<24}{value}")
    raise typer.Exit(bool(result["errors"] or result["wrong_replies"]))


def _add_project(connection: Connection, owner: str, count: int) -> None:
    connection.execute("insert into projects values (%s, 'Fictional', %s)", [owner, owner])
    connection.execute(_ADD_FILES, {"owner": owner, "words": list(_WORDS), "count": count})


def _measure(team: list[Searcher], service: Client, importer: str, seconds: int) -> dict[str, Any]:
    """Search until the import is indexed or the time is up."""
    ended, users = threading.Event(), [searcher.user for searcher in team]
    load_before, started = os.getloadavg()[0], time.monotonic()
    with ThreadPoolExecutor(len(team)) as pool:
        running = [pool.submit(searcher.search_until, ended, users) for searcher in team]
        try:
            while True:
                time.sleep(2)
                imported = service.status(project_id=importer, limit=1)
                if imported.freshness.fresh or time.monotonic() - started > seconds:
                    break
        finally:
            ended.set()
    elapsed = time.monotonic() - started
    for searcher, thread in zip(team, running, strict=True):
        thread.result()
        searcher.client.close()
    times = [taken for searcher in team for taken in searcher.seconds]
    errors = [error for searcher in team for error in searcher.errors]
    if len(times) < 2:
        raise GroundwellError(f"No searches were answered: {errors[:1]}")
    percentiles = statistics.quantiles(times, n=100)
    return {
        "searchers": len(team),
        "seconds": round(elapsed, 1),
        "searches": len(times),
        "searches_a_second": round(len(times) / elapsed, 1),
        "p50_ms": round(percentiles[49] * 1000),
        "p95_ms": round(percentiles[94] * 1000),
        "errors": len(errors),
        "first_error": errors[0] if errors else None,
        "wrong_replies": sum(searcher.wrong_replies for searcher in team),
        "files_indexed": imported.indexed,
        "files_imported": imported.total,
        "cores": os.cpu_count(),
        "load_average_before": round(load_before, 1),
        "load_average_after": round(os.getloadavg()[0], 1),
    }
