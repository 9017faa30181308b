"""What a write costs the app, and how soon it can be found."""

import secrets
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.speed.results import Options, Result, Target
from benchmarks.speed.workshop import Workshop, django_files, open_workshop
from groundwell.admin.database import Connection, connect
from groundwell.admin.migrate import migrate
from groundwell.errors import GroundwellError
from groundwell.local.binaries import ensure_postgres
from groundwell.local.keys import Keys
from groundwell.local.ports import free_port, url_of
from groundwell.local.postgres import Cluster
from groundwell.local.wiring import connect_workers

_ROWS = 10_000
_INSERTS = 21
_WRITES = 25
# The pause between writes. It outlasts an idle worker, so that each write has to wake one.
_IDLE_SECONDS = 1.5
_TABLES = {
    "code files": (
        """id uuid primary key default gen_random_uuid(),
        project_id uuid not null references projects, path text not null, content text not null,
        unique (project_id, path)""",
        1000,
    ),
    # The cheapest insert there is, on which a trigger shows most.
    "one-line notes": (
        """id bigint generated always as identity primary key,
        project_id uuid not null, path text not null, content text not null""",
        80,
    ),
}

_COLUMNS = "id uuid primary key default gen_random_uuid(), team uuid, body text, views integer"
_PLAIN = f"create table {{table}} ({_COLUMNS})"
_PARTITIONED = f"""{_PLAIN} partition by hash (id);
create table {{table}}_0 partition of {{table}} for values with (modulus 2, remainder 0);
create table {{table}}_1 partition of {{table}} for values with (modulus 2, remainder 1)"""
_NOTE = "'00000000-0000-4000-8000-000000000001'::uuid, 'A note of one line.'"
# name: (the table, what it holds before a turn, the write, its rows, its transactions in a turn)
_TRIGGER_CASES = {
    "single insert": (_PLAIN, "", f"insert into {{table}} (team, body) select {_NOTE}", 1, 100),
    "partitioned bulk insert": (
        _PARTITIONED,
        "",
        f"insert into {{table}} (team, body) select {_NOTE} from generate_series(1, 500)",
        500,
        1,
    ),
    "counter update, 1 MB row": (
        _PLAIN,
        """insert into {table} (team, body, views)
        select gen_random_uuid(), string_agg(md5(n::text), ''), 0
        from generate_series(1, 32768) n""",
        "update {table} set views = views + 1",
        1,
        100,
    ),
}
_TRIGGER_TURNS = 61
# The baseline: a trigger that writes to an outbox table with no index or constraint, which is the
# least that any trigger-fed index must do.
_OUTBOX = """
create table outbox (id uuid, operation text, changed_at timestamptz default now());
create function write_outbox() returns trigger language plpgsql security definer
set search_path = '' as $$
begin
  insert into public.outbox (id, operation) values (new.id, tg_op);
  return null;
end $$
"""
_TIMED_WRITES = """
create or replace procedure write_{table}(inout seconds float8) language plpgsql as $$
declare
  started timestamptz := clock_timestamp();
begin
  for n in 1..{transactions} loop
    {write};
    commit;
  end loop;
  seconds := extract(epoch from clock_timestamp() - started);
end $$
"""


def trigger_cost(_options: Options) -> Result:
    with _database_without_workers() as database:
        database.execute(f"set synchronous_commit = off; {_OUTBOX}")
        figures = {name: _race_triggers(database, *case) for name, case in _TRIGGER_CASES.items()}
    targets = [
        Target(f"added time / an outbox's, {name}", us["watchAddsUs"] / us["outboxAddsUs"], "<=", 3)
        for name, us in figures.items()
    ]
    return Result("What the trigger adds to a write, for each row", targets, figures)


def _race_triggers(
    database: Connection, create: str, fill: str, write: str, rows: int, transactions: int
) -> dict[str, float]:
    """Times a write with no trigger, an outbox and a watch, on the server with no disk waits."""
    times: dict[str, list[float]] = {"bare": [], "outboxed": [], "watched": []}
    for table in times:
        database.execute(f"{create}; {fill}".format(table=table))
        statement = write.format(table=table)
        database.execute(
            _TIMED_WRITES.format(table=table, write=statement, transactions=transactions)
        )
    database.execute(
        """create trigger outbox after insert or update on outboxed
        for each row execute function write_outbox();
        select groundwell.watch('watched', scope_column => 'team', content_column => 'body')"""
    )
    for turn in range(_TRIGGER_TURNS):
        for table in list(times)[:: 1 if turn % 2 else -1]:
            times[table] += next(database.execute(f"call write_{table}(null)"))
    database.execute("select groundwell.unwatch('watched'); drop table bare, outboxed, watched")
    bare, outboxed, watched = (
        1e6 * statistics.median(seconds) / (rows * transactions) for seconds in times.values()
    )
    return {
        "bareUs": round(bare, 1),
        "outboxAddsUs": round(outboxed - bare, 1),
        "watchAddsUs": round(watched - bare, 1),
    }


