"""What each release stored opens whole.

Each check is a function, so that a test can break the upgrade and see that check fail.
"""

from contextlib import contextmanager

import psycopg
import pytest

from tests.release.released import COMMITS
from tests.release.sample import OWNER, Functions, Sample, create_app, embedded_again
from tests.support.commands import Shell, embedded_shell
from tests.support.database import Sql
from tests.support.schema import schema_of

CRON_JOBS = "select jobname, schedule, command from cron.job order by jobname"
PATHS = {
    ("code", "keyword"): ["basket.py"],
    ("code", "vector"): ["basket.py", "parcel.ts"],
    ("documents", "keyword"): ["pricing.html"],
    ("documents", "vector"): ["kickoff.md", "pricing.html"],
    ("tickets", "keyword"): ["Credit", "Tills offline"],
    ("tickets", "vector"): ["Credit", "Tills offline"],
    ("recipe", 2): ["Credit", "Tills offline"],
}
LATER_PATHS = {"078b14b": {("chat", "keyword"): ["[5,1]", "[5,2]"], ("parts", "keyword"): ["1"]}}

last_release_only = pytest.mark.parametrize("release", COMMITS[-1:], indirect=True)


@pytest.fixture(scope="module")
def upgraded_template(databases, stored):
    with databases.copy_of(stored.database_name) as database:
        Shell(database_url=database.url).run("db migrate")
        database.close()
        yield database.name


@pytest.fixture
def upgraded(databases, upgraded_template, open_project, provider):
    provider.reset()
    with databases.copy_of(upgraded_template) as database, open_project(database) as project:
        yield project


@pytest.fixture(scope="module")
def fresh_schema(databases, provider, release):
    with databases.migrated() as database:
        for collection in ("code", "knowledge"):
            database.execute("select groundwell.set_model(%s, %s)", [collection, provider.spec])
        create_app(database, release)
        return schema_of(database), database.rows(CRON_JOBS)


def paths_of(answers):
    return {search: [path for path, *_ in rows] for search, rows in answers.items()}


def check_same_rows(stored, functions):
    assert stored.sample.answers(functions) == stored.answers, "The rows differ."


def check_nothing_is_embedded_again(database, functions, provider):
    database.execute("select groundwell.reconcile()")
    functions.index(database)
    assert embedded_again(provider.embedded) == [], "Text was embedded again."


def check_fresh_schema(database, fresh_schema):
    assert (schema_of(database), database.rows(CRON_JOBS)) == fresh_schema, "The schemas differ."


def check_no_write_is_lost(project):
    project.database.execute("""
        insert into tickets (id, account_id, subject, body) values (5, 1, 'Oven', 'A cold oven.');
        update tickets set body = 'The oven is repaired.' where id = 1;
        delete from tickets where id = 2;
    """)
    search = {"contractId": 1, "query": "outage", "mode": "keyword"}
    stale = project.current.read("search", search, project.current.owner_token)["hits"]
    assert stale == [], "Old text was returned."

    assert project.current.post("knowledge-ingest/", {}).status_code == 200
    found = project.current.read("search", search | {"query": "oven"})
    assert sorted(hit["sourceId"] for hit in found["hits"]) == ["1", "5"], "A write is missing."
    assert (found["freshness"]["pending"], found["freshness"]["unembedded"]) == (0, 0)


def test_an_upgrade_keeps_the_rows_and_vectors_and_gives_a_fresh_schema(
    upgraded, stored, provider, fresh_schema, release
):
    assert paths_of(stored.answers) == PATHS | LATER_PATHS.get(release.commit, {})
    check_same_rows(stored, upgraded.current)
    check_nothing_is_embedded_again(upgraded.database, upgraded.current, provider)
    check_same_rows(stored, upgraded.current)
    check_fresh_schema(upgraded.database, fresh_schema)
    check_no_write_is_lost(upgraded)


def test_an_apps_view_and_function_over_the_rpcs_survive(upgraded):
    owner = upgraded.database.as_user(OWNER)
    assert owner.column("select path from outages order by path") == ["Credit", "Tills offline"]
    assert owner.value("select indexed_tickets(1)") == 2


def test_an_embedded_home_opens_whole(release, provider, tmp_path):
    with embedded_shell(embedding_model=provider.spec, **provider.settings) as shell:
        token = release.json(shell, f"token --user {OWNER}")["token"]

        @contextmanager
        def opened(stack):
            functions = Functions(f"{stack['apiUrl']}/functions/v1", stack["serviceKey"], token)
            with psycopg.connect(stack["databaseUrl"], autocommit=True) as connection:
                yield Sql(connection), functions

        with opened(release.json(shell, "up")) as (database, functions):
            sample = Sample.store(release, shell, database, tmp_path)
            functions.index(database)
            answers = sample.answers(functions)
        assert paths_of(answers) == PATHS | LATER_PATHS.get(release.commit, {})

        provider.reset()
        with opened(shell.json("up")) as (database, functions):
            assert shell.json("db migrate")["applied"] == []
            assert sample.answers(functions) == answers
            check_nothing_is_embedded_again(database, functions, provider)


@last_release_only
def test_an_upgrade_that_loses_rows_fails(upgraded, stored):
    upgraded.database.execute("select groundwell.unwatch('public.compass_uploads')")
    with pytest.raises(AssertionError, match="The rows differ"):
        check_same_rows(stored, upgraded.current)


@last_release_only
def test_an_upgrade_that_embeds_again_fails(upgraded, provider):
    upgraded.api.set_model("openai:text-embedding-3-small@512", "code")
    with pytest.raises(AssertionError, match="embedded again"):
        check_nothing_is_embedded_again(upgraded.database, upgraded.current, provider)


@last_release_only
def test_an_upgrade_that_leaves_something_behind_fails(upgraded, fresh_schema):
    upgraded.database.execute("create table groundwell.left_behind ()")
    with pytest.raises(AssertionError, match="The schemas differ"):
        check_fresh_schema(upgraded.database, fresh_schema)


@last_release_only
def test_an_upgrade_that_loses_writes_fails(upgraded):
    upgraded.database.execute("alter table tickets disable trigger user")
    with pytest.raises(AssertionError, match=r"Old text|A write is missing"):
        check_no_write_is_lost(upgraded)
