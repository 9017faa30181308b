"""The real SQL, from adoption through export and restore to removal."""

import json
from pathlib import Path

import pytest

from groundwell.admin.migrate import migrate
from groundwell.admin.uninstall import uninstall
from groundwell.cli import main
from groundwell.errors import ConflictError
from tests.support.api import Api
from tests.support.providers import FakeGemini
from tests.support.schema import run_client, schema_of

ORIGINALS = Path(__file__).with_name("originals.sql").read_text()
NOTES = """
create table notes (id bigint primary key, client int, body text);
create index on notes (client);
grant select on notes to service_role;
insert into notes values (1, 7, 'The retainer renews in March.');
"""
WATCH = "select groundwell.watch('notes', 'knowledge', 'client', 'body')"


def found(api, query):
    api.wait_until_idle()
    reply = api.post("assemble-context/search", {"contractId": "7", "query": query}).json()
    assert reply["freshness"]["fresh"]
    return [hit["sourceId"] for hit in reply["hits"]]


def test_the_originals_database_is_refused_then_adopted_with_its_rows_and_calls(blank_database):
    database = blank_database
    database.execute(ORIGINALS)
    with pytest.raises(ConflictError, match=r"table public\.code_embeddings.*match_code.*--adopt"):
        migrate(database.url)

    notes = migrate(database.url, adopt=True).notes
    assert any("on_project_file_change" in note for note in notes)
    assert database.value("select count(*) from groundwell_adopted.code_embeddings") == 1
    database.execute("update project_files set content = content || ' # edited'")
    assert database.value("select count(*) from net.http_request_queue") == 0

    with FakeGemini() as gemini, Api(database, **gemini.settings) as api:
        api.set_model(gemini.spec, "code")
        api.resume_functions()
        api.wait_until_idle()
        (row,) = database.rows("select project_id, embedding::text from code_embeddings")
        original_call = {
            "query_embedding": json.loads(row["embedding"]),
            "match_threshold": 0.75,
            "match_count": 5,
            "p_project_id": row["project_id"],
        }
        (match,) = api.rpc("match_code_chunks", original_call).json()
    assert match["chunk_content"] == "def add_to_cart(item): pass # edited"

    uninstall(database.url)
    assert database.column("select chunk_content from code_embeddings") == ["an old chunk"]


def test_it_works_with_pgvector_in_public(blank_database):
    blank_database.as_superuser().execute("alter extension vector set schema public")
    blank_database.execute(NOTES)
    migrate(blank_database.url)
    with Api(blank_database) as api:
        blank_database.execute(WATCH)
        assert found(api, "retainer") == ["1"]


def test_default_grants_of_older_projects_change_nothing(blank_database, database):
    defaults = [
        f"alter default privileges in schema public {{}} all on {kind} {{}} "
        "anon, authenticated, service_role"
        for kind in ("tables", "functions", "sequences")
    ]
    blank_database.execute(";".join(each.format("grant", "to") for each in defaults))
    migrate(blank_database.url, ["code", "agency"])
    blank_database.execute(";".join(each.format("revoke", "from") for each in defaults))
    assert sorted(schema_of(blank_database)) == sorted(schema_of(database))


def test_rebuilding_every_routine_keeps_the_schema_the_index_and_the_watches(api):
    database = api.database
    database.execute(NOTES + WATCH)
    assert found(api, "retainer") == ["1"]
    database.execute(
        """create view their_hits as
             select source_id from match_hybrid('knowledge', '7', 'retainer');
           create view their_version as select groundwell.schema_version()"""
    )
    expected = schema_of(database)
    # Recreate a view and a function with other columns and arguments, as an earlier release might
    # have.
    database.execute("""
        drop view code_embeddings;
        create view code_embeddings as select 1 as embedding, 2 as id;
        comment on view code_embeddings is 'Groundwell';
        create function index_status(p_scope text) returns int language sql return 1;
        comment on function index_status(text) is 'Groundwell';
        update groundwell.applied_scripts set checksum = 'old' where name like 'routines/%';
    """)
    migrate(database.url)
    assert schema_of(database) == expected
    database.execute("insert into notes values (2, 7, 'Another retainer.')")
    assert sorted(found(api, "retainer")) == ["1", "2"]
    assert sorted(database.column("table their_hits")) == ["1", "2"]


