import os
import shutil

import pytest

from groundwell.cli.mirror import project
from groundwell.cli.mirror.project import ProjectMirror
from groundwell.cli.mirror.scope_tables import Scopes
from groundwell.cli.mirror.uploads import UploadMirror, find_documents
from groundwell.errors import ConflictError, InvalidRequestError, NotFoundError
from groundwell.settings import Settings
from tests.support.folders import commit, write_files

SETTINGS = Settings(max_code_bytes=1000)


@pytest.fixture
def scopes(database):
    return Scopes(database.connection, machine="")


@pytest.fixture
def mirror(scopes, tmp_path):
    return ProjectMirror(tmp_path, scopes.project_for(tmp_path).id, SETTINGS)


@pytest.fixture
def ingest(database, scopes):
    contract = scopes.find_or_create("knowledge", "Client")

    def run(*paths, source_type=None):
        documents = find_documents(paths, SETTINGS.home)
        return UploadMirror(contract.id, source_type, SETTINGS, "").sync(
            database.connection, documents
        )

    return run


def files(database):
    return dict(database.execute("select path, content from project_files").fetchall())


def uploads(database):
    return dict(database.execute("select path, content from compass_uploads").fetchall())


def transactions_spent(database, action):
    """A transaction is given an id only when it writes."""
    before = database.value("select txid_current()")
    action()
    return database.value("select txid_current()") - before - 1


def test_edits_renames_and_deletions_are_mirrored(database, mirror, tmp_path):
    write_files(tmp_path, {"edit.py": "1", "old.py": "2", "gone.py": "3", "binary.txt": "4"})
    assert mirror.sync(database.connection).added == 4

    write_files(tmp_path, {"edit.py": "5", "binary.txt": bytes(range(256))})
    (tmp_path / "old.py").rename(tmp_path / "new.py")
    (tmp_path / "gone.py").unlink()
    changes = mirror.sync(database.connection)

    assert files(database) == {"edit.py": "5", "new.py": "2"}
    assert (changes.added, changes.updated, changes.removed) == (1, 1, 3)


def test_an_unchanged_run_writes_nothing(database, scopes, mirror, ingest, tmp_path):
    write_files(tmp_path, {"a.py": "é\r\n", "b.py": "b".encode("utf-16"), "empty.py": ""})
    mirror.sync(database.connection)
    ingest(tmp_path)

    def run_again():
        ProjectMirror(tmp_path, scopes.project_for(tmp_path).id, SETTINGS).sync(database.connection)
        ingest(tmp_path)

    # Autovacuum may take an id meanwhile, but not on every try.
    assert min(transactions_spent(database, run_again) for _ in range(2)) == 0


