"""`db export`, pushed to a loopback database by the Supabase CLI and judged by its advisors."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from groundwell.admin.export import export
from groundwell.admin.migrate import Outcome, migrate
from tests.support.schema import schema_of

NO_CALLS_HOME = {
    "DO_NOT_TRACK": "1",
    "SUPABASE_TELEMETRY_DISABLED": "1",
    "SUPABASE_NO_UPDATE_NOTIFIER": "1",
}
# No index of a new database has been used, and tables that are only appended to need no key.
ACCEPTED = {"unused_index", "no_primary_key"}
FAULTS = {
    "unindexed_foreign_keys": "create table unindexed (project uuid references projects)",
    "auth_rls_initplan": "create policy per_row on projects using (owner_id = auth.uid())",
    "multiple_permissive_policies": "create policy second on project_files using (true)",
    "rls_enabled_no_policy": "create table shut (); alter table shut enable row level security",
    "security_definer_view": "create view owners as select 1; grant select on owners to anon",
    "function_search_path_mutable": "create function groundwell.f() returns int return 1",
    "rls_disabled_in_public": "create table exposed (id int); grant select on exposed to anon",
    "extension_in_public": "create extension citext with schema public",
}


class Project:
    """A folder with the CLI installed in it, and the one database that the CLI is told about."""

    def __init__(self, folder, database):
        self.folder = folder
        self.database = database

    def run(self, *arguments):
        program = self.folder / "node_modules/.bin/supabase"
        target = f"--remote={self.database.url}?sslmode=disable"
        done = subprocess.run(
            [program, "db", *arguments, target, f"--workdir={self.folder}"],
            # With a home and an environment of its own, it finds no account and no linked project.
            env={"PATH": os.environ["PATH"], "HOME": str(self.folder), **NO_CALLS_HOME},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def advice(self):
        found = json.loads(self.run("advisors", "--level=info", "--output-format=json"))["results"]
        return {each["name"]: each["detail"] for each in found if each["name"] not in ACCEPTED}


@pytest.fixture(scope="module")
def project(databases, tmp_path_factory):
    if not shutil.which("npm"):
        pytest.skip("npm is not on PATH")
    folder = tmp_path_factory.mktemp("supabase")
    shutil.copytree(Path(__file__).with_name("supabase_cli"), folder, dirs_exist_ok=True)
    options = ["--prefer-offline", "--ignore-scripts", "--no-audit", "--no-update-notifier"]
    subprocess.run(["npm", "ci", *options], cwd=folder, check=True)
    export(folder / "supabase/migrations", ["code", "agency"])
    with databases.blank() as database:
        project = Project(folder, database)
        project.run("push", "--yes")
        yield project


def test_a_pushed_export_equals_a_migrated_database(project, database):
    pushed = schema_of(project.database, "--exclude-schema=supabase_migrations")
    assert pushed == schema_of(database)
    assert migrate(project.database.url) == Outcome()


def test_the_advisors_find_nothing_until_faults_are_added(project):
    assert project.advice() == {}
    project.database.execute(";".join(FAULTS.values()))
    assert set(FAULTS) - set(project.advice()) == set()
