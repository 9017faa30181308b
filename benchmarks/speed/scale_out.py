"""What more workers and a read replica gain."""

import time
from collections.abc import Iterable
from contextlib import closing

import psutil
from psycopg.conninfo import make_conninfo

from benchmarks.speed.corpus import Corpus
from benchmarks.speed.lab import Lab, open_lab
from benchmarks.speed.results import Options, Result, Target
from benchmarks.speed.rows import ROWS, keyword_questions
from benchmarks.speed.served import served
from benchmarks.speed.tickets import TEAM, WATCH, Prose, create_tickets, ticket_database
from benchmarks.speed.workshop import open_workshop
from groundwell.client import Client
from groundwell.errors import GroundwellError
from groundwell.local.gateway.app import Gateway
from groundwell.local.postgres import AUTHENTICATOR
from groundwell.local.web import WebServer

_INDEXED_ROWS = 40_000
_ROUNDS = 5
_BACKENDS = """select pid from pg_stat_activity
where usename = %s and (application_name = 'replica') = %s"""


def workers(options: Options) -> Result:
    prose = Prose.of(Corpus.download(options.cache), options.cache)
    figures: dict[str, dict[str, float]] = {}
    for count in (1, 2, 4):
        with open_workshop("none") as shop:
            create_tickets(shop.database, prose, _INDEXED_ROWS)
            shop.database.execute("update groundwell.collections set max_workers = %s", [count])
            started = time.perf_counter()
            shop.database.execute(WATCH)
            shop.await_empty_queues()
            rate = _INDEXED_ROWS / (time.perf_counter() - started)
        figures[f"max_workers {count}"] = {"rowsASecond": round(rate)}
    one, two, _ = (each["rowsASecond"] for each in figures.values())
    target = Target("two workers against one", two / one, ">=", 1.5)
    return Result(f"Making {_INDEXED_ROWS:,} rows searchable by keyword", [target], figures)


def replica(options: Options) -> Result:
    """The replica is a second gateway to the same database, so that its work can be told apart."""
    with open_lab(options.cache) as lab:
        database = ticket_database(lab, ROWS)
        url = make_conninfo(lab.cluster.url(AUTHENTICATOR, database), application_name="replica")
        with closing(Gateway(url, lab.keys)) as gateway, closing(WebServer(gateway)) as web:
            figures = {
                "no replica": _cpu_for_a_search(lab, database, {}),
                "a replica": _cpu_for_a_search(lab, database, {"replica_url": web.url}),
            }
    without, with_one = (each["primaryMs"] for each in figures.values())
    target = Target("share left on the primary", with_one / without, "<=", 0.25)
    return Result(f"Processor time for a keyword search of {ROWS:,} rows", [target], figures)


def _cpu_for_a_search(lab: Lab, database: str, settings: dict[str, str]) -> dict[str, float]:
    owner, asked = lab.as_owner(database), keyword_questions(lab)
    with served(lab, database, settings) as server, Client(server.url, server.token) as client:

        def search_all() -> None:
            for question in asked:
                if not client.search(question.words, contract_id=TEAM).hits:
                    raise GroundwellError(f"{question.words!r} found nothing.")

        def cpu_seconds() -> dict[str, float]:
            primary, copy = (
                [pid for (pid,) in owner.execute(_BACKENDS, [AUTHENTICATOR, is_replica])]
                for is_replica in (False, True)
            )
            parts = {"primaryMs": primary, "replicaMs": copy, "serveMs": [server.pid]}
            return {name: _cpu_seconds(pids) for name, pids in parts.items()}

        search_all()
        before = cpu_seconds()
        for _ in range(_ROUNDS):
            search_all()
        return {
            name: round(1000 * (seconds - before[name]) / _ROUNDS / len(asked), 1)
            for name, seconds in cpu_seconds().items()
        }


def _cpu_seconds(pids: Iterable[int]) -> float:
    return sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids)
