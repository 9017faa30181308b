"""Migration through a real PgBouncer in transaction mode, like Supabase's port 6543."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from groundwell.admin.database import connect
from groundwell.admin.migrate import migrate
from groundwell.admin.uninstall import uninstall
from groundwell.local.ports import free_port, is_listening
from tests.support.api import wait_for

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")


@pytest.fixture
def pooled_url(blank_database):
    if not PGBOUNCER:
        pytest.skip("pgbouncer is not installed")
    cluster, port = blank_database.cluster, free_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "users").write_text(f'"postgres" "{cluster.keys.password("postgres")}"\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={cluster.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = {folder}/users\n"
            "pool_mode = transaction\ndefault_pool_size = 1\n"
        )
        account = {"user": "nobody"} if os.geteuid() == 0 else {}
        if account:
            shutil.chown(folder, "nobody")
        with subprocess.Popen([PGBOUNCER, "-q", folder / "pgbouncer.ini"], **account) as pooler:
            try:
                wait_for(lambda: is_listening(port))
                yield blank_database.url.replace(f":{cluster.port}/", f":{port}/")
            finally:
                pooler.kill()


def test_migration_works_and_leaves_nothing_on_the_shared_connection(pooled_url):
    state = """
        select pg_backend_pid(), current_setting('search_path'), current_setting('lock_timeout'),
          (select count(*) from pg_prepared_statements),
          (select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid())
    """
    with connect(pooled_url) as neighbour:
        before = neighbour.execute(state).fetchone()
        assert migrate(pooled_url, ["code"]).applied
        assert not migrate(pooled_url).applied
        uninstall(pooled_url)
        assert neighbour.execute(state).fetchone() == before
