import pytest

from reference_docs.schema import SCHEMA_DUMP, schema_dump


@pytest.fixture(scope="module")
def database(databases):
    with databases.migrated() as database:
        yield database


def test_the_schema_dump_is_not_stale(database):
    committed = SCHEMA_DUMP.read_text(encoding="utf-8")
    assert committed == schema_dump(database.connection), "Run scripts/references"


@pytest.mark.parametrize(
    "change",
    [
        "alter table projects add column stars int",
        "alter table projects alter column name drop not null",
        "alter table projects add check (name <> 'x')",
        "alter table projects disable row level security",
        "create index on projects (name)",
        "create policy everyone on projects using (true)",
        "grant truncate on projects to anon",
        "alter function match_hybrid security definer",
        "revoke execute on function match_hybrid from anon",
    ],
)
def test_a_change_makes_it_stale(database, change):
    before = schema_dump(database.connection)
    with database.connection.transaction(force_rollback=True):
        database.execute(change)
        assert schema_dump(database.connection) != before
