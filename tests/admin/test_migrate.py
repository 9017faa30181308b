"""The migrator's promises, on two small releases."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from groundwell.admin.database import pinned
from groundwell.admin.export import export
from groundwell.admin.migrate import migrate
from groundwell.errors import ConflictError, ForbiddenError, GroundwellError, InvalidRequestError
from tests.support.schema import schema_of, write_release

OLD = {
    "migrations/0001_notes.sql": "create table groundwell.notes (id int, body text);",
    "routines/reading.sql": """
create or replace function groundwell.size(p_body text) returns int language sql return 1;
create or replace function groundwell.retired() returns int language sql return 1;
create or replace view public.note_view as select id, body from groundwell.notes;
create or replace function public.find(p_id int) returns text language sql
return (select body from public.note_view where id = p_id);
grant select on public.note_view to anon;
""",
    "apps/shop/10_shop.sql": """
create or replace function public.first_note() returns text language sql return find(1);
""",
    "apps/shop/sample.sql": "select 1 / 0;",
}
NEW = {
    **OLD,
    "migrations/0002_stars.sql": "alter table groundwell.notes add column stars int default 3;",
    "routines/reading.sql": """
create or replace function groundwell.size(p_body text) returns bigint language sql return 1;
create or replace view public.note_view as select stars, body, id from groundwell.notes;
create or replace function public.find(p_id bigint, p_all bool default true) returns text
language sql return (select body from public.note_view where id = p_id);
grant select on public.note_view to authenticated;
""",
}
# Routines whose signatures change, so that `create or replace` leaves the old function behind.
RESIGNED = {
    **OLD,
    "routines/reading.sql": OLD["routines/reading.sql"]
    .replace("size(p_body text)", "size(p_body bytea)")
    .replace("groundwell.retired", "groundwell.renamed"),
}


@pytest.fixture
def old(tmp_path):
    return write_release(tmp_path / "old", OLD)


@pytest.fixture
def new(tmp_path):
    return write_release(tmp_path / "new", NEW)


@pytest.fixture
def installed(blank_database, old):
    migrate(blank_database.url, ["shop"], root=old)
    blank_database.execute("insert into groundwell.notes values (1, 'kept')")
    return blank_database


def test_concurrent_installs_apply_each_script_once(blank_database, old):
    with ThreadPoolExecutor(3) as pool:
        outcomes = pool.map(lambda _: migrate(blank_database.url, root=old).applied, range(3))
    assert sorted(outcomes) == [[], [], ["migrations/0001_notes.sql", "routines/reading.sql"]]


@pytest.mark.parametrize("files", [NEW, RESIGNED], ids=["reshaped", "resigned"])
def test_an_upgraded_database_equals_a_fresh_one(installed, databases, tmp_path, files):
    release = write_release(tmp_path / "next", files)
    migrate(installed.url, root=release)
    with databases.blank() as fresh:
        migrate(fresh.url, ["shop"], root=release)
        assert schema_of(installed) == schema_of(fresh)
    assert installed.value("select first_note()") == "kept"
    assert migrate(installed.url, root=release).applied == []


def test_a_new_body_is_replaced_in_place_and_apps_are_left_alone(installed, old):
    before = installed.value("select 'public.find'::regproc::oid")
    routine = old / "routines/reading.sql"
    routine.write_text(routine.read_text().replace("select body", "select upper(body)"))
    assert migrate(installed.url, root=old).applied == ["routines/reading.sql"]
    assert installed.value("select 'public.find'::regproc::oid") == before
    assert installed.value("select first_note()") == "KEPT"


def test_an_upgrade_never_drops_a_users_view(installed, new):
    installed.execute("create view my_report as select id from note_view")
    with pytest.raises(ConflictError, match="view my_report depends on view note_view"):
        migrate(installed.url, root=new)
    assert installed.column("select id from my_report") == [1]


def test_a_dry_run_lists_the_scripts_and_changes_nothing(installed, new):
    before = schema_of(installed)
    planned = migrate(installed.url, dry_run=True, root=new)
    assert schema_of(installed) == before
    assert planned.applied[0] == "migrations/0002_stars.sql"
    assert planned == migrate(installed.url, root=new)


def test_an_edited_migration_is_refused(installed, old):
    (old / "migrations/0001_notes.sql").write_text("select 1;")
    with pytest.raises(ConflictError, match=r"0001_notes\.sql was edited"):
        migrate(installed.url, root=old)


def test_a_newer_database_is_refused(installed, old, new):
    migrate(installed.url, root=new)
    with pytest.raises(ConflictError, match=r"newer.*0002_stars"):
        migrate(installed.url, root=old)
    installed.execute("update groundwell.applied_scripts set release = '99.0.0'")
    with pytest.raises(ConflictError, match=r"newer.*99\.0\.0"):
        migrate(installed.url, root=new)


def test_a_failing_script_is_named_and_undoes_everything(blank_database, old):
    write_release(old, {"routines/unsound.sql": "select 1;\nselect nonsense;"})
    with pytest.raises(GroundwellError, match=r"routines/unsound\.sql, line 2"):
        migrate(blank_database.url, root=old)
    assert blank_database.value("select to_regnamespace('groundwell')") is None


def test_an_unknown_app_or_a_weak_role_is_explained(blank_database, old):
    with pytest.raises(InvalidRequestError, match="Choose from: shop"):
        migrate(blank_database.url, ["../routines"], root=old)
    with pytest.raises(ForbiddenError, match="Connect as `postgres`"):
        migrate(blank_database.cluster.url("authenticator", blank_database.name), root=old)


@pytest.mark.parametrize(
    "url",
    [
        *("", "secret", "https://user:secret@example.com", "postgres:///a"),
        *("postgres://user:top@secret@127.0.0.1/a", "postgres://user:secret/1@127.0.0.1/a"),
    ],
)
def test_a_bad_url_is_refused_without_repeating_it(url):
    with pytest.raises(GroundwellError, match="URL is not valid") as refusal:
        pinned(url)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("drop schema net cascade", "extension pg_net could not be created"),
        ("create schema far; alter extension vector set schema far", "vector is in schema far"),
        ("update pg_extension set extversion = '0.7.4' where extname = 'vector'", "0.8 or later"),
        ("drop schema auth cascade", "Supabase project"),
    ],
)
def test_an_unfit_database_is_refused_with_the_reason(blank_database, old, damage, message):
    blank_database.as_superuser().execute(damage)
    with pytest.raises(ConflictError, match=message):
        migrate(blank_database.url, root=old)


def test_exports_add_up_to_what_migrate_does(installed, databases, old, new, tmp_path):
    folder = write_release(tmp_path / "supabase", {"29990101000000_theirs.sql": ""})
    files = [export(folder, ["shop"], root=old), export(folder, root=new)]
    (folder / "29990101000009_watch_notes_with_groundwell.sql").write_text("select 1;")
    assert export(folder, root=new) is None
    assert [file.name for file in files] == [f"2999010100000{n}_groundwell.sql" for n in (1, 2)]

    migrate(installed.url, root=new)
    with databases.blank() as pushed:
        for file in files:
            pushed.execute(file.read_bytes())
        assert schema_of(pushed) == schema_of(installed)
        assert migrate(pushed.url, root=new).applied == []


def test_an_export_waits_for_a_lock_no_longer_than_migrate_does(databases, tmp_path):
    record = "create table groundwell.seen as select current_setting('lock_timeout')"
    release = write_release(tmp_path / "release", {"migrations/0001_seen.sql": record})
    with databases.blank() as migrated, databases.blank() as pushed:
        migrate(migrated.url, root=release)
        pushed.execute(export(tmp_path / "supabase", root=release).read_bytes())
        assert [each.value("table groundwell.seen") for each in (migrated, pushed)] == ["5s"] * 2
