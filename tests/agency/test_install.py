"""Installing the agency app: again, and beside tables that an app already has."""

import uuid

import pytest

from groundwell.admin.migrate import migrate
from groundwell.errors import GroundwellError
from groundwell.resources import resource_path
from tests.support.agency import load_sample

STATE = """
  select (select count(*) from compass_notes), (select count(*) from compass_metrics),
         (select count(*) from pg_policies), (select count(*) from pg_indexes),
         (select count(*) from groundwell.watches), list_recipes(),
         (select count(*) from compass_platform_specs)
"""


def test_applying_the_app_and_the_sample_again_changes_nothing(database):
    load_sample(database)
    database.execute("delete from compass_platform_specs where platform = 'meta'")
    before = database.execute(STATE).fetchone()
    with database.connection.transaction():
        for script in sorted(resource_path("sql", "apps", "agency").glob("*.sql")):
            database.execute(script.read_bytes())
    assert database.execute(STATE).fetchone() == before


def test_tables_that_the_app_already_had_keep_their_access_and_feed_the_recipes(blank_database):
    database, contract = blank_database, uuid.uuid4()
    database.execute(
        f"""create table contracts (id uuid primary key, client_name text);
            create table compass_deliverables (
              id bigint primary key, contract_id uuid, type text, content text,
              created_at timestamptz);
            create table compass_notes (note_id bigint primary key, body text);
            insert into contracts values ('{contract}', 'Own');
            insert into compass_deliverables values
              (1, '{contract}', 'roadmap', 'new', '2026-02-01'),
              (2, '{contract}', 'roadmap', 'old', '2026-01-01')"""
    )
    access = """select relacl::text, relrowsecurity,
                       (select count(*) from pg_policy where polrelid = c.oid)
                from pg_class as c
                where relname in ('contracts', 'compass_deliverables', 'compass_notes')
                order by relname"""
    before = database.rows(access)
    migrate(database.url, ["agency"])

    assert database.rows(access) == before
    watched = database.column("select source::text from groundwell.watches")
    assert "compass_deliverables" in watched
    assert "compass_notes" not in watched
    records = database.value("select run_recipe('roadmap', %s) -> 'records'", [str(contract)])
    assert records["contract"]["clientName"] == "Own"
    assert records["currentRoadmap"]["content"] == "new"


def test_contracts_of_another_shape_are_refused_with_the_way_forward(blank_database):
    blank_database.execute("create table contracts (id bigint primary key)")
    with pytest.raises(GroundwellError, match=r"(?s)uuid key named id.*your-own-tables"):
        migrate(blank_database.url, ["agency"])
