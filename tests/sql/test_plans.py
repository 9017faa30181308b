"""A plan that was made while our tables were empty stays quick when another tenant fills them."""

import json

import pytest

from tests.support.commits import index_all, optimize
from tests.support.database import Sql
from tests.support.views import shrink_small_views

ME = "00000000-0000-4000-8000-000000000001"
NOTES = """
create table notes (id serial primary key, team int, title text, body text, thread int);
create index on notes (team);
grant select on notes to authenticated;
select groundwell.watch('notes', '{}', 'team', 'body', 'title' {});
select groundwell.set_model('{}', 'openai:m@2');
"""
IMPORT = """insert into notes (team, title, body, thread)
select 2, 'other ' || n, 'harbour lantern word' || n, n / 10 from generate_series(1, %s) n"""
ROWS_READ = """select relname, seq_tup_read + coalesce((
  select sum(pg_stat_get_xact_tuples_returned(indexrelid)) from pg_index where indrelid = relid), 0)
from pg_stat_xact_user_tables where schemaname = 'groundwell'"""
OTHER_ROWS = 1500


def search_in_every_way(database, collection):
    """On the owner's connection, which keeps its plans, as the user."""
    database.execute(f"""set local role authenticated;
        set local request.jwt.claims = '{{"sub": "{ME}"}}'""")
    for query, filters in [
        ("harbour lantern", {}),
        ("harbor lan", {"prefix": True, "match": "all"}),
        ('"harbour lantern"', {"group_by": "row", "prefer_recent": True, "path": "*"}),
    ]:
        reply = database.value(
            """select groundwell_search(%s, '1', %s, '[1, 1]', null, %s, 3, 3,
              '{"highlight": true, "select": ["id"]}')""",
            [collection, query, json.dumps(filters)],
        )
        assert reply["chunks"], query
    if collection == "knowledge":
        options = json.dumps({"scopes": [1], "facets": ["thread"], "order_by": [{"column": "id"}]})
        for query in ("", "harbour lan"):
            assert database.value("select match_rows(%s, %s)", [query, options])["total"] == 8
    database.execute("select index_status(%s, '1')", [collection])
    database.execute("reset role")


@pytest.mark.parametrize("view", ["small", "large"])
@pytest.mark.parametrize("collection", ["knowledge", "code"])
def test_another_tenants_import_adds_no_reads(database, collection, view):
    threads = ", thread_column => 'thread'" if collection == "knowledge" else ""
    database.execute(NOTES.format(collection, threads, collection))
    if view == "large":
        shrink_small_views(database)
    database.execute(
        """insert into notes (team, title, body, thread)
        select 1, 'mine', 'harbour lantern', 1 from generate_series(1, 8)"""
    )
    index_all(database, collection)
    database.execute("vacuum analyze")
    for _ in range(3):
        with database.connection.transaction():
            search_in_every_way(database, collection)

    with database.connect() as connection:
        other = Sql(connection)
        other.execute(IMPORT, [OTHER_ROWS])
        index_all(other, collection)
        optimize(other)
        other.execute(IMPORT, [OTHER_ROWS])
        other.execute("select groundwell.drain_changes()")

    with database.connection.transaction():
        before = dict(database.execute(ROWS_READ).fetchall())
        search_in_every_way(database, collection)
        read = {table: count - before[table] for table, count in database.execute(ROWS_READ)}
    assert {table: count for table, count in read.items() if count >= OTHER_ROWS} == {}
