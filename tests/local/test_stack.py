"""The real, detached stack. Starting one costs seconds, so these tests share a home."""

import json
import os
import pwd
import shutil
import stat
import subprocess
import sys
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from groundwell.admin.database import connect
from groundwell.errors import ConfigurationError
from groundwell.local.functions import direct_client
from groundwell.local.home import Home
from groundwell.local.stack import Stack
from groundwell.settings import Settings
from tests.support.api import wait_for

CLOSED_PORT = "http://127.0.0.1:1"
STRAY = {
    "GEMINI_API_KEY": "stray",
    "OPENAI_BASE_URL": CLOSED_PORT,
    "HTTP_PROXY": CLOSED_PORT,
    "ALL_PROXY": CLOSED_PORT,
    "PGHOSTADDR": "127.0.0.2",
    "PGSSLMODE": "require",
    "PGOPTIONS": "-c default_transaction_read_only=on",
}


def stack_in(home, **settings):
    return Stack(Settings(home=home.path, embedding_model="none", **settings))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("stack") / "a home, ünusually named")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in STRAY.items():
            patch.setenv(name, value)
        yield home
        stack_in(home).down(erase=True)


def supervisor(home):
    return psutil.Process(home.lock("supervisor").holder())


def process_named(home, name):
    if name == "backend":
        with connect(stack_in(home).info().database_url) as connection:
            query = "select min(pid) from pg_stat_activity where usename = 'authenticator'"
            return psutil.Process(connection.execute(query).fetchone()[0])
    if name == "postgres":
        return next(child for child in supervisor(home).children() if child.name() == name)
    return psutil.Process(home.lock(name).holder())


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def post(info, function, body, token=None):
    return direct_client().post(
        f"{info.api_url}/functions/v1/{function}",
        json=body,
        headers={"Authorization": f"Bearer {token or info.service_key}"},
        timeout=60,
    )


def write_file(info, owner=None):
    with connect(info.database_url) as connection:
        added = connection.execute(
            """with project as (insert into projects (name, owner_id) values ('p', %s) returning id)
               insert into project_files (project_id, path, content)
               select id, 'a.py', 'def renew_retainer(): pass' from project
               returning project_id::text, id::text""",
            [owner],
        )
        return added.fetchone()


def finds_file(info, project, token=None):
    query = {"projectId": project, "query": "retainer", "waitMs": 30_000}
    hits = post(info, "assemble-context/search", query, token).json()["hits"]
    return [hit["path"] for hit in hits] == ["a.py"]


def test_concurrent_starts_share_one_stack(home):
    assert stack_in(home).info() is None
    with ThreadPoolExecutor(3) as pool:
        started = list(pool.map(lambda _: (stack_in(home).up(), supervisor(home)), range(3)))
    assert started == [(stack_in(home).info(), supervisor(home))] * 3


def test_a_write_becomes_searchable_for_its_owner_alone(home):
    stack, owner = stack_in(home), uuid.uuid4()
    info = stack.up()
    project, file = write_file(info, owner)
    assert finds_file(info, project, stack.token(owner))
    assert not finds_file(info, project, stack.token(uuid.uuid4()))
    # The indexers run apart, yet answer under the one API URL.
    body = {"projectId": project, "fileId": file}
    assert post(info, "code-indexer", body).json()["status"] == "success"
    assert post(info, "code-indexer", body, info.anon_key).status_code in (401, 403)
    assert post(info, "code-indexer/odd%0A%3F", body).status_code == 404


def test_the_stack_is_private_and_sees_no_stray_variable(home):
    stack_in(home).up()
    assert stat.S_IMODE(home.folder.stat().st_mode) == 0o700
    assert stat.S_IMODE(home.cluster_folder.stat().st_mode) == 0o700
    for name in ("supervisor", "api", "indexers"):
        assert not STRAY.keys() & process_named(home, name).environ().keys()
    assert "GROUNDWELL_SERVICE_KEY" not in process_named(home, "api").environ()
    listening = [
        each.laddr.ip
        for name in ("api", "indexers")
        for each in process_named(home, name).net_connections()
        if each.status == psutil.CONN_LISTEN
    ]
    assert listening == ["127.0.0.1"] * 3


