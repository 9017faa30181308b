"""A bucket's watch follows Storage: one current version for a path, and policies on operations."""

import httpx
import psycopg
import pytest

from groundwell.resources import resource_path
from tests.sql.test_table_shapes import found, settle, write
from tests.support.api import Api
from tests.support.memos import AUTHOR, STRANGER

ARCHIVE = "update storage.objects set archived_at = now() where archived_at is null"


@pytest.fixture
def api(database):
    with Api(database, cron=False) as api:
        api.put_object("files", "cv.txt", b"first lighthouse")
        database.execute("update storage.objects set owner = %s", [AUTHOR])
        yield api


def texts(api, user):
    return found(api.database.as_user(user), "storage.objects", "content")


def watch_own_files(api):
    write(
        api,
        """create policy own on storage.objects for select using (owner = auth.uid());
           select groundwell.watch_bucket('files')""",
    )
    assert texts(api, AUTHOR) == ["first lighthouse"]


def check_a_deleted_file_and_its_successor(api):
    write(
        api,
        f"""{ARCHIVE}; insert into storage.objects (bucket_id, name, owner, is_delete_marker)
            values ('files', 'cv.txt', '{AUTHOR}', true)""",
    )
    assert api.database.value("select count(*) from groundwell.documents") == 0
    api.database.execute(ARCHIVE)
    api.put_object("files", "cv.txt", b"second lighthouse")
    write(api, f"update storage.objects set owner = '{STRANGER}' where archived_at is null")
    assert (texts(api, AUTHOR), texts(api, STRANGER)) == ([], ["second lighthouse"])


def test_only_the_current_version_is_found_and_a_restored_one_is_read_again(api):
    watch_own_files(api)
    check_a_deleted_file_and_its_successor(api)
    write(
        api,
        f"{ARCHIVE}; update storage.objects set archived_at = null "
        f"where owner = '{AUTHOR}' and not is_delete_marker",
    )
    assert (texts(api, AUTHOR), texts(api, STRANGER)) == (["first lighthouse"], [])


def test_a_watch_from_before_versions_is_repaired(api):
    database = api.database
    watch_own_files(api)
    # Remove a versioning column, as in older Storage, and let the sweep adapt the watch to that.
    database.as_superuser().execute("alter table storage.objects rename archived_at to later")
    database.execute("select groundwell.repair_watches()")
    assert texts(api, AUTHOR) == ["first lighthouse"]
    database.as_superuser().execute("alter table storage.objects rename later to archived_at")
    # An earlier release could leave another version's text under this row.
    database.execute(
        """update storage.buckets set versioning_status = 'ENABLED';
           update storage.object_bytes set content = 'true lighthouse'"""
    )
    assert texts(api, AUTHOR) == []
    database.execute(resource_path("sql", "migrations", "0029_object_versions.sql").read_text())
    database.execute("select groundwell.repair_watches()")
    assert texts(api, AUTHOR) == []
    settle(api)
    assert texts(api, AUTHOR) == ["true lighthouse"]
    check_a_deleted_file_and_its_successor(api)


def test_a_file_is_found_exactly_when_it_may_be_downloaded(api):
    database = api.database
    watch_own_files(api)
    for policy, is_allowed in {
        "not storage.allow_only_operation('object.get_authenticated')": False,
        "storage.allow_only_operation('storage.object.list')": False,
        "storage.allow_any_operation('{object.list,object.get_authenticated}')": True,
    }.items():
        database.execute(f"alter policy own on storage.objects using ({policy})")
        download = httpx.get(
            f"{api.url}/storage/v1/object/files/cv.txt",
            headers={
                "Authorization": f"Bearer {api.token(AUTHOR)}",
                "apikey": api.settings.anon_key,
            },
            trust_env=False,
        )
        assert bool(texts(api, AUTHOR)) == download.is_success == is_allowed

    author = database.as_user(AUTHOR)
    with author.connection.transaction():
        assert found(author, "storage.objects")
        assert author.value("select count(*) from storage.objects") == 0


def test_match_keys_covers_every_watched_bucket(api):
    api.put_object("scans", "north/map.txt", b"second lighthouse")
    write(
        api,
        """create policy everyone on storage.objects for select using (true);
           select groundwell.watch_bucket('scans', scope_folder => 1);
           select groundwell.watch_bucket('files')""",
    )
    user = api.database.as_user(AUTHOR)
    keys = "select source_id from match_keys('storage.objects', %s, %s) order by 1"
    every = api.database.column("select id::text from storage.objects order by 1")
    assert len(every) == 2
    for query in ("lighthouse", ""):
        assert user.column(keys, [query, "{}"]) == every
        assert user.value("select match_rows(%s)", [query])["total"] == 2
    for caller, options in {user: '{"scopes": ["north"]}', api.database.as_service(): "{}"}.items():
        with pytest.raises(psycopg.Error, match="scope column") as refusal:
            caller.execute(keys, ["", options])
        assert refusal.value.sqlstate == "PT400"


def test_a_row_that_names_an_object_follows_it(api):
    database = api.database
    watch = "select groundwell.watch('uploads', 'knowledge', 'org', 'path', storage_bucket => %s)"

    def contents():
        return found(database, "uploads", "content", scope="a/b")

    for name in ("note", "other"):
        api.put_object("files", f"a/b/{name}.txt", f"{name} lighthouse".encode())
    database.execute(
        """create table uploads (id int primary key, org text, path text);
           insert into uploads values (1, 'a/b', 'a/b/note.txt'), (2, 'a/b', 'a/b/other.txt')"""
    )
    database.execute(watch, ["files"])
    settle(api)
    with database.connection.transaction(force_rollback=True):
        database.execute("update storage.objects set last_accessed_at = now()")
        assert contents() == ["note lighthouse", "other lighthouse"]
        database.execute("delete from storage.objects where name = 'a/b/note.txt'")
        assert contents() == ["other lighthouse"]

    api.put_object("files", "a/b/note.txt", b"new lighthouse")
    assert "note lighthouse" not in contents()
    settle(api)
    assert contents() == ["new lighthouse", "other lighthouse"]

    database.execute("alter table uploads rename path to moved")
    api.put_object("files", "a/b/note.txt", b"last lighthouse")
    write(api, "alter table uploads rename moved to path; select groundwell.reconcile()")
    assert contents() == ["last lighthouse", "other lighthouse"]

    database.execute(watch, [None])
    on_objects = "select count(*) from pg_trigger where tgname ~ '^groundwell_objects'"
    assert database.value(on_objects) == 0
