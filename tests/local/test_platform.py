"""The cluster and sql/local behave as a Supabase project does."""

import uuid

import psycopg
import pytest

from groundwell.admin.database import connect
from groundwell.errors import UnavailableError


def test_the_owner_bypasses_policies_but_is_no_superuser(database):
    assert database.rows(
        "select rolsuper, rolbypassrls from pg_roles where rolname = current_user"
    ) == [{"rolsuper": False, "rolbypassrls": True}]


def test_the_server_has_no_socket_and_listens_on_loopback_only(database):
    admin = database.as_superuser()
    assert admin.value("show unix_socket_directories") == ""
    assert admin.value("show listen_addresses") == "127.0.0.1"
    assert admin.value("show server_encoding") == "UTF8"


def test_a_wrong_password_is_refused(database):
    with pytest.raises(UnavailableError, match="password authentication failed"):
        connect(f"postgresql://postgres:wrong@127.0.0.1:{database.cluster.port}/postgres")


def test_auth_functions_read_the_callers_claims(database):
    user = uuid.uuid4()
    query = "select auth.uid(), auth.role()"
    assert database.as_user(user).rows(query) == [{"uid": user, "role": "authenticated"}]
    assert database.as_anon().rows(query) == [{"uid": None, "role": "anon"}]


def test_new_tables_get_no_grants(blank_database):
    blank_database.execute("create table public.notes (id int)")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        blank_database.as_service().execute("select from public.notes")


def test_pg_net_refuses_another_content_type_and_shows_its_queue_to_all(blank_database):
    with pytest.raises(psycopg.errors.RaiseException, match="application/json"):
        blank_database.execute(
            """select net.http_post('http://127.0.0.1/', headers => '{"content-type": "a/b"}')"""
        )
    blank_database.execute("""select net.http_post('http://127.0.0.1/', '{"a":1}')""")
    assert blank_database.as_anon().value("select body from net.http_request_queue") == b'{"a": 1}'


def test_a_named_cron_job_replaces_its_namesake(blank_database):
    blank_database.execute("select cron.schedule('job', '10 seconds', 'select 1')")
    blank_database.execute("select cron.schedule('job', '*/5 * * * *', 'select 2')")
    assert blank_database.column("select command from cron.job") == ["select 2"]
    with pytest.raises(psycopg.errors.InvalidParameterValue):
        blank_database.execute("select cron.schedule('job', '60 seconds', 'select 1')")


def test_vault_reveals_secrets_to_the_owner_and_not_to_users(blank_database):
    secret_id = blank_database.value("select vault.create_secret('old', 'name')")
    blank_database.execute("select vault.update_secret(%s, 'new')", [secret_id])
    query = "select decrypted_secret from vault.decrypted_secrets where name = 'name'"
    assert blank_database.value(query) == "new"
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        blank_database.as_user(uuid.uuid4()).execute(query)
