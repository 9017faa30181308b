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


def test_the_owner_may_add_policies_and_triggers_to_storage_but_not_alter_it(database):
    database.execute(
        """create policy own on storage.objects using (owner = auth.uid());
           alter policy own on storage.objects using (path_tokens[1] = storage.filename(name));
           drop policy own on storage.objects;
           create trigger same before update on storage.objects
           for each row execute function suppress_redundant_updates_trigger();
           drop trigger same on storage.objects"""
    )
    for refused in (
        "create index on storage.objects (owner_id)",
        "alter table storage.objects enable row level security",
        "alter table storage.buckets add note text",
    ):
        with pytest.raises(psycopg.errors.InsufficientPrivilege, match="must be owner"):
            database.execute(refused)


@pytest.mark.parametrize(
    "as_released",
    [
        "alter table storage.objects add content bytea default 'bytes', drop version",
        """create table storage.object_contents (bucket_id text, name text, content bytea,
             foreign key (bucket_id, name) references storage.objects (bucket_id, name));
           insert into storage.object_contents values ('docs', 'a.txt', 'bytes')""",
    ],
)
def test_objects_of_earlier_releases_keep_their_bytes_and_can_have_versions(database, as_released):
    database.as_superuser().execute(
        f"""drop table storage.object_bytes;
            alter table storage.objects drop archived_at, drop is_delete_marker,
              add unique (bucket_id, name), owner to postgres;
            insert into storage.buckets (id, name) values ('docs', 'docs');
            insert into storage.objects (bucket_id, name) values ('docs', 'a.txt');
            {as_released}"""
    )
    database.cluster.install_platform(database.name)
    database.execute(
        "insert into storage.objects (bucket_id, name, archived_at) values ('docs', 'a.txt', now())"
    )
    kept = "select name, content from storage.objects join storage.object_bytes using (id)"
    assert database.rows(kept) == [{"name": "a.txt", "content": b"bytes"}]
