"""A search that can give no hits says why, and one call with the anon key is bounded."""

import json

import psycopg
import pytest

from tests.support.commits import index_all
from tests.support.views import shrink_small_views

USER = "00000000-0000-4000-8000-000000000001"


@pytest.fixture(scope="module")
def tables(databases):
    with databases.migrated() as database:
        database.execute(
            """create table deals (id int primary key, team int, body text, secret text);
            create table pages (id int primary key, body text);
            insert into deals values (1, 1, 'harbour', 'x');
            insert into pages select n, 'harbour ' || n from generate_series(1, 40) n;
            grant select on deals, pages to service_role;
            grant select on pages to anon, authenticated;
            grant select (id, team, body) on deals to authenticated;
            select groundwell.watch('deals', 'knowledge', 'team',
              content_columns => '{body,secret}');
            select groundwell.watch('pages', content_column => 'body');
            update groundwell.collections set max_anon_hits = 20, max_anon_query_characters = 50"""
        )
        index_all(database)
        yield database


def search(caller, query="harbour", limit=5, **filters):
    reply = caller.value(
        "select groundwell_search('knowledge', null, %s, p_filters => %s, p_limit => %s)",
        [query, json.dumps(filters), limit],
    )
    return len(reply["chunks"]), reply["freshness"]["fresh"], reply["freshness"]["degraded"]


def test_a_missing_grant_on_a_watched_column_is_named(tables):
    count, fresh, reason = search(tables.as_user(USER), scopes=[1])
    assert (count, fresh) == (0, False)
    assert "may not select secret of public.deals" in reason


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({"sources": ["public.pages"], "scopes": [1]}, "has no scope column"),
        ({"sources": ["public.deals"]}, "must name its scopes"),
    ],
)
def test_a_table_that_the_scopes_leave_out_is_named(tables, filters, cause):
    count, fresh, reason = search(tables.as_service(), **filters)
    assert (count, fresh) == (0, False)
    assert cause in reason
    with pytest.raises(psycopg.Error, match=cause):
        tables.as_service().execute(
            "select match_hybrid('knowledge', null, 'harbour', p_filters => %s)",
            [json.dumps(filters)],
        )


def test_the_anon_key_gets_a_bounded_search_and_is_told(tables):
    anon, late_word = tables.as_anon(), "qq " * 20 + "harbour"
    assert search(anon, limit=20, group_by="row") == (20, True, None)
    count, fresh, reason = search(anon, limit=25000, group_by="row")
    assert (count, fresh, "max_anon_hits" in reason) == (20, False, True)
    count, fresh, reason = search(anon, late_word)
    assert (count, fresh, "max_anon_query_characters" in reason) == (0, False, True)
    assert search(tables.as_service(), late_word)[0] > 0
    with pytest.raises(psycopg.Error, match="max_anon_query_characters"):
        anon.execute("select match_hybrid('knowledge', null, %s)", [late_word])
    topics = json.dumps([{"p_query": "harbour", "p_limit": 1}] * 2)
    with pytest.raises(psycopg.Error, match="Ask for fewer topics"):
        anon.execute("select groundwell_search_topics(%s)", [topics])


@pytest.mark.parametrize("index", ["", "create index on notes (team);"], ids=["scan", "index"])
@pytest.mark.parametrize("view", ["small", "large"])
def test_a_row_without_a_scope_is_found_unless_scopes_are_named(database, view, index):
    database.execute(
        f"""create table notes (id int primary key, team int, body text); {index}
        grant select on notes to authenticated;
        insert into notes select n, nullif(n % 3, 0), 'harbour' from generate_series(1, 9) n;
        select groundwell.watch('notes', 'knowledge', 'team', 'body')"""
    )
    index_all(database)
    if view == "large":
        shrink_small_views(database)
    user = database.as_user(USER)
    assert search(user, limit=20) == (9, True, None)
    assert search(user, limit=20, scopes=[1, 2]) == (6, True, None)
    assert user.value("select match_rows('harbour')")["total"] == 9

    database.execute("update notes set team = null where id = 1")
    assert search(user, limit=20)[:2] == (8, False)
    index_all(database)
    assert search(user, limit=20) == (9, True, None)
    assert search(user, limit=20, scopes=[1]) == (2, True, None)
