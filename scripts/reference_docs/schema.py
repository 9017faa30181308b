"""The installed schema as sorted lines, so that a review shows what a migration does."""

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from groundwell.admin.database import Connection, connect
from groundwell.admin.migrate import migrate
from groundwell.admin.scripts import available_apps
from groundwell.local.binaries import ensure_postgres
from groundwell.local.keys import Keys
from groundwell.local.ports import free_port
from groundwell.local.postgres import Cluster
from groundwell.resources import resource_path

SCHEMA_DUMP = resource_path("docs", "schema.txt")

_HEADER = """\
# A fresh install with both apps. The bodies of functions and views are in sql/.
# Generated: scripts/references
"""


def schema_dump(database: Connection) -> str:
    facts = database.execute(Path(__file__).with_suffix(".sql").read_bytes())
    lines = sorted(f"{name}: {' '.join(fact.split())}\n" for name, fact in facts)
    return _HEADER + "".join(lines)


@contextmanager
def fresh_database() -> Iterator[Connection]:
    with tempfile.TemporaryDirectory(prefix="groundwell-") as name:
        folder, keys = Path(name), Keys(secrets.token_hex())
        cluster = Cluster(ensure_postgres(), folder, keys, free_port(), folder / "log")
        try:
            cluster.start({"fsync": "off"})
            cluster.install_platform()
            migrate(cluster.url(), available_apps(resource_path("sql")))
            with connect(cluster.url()) as database:
                yield database
        finally:
            cluster.stop()
