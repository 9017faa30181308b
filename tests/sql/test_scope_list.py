import uuid

import pytest


def listed(api, collection, token=None):
    response = api.rpc("groundwell_list_scopes", {"p_collection": collection}, token)
    assert response.status_code == 200, response.text
    return [(row["id"], row["name"]) for row in response.json()]


def test_a_caller_lists_only_the_scopes_that_it_can_select(api):
    owner = uuid.uuid4()
    insert = "insert into projects (name, owner_id) values (%s, %s) returning id::text"
    own = api.database.value(insert, ["empty", owner])
    other = api.database.value(insert, ["Hidden", uuid.uuid4()])
    assert listed(api, "code", api.token(owner)) == [(own, "empty")]
    assert listed(api, "code", api.anon_key) == []
    assert listed(api, "code") == [(own, "empty"), (other, "Hidden")]


def test_a_scope_with_no_parent_row_is_named_by_its_key(api):
    api.database.execute(
        """
        create table memos (id integer primary key, team integer, body text);
        insert into memos values (1, 7, 'a'), (2, 7, 'b'), (3, 8, 'c'), (4, null, 'd');
        alter table memos enable row level security;
        create policy only_seven on memos using (team = 7);
        grant select on memos to authenticated, service_role;
        select groundwell.watch(
          source => 'memos', collection => 'knowledge', scope_column => 'team',
          content_column => 'body');
        """
    )
    assert listed(api, "knowledge") == [("7", "7"), ("8", "8")]
    assert listed(api, "knowledge", api.token(uuid.uuid4())) == [("7", "7")]
    api.database.execute("alter table memos drop column team cascade")
    assert listed(api, "knowledge") == []


@pytest.mark.parametrize(
    ("index", "most_rows_read"),
    [
        ("(team)", 100),
        ("using hash (team)", 5000),
        ("(team desc)", 100),
        ("(team nulls first)", 5000),
        ("(team text_pattern_ops)", 5000),
        ('(team collate "C")', 5000),
    ],
)
def test_listing_scopes_reads_one_row_of_each_or_else_the_table_once(
    database, index, most_rows_read
):
    database.execute(
        f"""create table memos (id integer primary key, team text, body text);
        insert into memos select n, nullif(n % 21, 0), 'a' from generate_series(1, 5000) n;
        create index on memos {index};
        analyze memos;
        select groundwell.watch('memos', scope_column => 'team', content_column => 'body')"""
    )
    with database.connection.transaction():
        before = database.rows_read("memos")
        scopes = database.column("select id from groundwell_list_scopes('knowledge')")
        assert database.rows_read("memos") - before <= most_rows_read
    assert sorted(map(int, scopes)) == list(range(1, 21))


def test_a_parent_outside_the_data_api_gives_no_key_or_name_until_it_is_exposed(api):
    api.database.execute(
        """
        create schema private;
        create table private.teams (id integer primary key, name text);
        insert into private.teams values (7, 'Merger'), (8, 'Layoffs');
        create table memos (id int primary key, team int references private.teams, body text);
        insert into memos values (1, 7, 'a');
        grant usage on schema private to authenticated;
        grant select on memos, private.teams to authenticated;
        select groundwell.watch('memos', scope_column => 'team', content_column => 'body');
        """
    )
    user = api.token(uuid.uuid4())
    assert listed(api, "knowledge", user) == [("7", "7")]
    api.database.execute("select groundwell.expose_columns('private.teams', '{id}')")
    assert listed(api, "knowledge", user) == [("7", "7"), ("8", "8")]
    api.database.execute("select groundwell.expose_columns('private.teams', '{id,name}')")
    assert sorted(listed(api, "knowledge", user)) == [("7", "Merger"), ("8", "Layoffs")]