def test_a_kept_mirror_rereads_only_what_changed_on_either_side(
    database, mirror, tmp_path, monkeypatch
):
    monkeypatch.setattr(project, "_CLOCK_TICK_NS", 0)
    write_files(tmp_path, {"a.py": "a", "b.py": "b", "c.py": "c", "blob": bytes(range(256))})
    mirror.sync(database.connection)
    stamp = (tmp_path / "a.py").stat()
    write_files(tmp_path, {"a.py": "z"})
    os.utime(tmp_path / "a.py", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    database.execute("update project_files set content = 'other' where path = 'b.py'")

    read = []
    changes = mirror.sync(database.connection, lambda done, total: read.append(total))

    assert read == [2]
    assert files(database) == {"a.py": "z", "b.py": "b", "c.py": "c"}
    assert list(changes.skipped) == ["blob"]


def test_each_file_is_decoded_on_its_own(database, mirror, tmp_path):
    text = "# Le café coûte 3 € par personne. Nous avons déjà payé la note à l’hôtel.\r\nx = 1\r\n"
    encodings = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
    write_files(tmp_path, {f"{name}.py": text.encode(name) for name in encodings})
    mirror.sync(database.connection)

    assert files(database) == {f"{name}.py": text for name in encodings}


def test_what_cannot_be_stored_is_skipped_with_its_reason(database, mirror, tmp_path):
    key = "-----BEGIN PRIVATE KEY-----\n" + "Ab0+" * 16
    write_files(tmp_path, {"big.py": "x" * 1001, "key.pem": key, "a.pdf": "%PDF", "ok.py": "x"})
    skipped = mirror.sync(database.connection).skipped

    assert list(files(database)) == ["ok.py"]
    assert "1,001, over the limit of 1,000 (GROUNDWELL_MAX_CODE_BYTES)" in skipped["big.py"]
    assert "private key" in skipped["key.pem"]
    assert "groundwell ingest" in skipped["a.pdf"]


def test_a_file_lost_during_a_run_is_skipped_and_earlier_batches_are_already_committed(
    database, mirror, tmp_path
):
    write_files(tmp_path, {f"{number:03}.py": "x" for number in range(150)})
    other, seen = database.connect(), []

    def on_progress(done, total):
        seen.append(other.execute("select count(*) from project_files").fetchone()[0])
        (tmp_path / "149.py").unlink(missing_ok=True)

    skipped = mirror.sync(database.connection, on_progress).skipped
    assert seen == [100, 149]
    assert skipped == {"149.py": "unreadable: no such file or directory"}


def test_a_folder_that_goes_missing_does_not_empty_its_project(database, mirror, tmp_path):
    write_files(tmp_path, {"a.py": "a"})
    mirror.sync(database.connection)
    shutil.rmtree(tmp_path)

    with pytest.raises(NotFoundError):
        mirror.sync(database.connection)
    assert files(database) == {"a.py": "a"}


def test_folders_of_one_name_keep_their_own_projects(database, scopes, tmp_path):
    first, second = scopes.project_for(tmp_path / "a/app"), scopes.project_for(tmp_path / "b/app")
    elsewhere = Scopes(database.connection, "laptop").project_for(tmp_path / "a/app")

    assert [first.name, second.name, elsewhere.name] == ["app", "app-2", "app-3"]
    assert scopes.project_for(tmp_path / "a/app") == first
    assert scopes.project_around(tmp_path / "b/app/src/deep") == second
    assert scopes.project_around(tmp_path) is None


def test_a_named_project_follows_its_folder_when_it_moves(scopes, tmp_path):
    named = scopes.project_for(tmp_path / "old", "shop")

    assert scopes.project_for(tmp_path / "new", named.id) == named
    assert scopes.project_for(tmp_path / "new") == named
    assert scopes.folder_of(named) == tmp_path / "new"


def test_files_that_an_app_wrote_to_a_shared_database_are_replaced_only_on_request(
    database, tmp_path
):
    laptop, desktop = (Scopes(database.connection, name) for name in ("laptop", "desktop"))
    theirs = laptop.find_or_create("code", "theirs")
    database.execute(
        "insert into project_files (project_id, path, content) values (%s, 'a', 'a')", [theirs.id]
    )

    with pytest.raises(ConflictError, match="overwrite or delete"):
        laptop.project_for(tmp_path, "theirs")
    assert laptop.folder_of(theirs) is None
    assert laptop.project_for(tmp_path, "theirs", replace=True) == theirs
    assert desktop.project_for(tmp_path, "theirs") == theirs


def test_a_name_that_two_projects_share_is_not_guessed(database, scopes):
    database.execute("insert into projects (name) values ('twin'), ('twin')")

    with pytest.raises(InvalidRequestError, match="2 projects are named 'twin'"):
        scopes.find("code", "twin")


def test_ingest_removes_only_what_has_left_a_folder_given_again(database, ingest, tmp_path):
    write_files(tmp_path, {"one/q1/a.md": "a", "one/b.md": "b", "two/c.md": "c", "d.md": b"\xff"})
    ingest(tmp_path / "one", tmp_path / "two", tmp_path / "d.md")
    (tmp_path / "one/b.md").unlink()
    write_files(tmp_path, {"one/q1/a.md": "new"})

    changes = ingest(tmp_path / "one")

    assert uploads(database) == {"q1/a.md": b"new", "c.md": b"c", "d.md": b"\xff"}
    assert (changes.added, changes.updated, changes.removed) == (0, 1, 1)


def test_ingest_lists_what_git_ignores_and_stores_it_when_named(database, ingest, tmp_path):
    write_files(tmp_path, {".gitignore": "*.csv\nold/", "a.md": "a", "b.csv": "b", "old/c.md": "c"})

    assert set(ingest(tmp_path).skipped) == {"b.csv", "old/"}
    assert set(ingest(tmp_path, tmp_path / "b.csv").skipped) == {"old/"}
    assert uploads(database)["b.csv"] == b"b"


def test_a_folder_that_a_rule_hides_whole_is_stored_and_not_called_skipped(ingest, tmp_path):
    commit(tmp_path, {".gitignore": "papers/*"})
    write_files(tmp_path, {"papers/a.md": "a", "papers/q1/b.md": "b"})

    changes = ingest(tmp_path / "papers")

    assert (changes.added, changes.skipped) == (2, {})


def test_a_document_keeps_its_type_until_another_is_given(database, ingest, tmp_path):
    write_files(tmp_path, {"call.txt": "a"})
    types = []
    for given in (None, "transcript", None):
        ingest(tmp_path, source_type=given)
        types.append(database.value("select source_type from compass_uploads"))

    assert types == ["upload", "transcript", "transcript"]


def test_two_documents_cannot_claim_one_path(database, ingest, tmp_path):
    write_files(tmp_path, {"q1/notes.md": "a", "q2/notes.md": "b"})

    with pytest.raises(InvalidRequestError, match=r"both be stored as notes\.md"):
        ingest(tmp_path / "q1/notes.md", tmp_path / "q2/notes.md")
    assert uploads(database) == {}
