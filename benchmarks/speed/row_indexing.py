"""Indexing many small rows, and one large row that keeps changing, on the embedded stack."""

import itertools
import time

from benchmarks.speed.corpus import Corpus
from benchmarks.speed.lab import open_lab
from benchmarks.speed.projects import index_queued, value_of
from benchmarks.speed.results import Options, Result, Target
from benchmarks.speed.rows import ROWS
from benchmarks.speed.tickets import FULL_TEXT_TABLE, TEAM, WATCH, Prose, create_tickets
from benchmarks.speed.workshop import Workshop, open_workshop
from groundwell.admin.database import Connection

_INDEX_TABLES = """from pg_class where relnamespace = 'groundwell'::regnamespace and relkind = 'r'
  and relname not in ('changes', 'jobs')"""
_INDEX_BYTES = f"select sum(pg_total_relation_size(oid))::bigint {_INDEX_TABLES}"
_IS_POSTED = "select bool_and(last_number - posted_through <= 200) from groundwell.scopes"
_SAVES = 20
_UPDATED_ROWS = 5_000
_UPDATES = 10
_REWRITE = """update tickets t set body = given.body
  from (select id, row_number() over (order by id) as place from tickets) keys
  join unnest(%s::text[]) with ordinality given (body, place) using (place)
  where keys.id = t.id"""


def many_rows(options: Options) -> Result:
    prose = Prose.of(Corpus.download(options.cache), options.cache)
    with open_workshop("none") as shop:
        create_tickets(shop.database, prose, ROWS)
        shop.database.execute(FULL_TEXT_TABLE)
        started = time.perf_counter()
        shop.database.execute("insert into full_text select * from tickets")
        full_text = time.perf_counter() - started

        started = time.perf_counter()
        shop.database.execute(WATCH)
        shop.await_empty_queues()
        searchable = time.perf_counter() - started
        while not shop.value(_IS_POSTED):
            time.sleep(0.05)
        posted = time.perf_counter() - started
        index = shop.value(_INDEX_BYTES)
        table = shop.value("select pg_total_relation_size('tickets')")
    return Result(
        f"Indexing {ROWS:,} rows, with no vectors",
        [
            Target("time, against tsvector and GIN", posted / full_text, "<=", 3),
            Target("size, against the table", index / table, "<=", 4),
        ],
        {
            "Groundwell": {
                "searchableSeconds": round(searchable, 1),
                "seconds": round(posted, 1),
                "rowBytes": index // ROWS,
            },
            "tsvector and GIN": {"seconds": round(full_text, 1)},
            "the table": {"rowBytes": table // ROWS},
        },
    )


def updated_rows(options: Options) -> Result:
    """The index's size after updates, under two vacuum schedules, since vacuum frees old rows."""
    figures = {}
    with open_lab(options.cache) as lab:
        prose = Prose.of(lab.corpus, lab.cache)
        for name, every in {"vacuum after each update": 1, "vacuum at the end": _UPDATES}.items():
            with lab.scratch_database() as owner:
                figures[name] = _sizes_around_updates(owner, prose, vacuum_every=every)
    targets = [
        Target(f"{name}, against fresh", sizes["rowBytes"] / sizes["freshRowBytes"], "<=", 2)
        for name, sizes in figures.items()
    ]
    return Result(
        f"Index size after {_UPDATES} updates of {_UPDATED_ROWS:,} rows", targets, figures
    )


def _sizes_around_updates(owner: Connection, prose: Prose, vacuum_every: int) -> dict[str, float]:
    for (table,) in owner.execute(f"select oid::regclass::text {_INDEX_TABLES}").fetchall():
        owner.execute(f"alter table {table} set (autovacuum_enabled = off)".encode())
    create_tickets(owner, prose, _UPDATED_ROWS)
    owner.execute(WATCH)
    index_queued(owner, "knowledge")
    owner.execute("vacuum analyze")
    fresh = value_of(owner, _INDEX_BYTES)
    texts = prose.rows(_UPDATES * _UPDATED_ROWS)
    for update in range(1, _UPDATES + 1):
        owner.execute(_REWRITE, [list(itertools.islice(texts, _UPDATED_ROWS))])
        index_queued(owner, "knowledge")
        if update % vacuum_every == 0:
            owner.execute("vacuum analyze")
    updated = value_of(owner, _INDEX_BYTES)
    return {"freshRowBytes": fresh // _UPDATED_ROWS, "rowBytes": updated // _UPDATED_ROWS}


def autosave(options: Options) -> Result:
    prose = Prose.of(Corpus.download(options.cache), options.cache)
    paragraphs = list(prose.rows(1000, words=88))
    with open_workshop("none") as shop:
        create_tickets(shop.database, prose, rows=1)
        shop.database.execute(WATCH)
        _save(shop, paragraphs)
        shop.await_empty_queues()
        found, log_start = 0, shop.value("select pg_current_wal_lsn()")
        for save in range(_SAVES):
            word = f"edit{save}word"
            paragraphs[37 * save] += f" {word}"
            _save(shop, paragraphs)
            saved = time.monotonic()
            time.sleep(0.7)
            found += any(
                word in hit.text for hit in shop.client.search(word, contract_id=TEAM).hits
            )
            time.sleep(max(0, saved + 1 - time.monotonic()))
        log = shop.value("select (pg_current_wal_lsn() - %s)::bigint", log_start)
    size = len("\n\n".join(paragraphs)) // 1000
    return Result(
        f"A {size} KB row saved every second, and searched 0.7 s after each save",
        [Target(f"found, of {_SAVES}", found, ">=", 16)],
        {"each save, with the app's own write": {"walKb": log // _SAVES // 1000}},
    )


def _save(shop: Workshop, paragraphs: list[str]) -> None:
    shop.database.execute("update tickets set body = %s", ["\n\n".join(paragraphs)])
