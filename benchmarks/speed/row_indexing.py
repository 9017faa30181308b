"""Indexing many small rows, and one large row that keeps changing, on the embedded stack."""

import time

from benchmarks.speed.corpus import Corpus
from benchmarks.speed.results import Options, Result, Target
from benchmarks.speed.rows import ROWS
from benchmarks.speed.tickets import FULL_TEXT_TABLE, TEAM, WATCH, Prose, create_tickets
from benchmarks.speed.workshop import Workshop, open_workshop

_INDEX_BYTES = """select sum(pg_total_relation_size(oid))::bigint from pg_class
  where relnamespace = 'groundwell'::regnamespace and relkind = 'r'
    and relname not in ('changes', 'jobs')"""
_IS_POSTED = "select bool_and(last_number - posted_through <= 200) from groundwell.scopes"
_SAVES = 20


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
            Target("time, against tsvector and GIN", posted / full_text, "<=", 4),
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
