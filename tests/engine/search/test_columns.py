"""Which columns `select` and `where` reach, and that their numbers arrive unrounded."""

import json

import httpx
import psycopg
import pytest
from psycopg.types.json import Jsonb

from groundwell import Client, errors
from tests.support import crm
from tests.support.api import Api

SCHEMA = """
create schema private;
grant usage on schema private to authenticated;
create table private.staff (id int primary key, name text, salary int);
create table sites (id int primary key, city text);
create table tasks (
  id int primary key, body text, staff_id int references private.staff,
  serial bigint, amount numeric, ratio float8, serials bigint[], details jsonb,
  owner uuid references auth.users, checker uuid references auth.users);
create table private.memos (
  id int primary key, body text, grade int, risk int, site_id int references sites,
  reply_to int references private.memos);
grant select on private.staff, private.memos, tasks, sites to authenticated;
insert into private.staff values (1, 'Ada', 91000);
insert into sites values (1, 'Oslo');
insert into tasks (id, body, staff_id) values (1, 'Order paper', 1);
insert into private.memos values
  (1, 'Unindexed draft', 1, 9, 1, null), (2, 'Paper costs', 7, 1, 1, 1);
select groundwell.watch('tasks', content_column => 'body');
select groundwell.watch('private.memos', content_column => 'body', condition => 'risk < 5');
"""
TASKS, MEMOS = "public.tasks", "private.memos"


@pytest.fixture(scope="module")
def api(databases):
    with databases.migrated() as database:
        database.execute("delete from groundwell.recipes")
        with Api(database, cron=False) as api:
            database.execute(SCHEMA)
            api.wait_until_idle()
            yield api


@pytest.fixture
def hits(api):
    with Client(api.url, api.token(crm.MEMBER)) as client:
        yield lambda source, **fields: client.search("paper", sources=[source], **fields).hits
    api.database.execute("delete from groundwell.exposed_columns")


@pytest.mark.parametrize(
    ("source", "column"),
    [
        (TASKS, "staff.salary"),
        (TASKS, "staff_id.salary"),
        (MEMOS, "grade"),
        (MEMOS, "risk"),
        (MEMOS, "sites.city"),
        (MEMOS, "reply_to.body"),
    ],
)
def test_a_grant_alone_does_not_expose_a_private_schema(hits, source, column):
    for fields in ({"select": [column]}, {"where": {column: 1}}, {"where": {column: None}}):
        with pytest.raises(errors.InvalidRequestError, match="No searched table has"):
            hits(source, **fields)


@pytest.mark.parametrize(
    ("source", "real"),
    [
        (TASKS, "users.email"),  # Two foreign keys lead there.
        (TASKS, "owner.email"),
        (TASKS, "staff.salary"),
        (MEMOS, "grade"),
        (MEMOS, "site_id.city"),
    ],
)
def test_a_column_that_is_not_exposed_cannot_be_told_from_an_invented_one(api, source, real):
    user = api.database.as_user(crm.MEMBER)

    def answers(name):
        for options in (
            {"select": [name]},
            {"facets": [name]},
            {"order_by": [{"column": name}]},
            {"where": {name: None}},
            {"where": {name: None}, "sources": [TASKS, MEMOS]},
        ):
            with pytest.raises(psycopg.Error) as refusal:
                user.execute("select match_rows('', %s)", [Jsonb({"sources": [source]} | options)])
            error = refusal.value.diag
            assert "groundwell.expose_columns" in error.message_hint
            yield error.sqlstate, error.message_primary.replace(name, ""), error.message_hint
        yield user.value("select groundwell_tables('knowledge', null, '{}', %s)", [Jsonb([name])])

    assert [*answers(real)] == [*answers(f"{real}_invented")]


def test_a_watch_exposes_its_own_columns_and_an_error_lists_no_others(hits):
    assert hits(MEMOS, select=["body"], where={"id": 2})[0].row == {"body": "Paper costs"}
    with pytest.raises(errors.InvalidRequestError) as refusal:
        hits(MEMOS, select=["colour"])
    assert refusal.value.hint.startswith("private.memos has id, body. A column outside")


def test_the_owner_can_expose_columns_and_take_them_back(api, hits):
    api.database.execute("select groundwell.expose_columns('private.staff', '{id,name}')")
    (hit,) = hits(TASKS, select=["staff.name"], where={"staff.name": "Ada"})
    assert hit.row == {"staff.name": "Ada"}
    with pytest.raises(errors.InvalidRequestError, match="salary"):
        hits(TASKS, select=["staff.salary"])
    api.database.execute("select groundwell.expose_columns('private.staff', '{}')")
    with pytest.raises(errors.InvalidRequestError, match="No searched table has"):
        hits(TASKS, select=["staff.name"])
    with pytest.raises(psycopg.Error, match="no column 'nmae'"):
        api.database.execute("select groundwell.expose_columns('private.staff', '{nmae}')")


def test_a_schema_in_postgrests_configuration_is_exposed(api, hits):
    role = f"alter role authenticator in database {api.database.value('select current_database()')}"
    api.database.as_superuser().execute(f"{role} set pgrst.db_schemas = 'public, private'")
    try:
        assert hits(TASKS, select=["staff.salary"])[0].row == {"staff.salary": 91000}
    finally:
        api.database.as_superuser().execute(f"{role} reset pgrst.db_schemas")


@pytest.mark.parametrize(
    ("column", "stored", "expected"),
    [
        ("serial", "9007199254740991", 9007199254740991),
        ("serial", "-9007199254740993", "-9007199254740993"),
        ("serial", "1152921504606847000", "1152921504606847000"),
        ("amount", "19.90", 19.9),
        ("amount", "12345678901234567890.12", "12345678901234567890.12"),
        ("amount", "0.1234567890123456789", "0.1234567890123456789"),
        ("amount", "1e400", "1" + "0" * 400),
        ("ratio", "0.30000000000000004", 0.30000000000000004),
        ("ratio", "6.02e23", 6.02e23),
        ("serials", "{1,9007199254740993}", [1, "9007199254740993"]),
        (
            "details",
            r'{"a\\": [9007199254740993, true], "b": "\" 9007199254740993", "c": -1.5}',
            {"a\\": ["9007199254740993", True], "b": '" 9007199254740993', "c": -1.5},
        ),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_number_that_a_double_would_round_is_a_string(api, hits, column, stored, expected):
    api.database.execute(f"update tasks set {column} = %s", [stored])
    reply = httpx.post(
        f"{api.url}/functions/v1/assemble-context/search",
        headers={"Authorization": f"Bearer {api.token(crm.MEMBER)}"},
        json={"query": "paper", "sources": [TASKS], "select": [column]},
    )
    # JavaScript reads every number as a double.
    assert json.loads(reply.text, parse_int=float)["hits"][0]["row"] == {column: expected}
    if column != "details":
        assert len(hits(TASKS, where={column: expected})) == 1