def bulk_insert(options: Options) -> Result:
    source = "".join(django_files(options.cache).values())
    figures = {}
    with _database_without_workers() as database:
        database.execute("insert into projects (name) values ('Benchmark')")
        for name, (columns, length) in _TABLES.items():
            starts = range(0, len(source) - length, (len(source) - length) // _ROWS)[:_ROWS]
            figures[name] = _race_inserts(
                database, columns, [source[n : n + length] for n in starts]
            )
    targets = [
        Target(f"watched / unwatched, {name}", ms["watchedMs"] / ms["unwatchedMs"], "<=", 1.3)
        for name, ms in figures.items()
    ]
    return Result(f"The app inserts {_ROWS:,} rows", targets, figures)


@contextmanager
def _database_without_workers() -> Iterator[Connection]:
    """A database whose wake-ups are queued but never sent, so no worker competes for the CPU."""
    with tempfile.TemporaryDirectory(prefix="groundwell-bench-") as scratch:
        keys, folder = Keys(secrets.token_hex()), Path(scratch)
        cluster = Cluster(ensure_postgres(), folder, keys, free_port(), folder / "postgres.log")
        try:
            cluster.start()
            cluster.install_platform()
            migrate(cluster.url(), ["code"])
            with connect(cluster.url()) as database:
                connect_workers(database, url_of(cluster.port), keys)
                yield database
        finally:
            cluster.stop()


def _race_inserts(database: Connection, columns: str, texts: list[str]) -> dict[str, float]:
    """Times an insert with and without a watch, from rows that are already on the server."""
    database.execute(
        """create table given as select p.id as project_id, 'file-' || place as path, content
        from projects p, unnest(%b::text[]) with ordinality t (content, place)""",
        [texts],
    )
    times: dict[str, list[float]] = {"watched": [], "unwatched": []}
    for table in times:
        database.execute(f"create table {table} ({columns}); create index on {table} (project_id)")
    database.execute(
        """select groundwell.watch('watched', 'code',
        scope_column => 'project_id', content_column => 'content', title_column => 'path')"""
    )
    for turn in range(_INSERTS):
        for table in list(times)[:: 1 if turn % 2 else -1]:
            database.execute(f"truncate {table}; truncate groundwell.changes")
            database.execute("select setval('groundwell.code_wake_clock', 1)")
            started = time.perf_counter()
            database.execute(f"insert into {table} (project_id, path, content) table given")
            times[table].append(time.perf_counter() - started)
    database.execute("select groundwell.unwatch('watched'); drop table watched, unwatched, given")
    return {f"{table}Ms": _median_ms(seconds) for table, seconds in times.items()}


def write_until_searchable(options: Options) -> Result:
    # Use a small project, whose quick searches make this ratio hardest to meet.
    files = dict(list(django_files(options.cache).items())[::8])
    by_size = sorted((path for path in files if files[path].strip()), key=lambda p: len(files[p]))
    waits, round_trips = [], []
    with open_workshop("none") as shop:
        project = shop.new_scope("projects")
        shop.add_files(project, files)
        shop.await_empty_queues()
        for turn in range(_WRITES):
            path, word = by_size[turn * len(by_size) // _WRITES], f"marker{turn}"
            time.sleep(_IDLE_SECONDS)
            started = time.perf_counter()
            shop.database.execute(
                "update project_files set content = content || %s where path = %s",
                [f"\n# {word}\n", path],
            )
            _find(shop, project, word, wait_ms=30_000)
            waits.append(time.perf_counter() - started)
            time.sleep(_IDLE_SECONDS)
            for _ in range(5):
                started = time.perf_counter()
                _find(shop, project, word, wait_ms=0)
                round_trips.append(time.perf_counter() - started)
    wait, round_trip = _median_ms(waits), _median_ms(round_trips)
    return Result(
        "One write until a keyword search returns it",
        [Target("in search round trips", wait / round_trip, "<=", 10)],
        {
            "write until found": {"p50Ms": wait, "slowestMs": round(1000 * max(waits), 1)},
            "search round trip": {"p50Ms": round_trip},
        },
    )


def _find(shop: Workshop, project: str, word: str, wait_ms: int) -> None:
    reply = shop.client.search(word, project_id=project, mode="keyword", wait_ms=wait_ms)
    if not any(word in hit.text for hit in reply.hits):
        raise GroundwellError(f"A search did not find {word!r}, which was just written.")


def _median_ms(seconds: list[float]) -> float:
    return round(1000 * statistics.median(seconds), 1)