@pytest.mark.parametrize("name", ["api", "postgres", "backend"])
def test_the_supervisor_replaces_a_killed_process(home, name):
    stack = stack_in(home)
    info, watcher = stack.up(), supervisor(home)
    project, _ = write_file(info)
    old_indexers = process_named(home, "indexers")
    process_named(home, name).kill()
    wait_for(lambda: is_gone(old_indexers) and stack.info(), timeout=90)
    assert (stack.info(), supervisor(home)) == (info, watcher)
    assert finds_file(info, project)


def test_up_recovers_from_a_killed_supervisor_on_the_same_ports(home):
    stack = stack_in(home)
    info, watcher = stack.up(), supervisor(home)
    project, _ = write_file(info)
    orphans = watcher.children(recursive=True)
    watcher.kill()
    wait_for(lambda: stack.info() is None)
    assert stack.up() == info
    assert all(map(is_gone, orphans))
    assert finds_file(info, project)


def test_a_new_setting_restarts_once_and_lasts_until_down(home):
    stack_in(home).up()
    first = supervisor(home)
    info = stack_in(home, max_limit=7).up()
    second = supervisor(home)
    stack_in(home).up()
    assert first != second == supervisor(home)
    query = {"projectId": str(uuid.uuid4()), "query": "x", "limit": 8}
    assert "MAX_LIMIT" in post(info, "assemble-context/search", query).text

    processes = [second, *second.children(recursive=True)]
    stack_in(home).down()
    wait_for(lambda: all(map(is_gone, processes)), timeout=2)
    assert stack_in(home).info() is None
    assert home.choices().settings == {}
    assert home.has_database


def test_a_bad_model_or_home_is_refused_before_anything_starts(tmp_path):
    with pytest.raises(ConfigurationError, match="does not name an embedding model"):
        Stack(Settings(home=tmp_path / "home", embedding_model="best")).up()
    assert not (tmp_path / "home").exists()
    (tmp_path / "file").touch()
    with pytest.raises(ConfigurationError, match="GROUNDWELL_HOME"):
        Stack(Settings(home=tmp_path / "file")).up()


def _within_anyones_reach(library, folder):
    """The library itself or, if a folder above it is private, a copy in `folder`."""
    if all(parent.stat().st_mode & 0o001 for parent in library.parents):
        return str(library)
    copy = Path(tempfile.mkdtemp(dir=folder))
    copy.chmod(0o755)
    link = os.link if library.stat().st_dev == copy.stat().st_dev else shutil.copy2
    shutil.copytree(library, copy / library.name, copy_function=link)
    if library.name == "functions":
        shutil.copytree(library.parent / "sql", copy / "sql")
    return str(copy / library.name)


@pytest.fixture
def as_ordinary_user():
    """Runs the command with a second home, as this user or, under root, as `nobody`."""
    folder = Path(tempfile.mkdtemp(prefix="groundwell-test-"))
    environment = {
        **os.environ,
        "GROUNDWELL_HOME": str(folder),
        "GROUNDWELL_EMBEDDING_MODEL": "none",
    }
    python, account = sys.executable, {}
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        # Root's own interpreter may lie in root's home; its PostgreSQL serves anyone.
        python = "/usr/bin/python{}.{}".format(*sys.version_info)
        libraries = [path for path in sys.path if path.endswith(("site-packages", "functions"))]
        libraries = [_within_anyones_reach(Path(path), folder) for path in libraries]
        environment |= {
            "HOME": str(folder),
            "XDG_CACHE_HOME": "/var/cache",
            "PYTHONPATH": os.pathsep.join(libraries),
        }

    def run(*arguments):
        command = [python, "-P", "-m", "groundwell", *arguments, "--json"]
        return subprocess.run(command, env=environment, cwd="/", capture_output=True, **account)

    try:
        if not Path(python).exists() or run("down").returncode:
            pytest.skip("`nobody` cannot read this checkout or its Python")
        yield run
        run("down")
    finally:
        shutil.rmtree(folder)


def test_an_ordinary_users_home_runs_beside_another(home, as_ordinary_user):
    first = stack_in(home).up()
    started = as_ordinary_user("up")
    assert started.returncode == 0, started
    second = json.loads(started.stdout)
    query = {"projectId": str(uuid.uuid4()), "query": "x"}
    assert second["apiUrl"] != first.api_url
    assert post(first, "assemble-context/search", query, second["serviceKey"]).status_code == 401
    with connect(second["databaseUrl"]) as connection:
        assert connection.execute("select count(*) from projects").fetchone() == (0,)
