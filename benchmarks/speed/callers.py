"""A search by a caller who owns few rows, names no scope, turns pages or has just connected."""

import itertools
import statistics
from functools import partial
from timeit import timeit
from uuid import UUID

from psycopg import sql

from benchmarks.speed import projects
from benchmarks.speed.contenders import HITS, Search
from benchmarks.speed.lab import Lab, open_lab
from benchmarks.speed.race import OURS, race, ratio
from benchmarks.speed.results import Options, Result, Target
from benchmarks.speed.rows import ROWS, keyword_questions, search_rows
from benchmarks.speed.served import served
from benchmarks.speed.tickets import TEAM, Prose, ticket_database
from groundwell.admin.database import Connection
from groundwell.client import Client

_NOTES = 50_000
_NOTES_AN_OWNER = 20
_CREATE_NOTES = """
create table notes (id bigint primary key, owner uuid not null, body text not null);
create index on notes (owner);
alter table notes enable row level security;
create policy own on notes to authenticated using (owner = (select auth.uid()));
grant select on notes to authenticated, service_role"""
_OWN_QUERY = """
select id from notes, to_tsvector('english', body) words,
  cast(replace(plainto_tsquery('english', %(words)s)::text, '&', '|') as tsquery) query
where words @@ query order by ts_rank(words, query) desc limit %(hits)s
"""

_TENANTS = 20_000
_TABLES = 50
_OWN_ROWS_A_TABLE = 6
_CREATE_TEAMS = """
create table teams (id uuid primary key);
create table members (team uuid references teams, member uuid, primary key (member, team));
alter table teams enable row level security;
create policy membership on teams to authenticated
  using (id in (select m.team from members m where m.member = (select auth.uid())));
grant select on teams, members to authenticated, service_role"""
_CREATE_TENANT_TABLE = """
create table {table} (id bigint primary key, team uuid not null references teams, body text);
create index on {table} (team);
alter table {table} enable row level security;
create policy membership on {table} to authenticated
  using (team in (select m.team from members m where m.member = (select auth.uid())));
grant select on {table} to authenticated, service_role"""

_OFFSET = 100
_NEW_CONNECTIONS = 20


def owner_policy(options: Options) -> Result:
    """Recall is against the same search in a database that holds only the caller's rows."""
    with open_lab(options.cache) as lab:
        asked, user = keyword_questions(lab), lab.as_user(_notes(lab, with_others=True))
        alone = search_rows(lab.as_user(_notes(lab, with_others=False)), scope=None)
        searches = {
            OURS: search_rows(user, scope=None),
            "to_tsvector": search_rows(user, _OWN_QUERY),
        }
        right = list(map(alone, asked))
        figures = race(searches, asked, dict.fromkeys(searches, right))
    target = Target("times the app's own query", ratio(figures, OURS, "to_tsvector"), "<=", 4)
    title = f"Keyword search by the owner of {_NOTES_AN_OWNER} rows of {_NOTES:,}"
    return Result(title, [target], figures)


def no_scopes(options: Options) -> Result:
    """Recall is against the search that names the scope."""
    with open_lab(options.cache) as lab:
        asked, user = keyword_questions(lab), lab.as_user(_tenants(lab))
        # Turn the timeout off, so that a slow search is timed and not cancelled.
        user.execute("set statement_timeout = 0")
        searches = {"no scopes": search_rows(user, scope=None), "named": search_rows(user)}
        figures = race(searches, asked, {"no scopes": list(map(searches["named"], asked))})
    target = Target("times naming the scope", ratio(figures, "no scopes", "named"), "<=", 1.5)
    title = f"Keyword search by one tenant of {_TENANTS:,}, in {_TABLES} tables"
    return Result(title, [target], figures)


def later_page(options: Options) -> Result:
    """Recall is against the same places in one long list from `match_hybrid`."""
    offsets = {"first page": 0, f"offset {_OFFSET}": _OFFSET}
    with open_lab(options.cache) as lab:
        database, asked = ticket_database(lab, ROWS), keyword_questions(lab)
        lists = list(map(search_rows(lab.as_user(database), hits=_OFFSET + HITS), asked))
        with served(lab, database) as server, Client(server.url, server.token) as client:
            figures = race(
                {name: _page(client, offset) for name, offset in offsets.items()},
                asked,
                {name: [ids[at : at + HITS] for ids in lists] for name, at in offsets.items()},
            )
    first, later = offsets
    target = Target("times the first page", ratio(figures, later, first), "<=", 2)
    return Result(f"A later page of /search, {ROWS:,} rows", [target], figures)


def new_connection(options: Options) -> Result:
    """A new connection has to compile and plan the routines. Connecting is not timed."""
    with open_lab(options.cache) as lab:
        database, asked = ticket_database(lab, ROWS), keyword_questions(lab)[:_NEW_CONNECTIONS]
        warm = search_rows(lab.as_user(database))
        figures = race({"warm": warm}, asked, {})
        times = []
        for question in asked:
            with lab.as_user(database) as user:
                times.append(1000 * timeit(partial(search_rows(user), question), number=1))
    figures["first on its connection"] = {"p50Ms": round(statistics.median(times), 1)}
    return Result(f"The first search on a connection, {ROWS:,} rows", [], figures)


def _page(client: Client, offset: int) -> Search:
    return lambda question: [
        hit.source_id
        for hit in client.search(question.words, contract_id=TEAM, limit=HITS, offset=offset).hits
    ]


def _notes(lab: Lab, with_others: bool) -> str:
    """A database of notes with no scope column. Each owner's rows are spread evenly."""
    owners = _NOTES // _NOTES_AN_OWNER

    def fill(connection: Connection) -> None:
        connection.execute(_CREATE_NOTES)
        with connection.cursor().copy("copy notes from stdin") as copy:
            for key, body in enumerate(Prose.of(lab.corpus, lab.cache).rows(_NOTES)):
                if key % owners == 0:
                    copy.write_row((key, projects.USER, body))
                elif with_others:
                    copy.write_row((key, UUID(int=key % owners), body))
        connection.execute("select groundwell.watch('notes', content_column => 'body')")
        projects.index_queued(connection, "knowledge")

    return lab.database("notes" if with_others else "own_notes", None, fill)


def _tenants(lab: Lab) -> str:
    """Many teams: the caller's has a few rows in each table, and each other about five in all."""
    teams = [UUID(int=1 + place) for place in range(_TENANTS)]

    def fill(connection: Connection) -> None:
        connection.execute(_CREATE_TEAMS)
        connection.execute("insert into teams select unnest(%s)", [teams])
        connection.execute("insert into members values (%s, %s)", [TEAM, projects.USER])
        rows = enumerate(Prose.of(lab.corpus, lab.cache).rows(ROWS))
        others = itertools.cycle(teams[1:])
        for name in (f"records_{number}" for number in range(_TABLES)):
            table = sql.Identifier(name)
            connection.execute(sql.SQL(_CREATE_TENANT_TABLE).format(table=table))
            with connection.cursor().copy(sql.SQL("copy {} from stdin").format(table)) as copy:
                for place, (key, body) in enumerate(itertools.islice(rows, ROWS // _TABLES)):
                    copy.write_row((key, TEAM if place < _OWN_ROWS_A_TABLE else next(others), body))
            connection.execute("select groundwell.watch(%s, 'knowledge', 'team', 'body')", [name])
        projects.index_queued(connection, "knowledge")

    return lab.database("tenants", None, fill)
