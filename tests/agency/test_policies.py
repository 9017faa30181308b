"""Who can read and write each table of the agency app."""

import uuid

import pytest
from psycopg.errors import ForeignKeyViolation, InsufficientPrivilege

from tests.support.agency import add_contract, add_member, load_sample
from tests.support.sample import (
    SAMPLE_CAMPAIGN_ID,
    SAMPLE_CLIENT_USER_ID,
    SAMPLE_CONTRACT_ID,
    SAMPLE_TEAM_USER_ID,
)

OUTSIDER = uuid.UUID(int=1)

# The least that a row needs, beside its contract.
CONTENT = {
    "compass_notes": {"content": "x"},
    "compass_deliverables": {"type": "roadmap", "content": "x"},
    "compass_transcripts": {"content": "x"},
    "compass_research": {"content": "x"},
    "compass_feedback": {"content": "x"},
    "compass_post_mortems": {"content": "x"},
    "compass_uploads": {"path": "x.md", "content": b"x"},
}
TABLES = CONTENT | {
    "contract_members": {"user_id": uuid.UUID(int=2)},
    "compass_campaigns": {"name": "x"},
    "compass_personas": {"name": "x"},
    "compass_budgets": {"period_start": "2026-01-01", "period_end": "2026-01-31", "amount": 1},
    "compass_metrics": {},
    "compass_invoices": {},
    "compass_credit_memos": {},
    "compass_tasks": {},
}


@pytest.fixture(scope="module")
def agency(databases):
    """The sample, and another contract whose team the outsider is on."""
    with databases.migrated() as database:
        load_sample(database)
        database.other = add_contract(database, "Other")
        add_member(database, database.other, OUTSIDER, "team")
        yield database


def attempt(who, statement, params=None):
    """The number of rows that a statement would touch, or None if it is refused."""
    try:
        with who.connection.transaction(force_rollback=True):
            return who.execute(statement, params).rowcount
    except InsufficientPrivilege:
        return None


def insertion(table, **fields):
    row = {"contract_id": SAMPLE_CONTRACT_ID, **TABLES[table], **fields}
    marks = ", ".join(["%s"] * len(row))
    return f"insert into {table} ({', '.join(row)}) values ({marks})", list(row.values())


def everyone(agency):
    users = (SAMPLE_TEAM_USER_ID, SAMPLE_CLIENT_USER_ID, OUTSIDER)
    return [agency.as_service(), *map(agency.as_user, users), agency.as_anon()]


def test_every_table_of_the_app_is_tested_here(agency):
    tables = agency.column(
        "select tablename from pg_tables where schemaname = 'public' and tablename ~ '^co[mn]'"
    )
    assert set(tables) == {*TABLES, "contracts", "compass_platform_specs"}


@pytest.mark.parametrize("table", TABLES)
def test_members_read_the_team_writes_and_outsiders_get_nothing(agency, table):
    rows = f"{table} where contract_id = '{SAMPLE_CONTRACT_ID}'"
    total = agency.value(f"select count(*) from {rows}")
    shared = total - 2 * (table == "compass_notes")
    client_adds = 1 if table in ("compass_feedback", "compass_uploads") else None
    update = "update " + rows.replace(" where", " set contract_id = contract_id where")

    def outcomes(*statement):
        return [attempt(who, *statement) for who in everyone(agency)]

    assert shared > 0
    assert outcomes(f"select from {rows}") == [total, total, shared, 0, None]
    assert outcomes(*insertion(table)) == [1, 1, client_adds, None, None]
    assert outcomes(update) == [total, total, 0, 0, None]
    assert outcomes(f"delete from {rows}") == [total, total, 0, 0, None]
    assert outcomes(f"truncate {table} cascade") == [None] * 5


@pytest.mark.parametrize("table", CONTENT)
def test_a_client_neither_sees_nor_adds_team_only_content(agency, table):
    client = agency.as_user(SAMPLE_CLIENT_USER_ID)
    statement, params = insertion(table, team_only=True)
    assert attempt(client, statement, params) is None
    row = f"{table} where id = '{agency.value(statement + ' returning id', params)}'"
    try:
        seen = [attempt(who, f"select from {row}") for who in everyone(agency)]
        assert seen == [1, 1, 0, 0, None]
    finally:
        agency.execute(f"delete from {row}")


def test_only_the_team_uploads_what_can_stand_in_for_a_deliverable(agency):
    roadmap = insertion("compass_uploads", source_type="roadmap")
    assert [attempt(who, *roadmap) for who in everyone(agency)] == [1, 1, None, None, None]


def test_a_note_is_for_the_team_unless_it_is_shared(agency):
    with agency.connection.transaction(force_rollback=True):
        statement, params = insertion("compass_notes")
        assert agency.value(statement + " returning team_only", params) is True


def test_only_the_backend_opens_and_closes_contracts(agency):
    def outcomes(statement):
        return [attempt(who, statement) for who in everyone(agency)]

    sample = f"where id = '{SAMPLE_CONTRACT_ID}'"
    assert outcomes(f"select from contracts {sample}") == [1, 1, 1, 0, None]
    assert outcomes(f"update contracts set name = 'x' {sample}") == [1, 1, 0, 0, None]
    assert outcomes("insert into contracts (name) values ('x')") == [1, None, None, None, None]
    assert outcomes(f"delete from contracts {sample}") == [1, None, None, None, None]


def test_platform_specs_are_read_by_any_member_and_written_by_the_backend(agency):
    people = [*everyone(agency), agency.as_user(uuid.UUID(int=3))]
    read = [attempt(who, "select from compass_platform_specs") for who in people]
    assert read == [4, 4, 4, 4, None, 0]
    write = "delete from compass_platform_specs where true"
    assert [attempt(who, write) for who in people] == [4, *[None] * 5]


def test_a_row_cannot_be_moved_to_or_tied_to_another_contract(agency):
    move = "update compass_notes set contract_id = %s where true"
    assert attempt(agency.as_user(SAMPLE_TEAM_USER_ID), move, [agency.other]) is None
    tied = insertion("compass_metrics", contract_id=agency.other, campaign_id=SAMPLE_CAMPAIGN_ID)
    with pytest.raises(ForeignKeyViolation):
        attempt(agency.as_user(OUTSIDER), *tied)


def test_every_foreign_key_leads_an_index(agency):
    assert not agency.column(
        """select conname from pg_constraint as c
           where contype = 'f' and conrelid::regclass::text ~ '^co[mn]' and not exists (
             select from pg_index
             where indrelid = conrelid and (indkey::int2[])[0:cardinality(conkey) - 1] = conkey)"""
    )


def test_each_table_has_one_policy_a_command_and_each_function_a_fixed_search_path(agency):
    assert not agency.column(
        """select tablename from pg_policies where schemaname = 'public'
           group by tablename, cmd having count(*) > 1"""
    )
    functions = agency.rows(
        """select proname, prosecdef, proconfig, has_function_privilege('anon', oid, 'execute') anon
           from pg_proc where pronamespace = 'groundwell_agency'::regnamespace"""
    )
    assert [f["proname"] for f in functions if f["prosecdef"]] == ["my_contracts"]
    assert not [f["proname"] for f in functions if f["anon"] or not f["proconfig"]]
