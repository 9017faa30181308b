"""`up --migrations`, on a fictional app that uses what real ones do."""

import json
import uuid
from contextlib import closing

import jwt
import pytest
from werkzeug import Response

from groundwell import connect as connect_client
from groundwell.admin.database import connect
from groundwell.admin.export import export
from groundwell.local.home import Home
from groundwell.local.stack import Stack
from groundwell.local.web import WebServer
from groundwell.settings import Settings
from tests.support.api import wait_for
from tests.support.commands import Shell, embedded_shell
from tests.support.database import Sql

TABLES = """\
-- Extensions; the stack has some already.
create extension vector with schema extensions;
create extension if not exists "pg_net";
create extension http with schema extensions;
create extension if not exists citext with schema extensions;
/* No such extension here. */
create extension postgis;
create table places (id int primary key, spot geography);

create type stage as enum ('new');
create table projects (
  id uuid primary key default uuid_generate_v4(), org_id int, title citext, body text, stage stage);
alter table projects enable row level security;
create policy members on projects using (org_id = (auth.jwt() ->> 'org_id')::int);
create function label(n int) returns text language sql
begin atomic select case when n > 0 then 'a;b' else 'c' end; end;
begin;
alter type stage add value 'won';
commit;
alter table projects alter stage set default 'won';
alter publication supabase_realtime add table projects;
create view people as select email, phone, last_sign_in_at, is_anonymous from auth.users;
revoke execute on all functions in schema public from authenticated
"""
WEBHOOKS = """
create function notify() returns trigger language plpgsql as $$
begin
  perform net.http_post('{url}', to_jsonb(new)), net.http_get('{url}'), http_get('{url}');
  return new;
end $$;
create trigger by_function after insert on projects for each row execute function notify();
create trigger by_dashboard after insert on projects for each row
  execute function supabase_functions.http_request('{url}', 'POST');
select groundwell.watch('projects', 'knowledge', 'org_id', 'body', 'title');
"""


@pytest.fixture(scope="module")
def received():
    return []


@pytest.fixture(scope="module")
def folder(tmp_path_factory, received):
    def record(environ, start_response):
        received.append(environ["REQUEST_METHOD"])
        return Response()(environ, start_response)

    folder = tmp_path_factory.mktemp("migrations")
    with closing(WebServer(record, threads=1)) as server:
        (folder / "1_tables.sql").write_text(TABLES)
        (folder / "2_webhooks.sql").write_text(WEBHOOKS.format(url=server.url))
        (folder / "scratch.sql").write_text("drop table projects")
        export(folder)
        yield folder


@pytest.fixture(scope="module")
def shell():
    with embedded_shell(embedding_model="none") as shell:
        yield shell


@pytest.fixture(scope="module")
def first_run(shell, folder):
    return shell.json(f"up --migrations {folder}")


@pytest.fixture
def owner(first_run):
    with connect(first_run["databaseUrl"]) as connection:
        yield Sql(connection)


def test_what_cannot_run_here_is_named_and_the_rest_replaces_the_sample_apps(first_run, owner):
    assert first_run["applied"] == ["1_tables.sql", "2_webhooks.sql"]
    places = [each["place"] for each in first_run["skipped"]]
    assert places == ["1_tables.sql:7", "1_tables.sql:8", "scratch.sql"]
    assert "postgis" in first_run["skipped"][0]["reason"]
    assert owner.value("select label(1)") == "a;b"
    assert owner.value("select to_regclass('contracts')") is None


def test_a_row_is_found_under_the_apps_claims_and_its_webhooks_send_nothing(shell, owner, received):
    owner.execute("insert into projects (org_id, title, body) values (7, 'Roof', 'Order slates.')")

    def hits(**claims):
        token = shell.run(f"token --user {uuid.uuid4()} --claims '{json.dumps(claims)}'").strip()
        assert claims.items() <= jwt.decode(token, options={"verify_signature": False}).items()
        with connect_client(token, settings=Settings(home=shell.settings["home"])) as client:
            return len(client.search("slates", contract_id="7", wait_ms=60_000).hits)

    assert (hits(org_id=7, user_id="u"), hits(org_id=8)) == (1, 0)
    refused = "select count(*) from net._http_response where error_msg like 'Not sent%'"
    assert wait_for(lambda: owner.value(refused)) == 1
    assert received == []


def test_a_mistake_undoes_its_file_and_only_new_files_run_again(shell, folder, owner):
    added = folder / "3_tags.sql"
    added.write_text("create table tags (id int);\n\ncreate tabel oops ();")
    assert shell.error(f"up --migrations {folder}")["message"].startswith("3_tags.sql:3 failed")
    assert owner.value("select to_regclass('tags')") is None
    added.write_text("create table tags (id int);")
    assert "Applied 1 new migration." in shell.run(f"up --migrations {folder}")


def test_a_home_with_the_sample_apps_is_left_alone(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(Home, "has_database", True)
    monkeypatch.setattr(Stack, "_start", None)
    assert "GROUNDWELL_HOME" in Shell(home=tmp_path).error(f"up --migrations {folder}")["hint"]


def test_bad_arguments_are_refused_before_anything_starts(tmp_path):
    shell = Shell(home=tmp_path / "home")
    assert "holds no migrations" in shell.error(f"up --migrations {tmp_path}")["message"]
    assert "JSON object" in shell.error(f"token --user {uuid.uuid4()} --claims a=1")["message"]
    assert not any(tmp_path.iterdir())