def test_a_dump_and_restore_keeps_watches_working(api, databases):
    # The dropped column makes the restored table number its columns differently.
    api.database.execute(
        NOTES.replace("(id bigint", "(gone int, id bigint").replace("(1,", "(0, 1,")
    )
    api.database.execute(f"alter table notes drop column gone; {WATCH}")
    api.wait_until_idle()
    dump = run_client(api.database, "pg_dump", role="supabase_admin")

    with databases.copy_of("template0") as restored:
        run_client(restored, "psql", "-v", "ON_ERROR_STOP=1", role="supabase_admin", input=dump)
        assert migrate(restored.url).applied == []
        with Api(restored) as restored_api:
            restored_api.database.execute("select groundwell.sweep()")
            assert found(restored_api, "retainer") == ["1"]
            restored.execute("update notes set body = 'The budget doubles.'")
            restored_api.resume_functions()
            assert (found(restored_api, "retainer"), found(restored_api, "budget")) == ([], ["1"])


def test_uninstalling_leaves_the_database_as_it_was(blank_database):
    database = blank_database
    database.execute(NOTES + "select cron.schedule('theirs', '* * * * *', 'select 1');")
    # Create the extension before the first dump, since uninstalling leaves extensions in place.
    database.execute("create extension fuzzystrmatch schema extensions")
    before = schema_of(database)
    migrate(database.url)
    database.execute(f"select groundwell.set_signing_secret('secret'); {WATCH}")

    database.execute("create view their_report as select id from compass_knowledge")
    with pytest.raises(ConflictError, match="their_report"):
        uninstall(database.url)
    database.execute("drop view their_report")

    uninstall(database.url)
    assert schema_of(database) == before
    assert database.column("select jobname from cron.job") == ["theirs"]
    assert database.value("select count(*) from vault.secrets") == 0
    assert database.value("select count(*) from notes") == 1


def test_the_apps_tables_outlive_an_uninstall_and_a_new_install(database):
    expected = schema_of(database)
    database.execute("insert into contracts (name) values ('Fictional client')")
    uninstall(database.url)
    assert database.as_user("00000000-0000-0000-0000-000000000001").rows("table contracts") == []
    migrate(database.url, ["code", "agency"])
    assert database.value("select count(*) from contracts") == 1
    assert schema_of(database) == expected


def test_the_commands_export_migrate_and_uninstall(blank_database, database, tmp_path, capsys):
    def run(*arguments):
        main(["db", *arguments, "--json"])
        return json.loads(capsys.readouterr().out)

    (file,) = run("export", str(tmp_path), "--app", "code", "--app", "agency")["files"]
    run_client(blank_database, "psql", "-v", "ON_ERROR_STOP=1", "--single-transaction", "-f", file)
    assert schema_of(blank_database) == schema_of(database)

    target = ("--database-url", blank_database.url)
    assert run("migrate", *target) == {"applied": [], "notes": [], "dryRun": False}
    assert "--yes" in run("uninstall", *target)["error"]["hint"]
    assert run("uninstall", *target, "--dry-run")["dryRun"]
    assert not run("uninstall", *target, "--yes")["dryRun"]
    assert run("uninstall", *target, "--yes")["error"]["code"] == "not_found"


def test_indexing_goes_on_under_a_publication_of_all_tables(api):
    without_replica_identity = """
        select oid::regclass::text from pg_class c
        where relnamespace::regnamespace::text ~ '^(public|groundwell)' and relkind = 'r'
          and relreplident <> 'f'
          and not exists (select from pg_index where indrelid = c.oid and indisprimary)
    """
    assert api.database.column(without_replica_identity) == []
    api.database.as_superuser().execute("create publication everything for all tables")
    api.database.execute(NOTES + WATCH)
    assert found(api, "retainer") == ["1"]
