"""The databases that the search measures share. Each is built once and then kept."""

import json
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from psycopg import sql

from benchmarks.speed import projects
from benchmarks.speed.corpus import Corpus
from benchmarks.speed.space import Space, embed
from groundwell.admin.database import Connection, connect
from groundwell.admin.migrate import migrate
from groundwell.local.binaries import ensure_postgres
from groundwell.local.keys import Keys
from groundwell.local.ports import free_port
from groundwell.local.postgres import AUTHENTICATOR, OWNER, SUPERUSER, Cluster

CHUNKS = 50_000
SMALL_CHUNKS = 1_000

_REAL_VECTORS = 2_000
# The buffers hold what every contender reads, so that none evicts another's pages.
_CONFIGURATION = {
    "shared_buffers": "3GB",
    "fsync": "off",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "max_wal_size": "4GB",
}
_PREWARM = """
create extension if not exists pg_prewarm with schema extensions;
select extensions.pg_prewarm(oid) from pg_class
where relkind in ('r', 'i', 't') and relpersistence = 'p'"""


class Lab:
    def __init__(self, cache: Path, cluster: Cluster, keys: Keys, connections: ExitStack) -> None:
        self.cache = cache
        self.cluster = cluster
        self.keys = keys
        self._connections = connections
        self._loaded: set[str] = set()

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus.download(self.cache)

    @cached_property
    def space(self) -> Space:
        with connect(self.cluster.url(OWNER, self.keywords())) as connection:
            project = projects.project_named(connection, "main")
            texts = projects.sample_texts(connection, project, _REAL_VECTORS)
        return Space(embed(texts, self.cache))

    def keywords(self) -> str:
        return self.database("keywords", None, lambda c: self._index(c, "main", CHUNKS))

    def main(self) -> str:
        """One project of 50,000 chunks."""

        def fill(connection: Connection) -> None:
            project = projects.project_named(connection, "main")
            projects.store_vectors(connection, project, self.space.copies)

        return self.database("main", self.keywords, fill)

    def alone(self) -> str:
        """One project of 1,000 chunks."""
        return self.database("alone", None, self._add_small)

    def crowded(self) -> str:
        """A project of 1,000 chunks beside two projects of 50,000."""

        def fill(connection: Connection) -> None:
            self._add_copy(connection, "other", 1)
            # Indexing this one also posts the copy's chunks.
            self._add_small(connection)

        return self.database("crowded", self.main, fill)

    def large(self) -> str:
        """The main project and one of 500,000 chunks, which is for vector search alone."""
        return self.database("large", self.main, lambda c: self._add_copy(c, "large", 10))

    def database(
        self, name: str, template: Callable[[], str] | None, fill: Callable[[Connection], object]
    ) -> str:
        """Builds a database once, under a draft name so that an interrupted build is not used."""
        with connect(self.cluster.url(SUPERUSER)) as admin:
            if not admin.execute("select from pg_database where datname = %s", [name]).rowcount:
                source, draft = template() if template else "template0", f"{name}_draft"
                print(f"Building database {name} (first run only)", file=sys.stderr)
                admin.execute(f"drop database if exists {draft} with (force)")
                admin.execute(
                    f"create database {draft} template {source} owner {OWNER} strategy file_copy"
                )
                self._prepare(draft)
                with connect(self.cluster.url(OWNER, draft)) as connection:
                    fill(connection)
                    connection.execute("vacuum analyze")
                admin.execute(f"alter database {draft} rename to {name}")
        self._prepare(name)
        return name

    @contextmanager
    def scratch_database(self, template: Callable[[], str] | None = None) -> Iterator[Connection]:
        """The owner's connection to a new or copied database, which the next call replaces."""
        with connect(self.cluster.url(SUPERUSER)) as admin:
            admin.execute("drop database if exists scratch with (force)")
        database = self.database("scratch", template, lambda _: 0)
        with connect(self.cluster.url(OWNER, database)) as owner:
            yield owner

    def as_owner(self, database: str) -> Connection:
        self._load_into_memory(database)
        return self._connections.enter_context(connect(self.cluster.url(OWNER, database)))

    def as_user(self, database: str) -> Connection:
        """A connection set up as PostgREST would for a request from the projects' owner."""
        self._load_into_memory(database)
        connection = connect(self.cluster.url(AUTHENTICATOR, database))
        connection.execute(
            sql.SQL(
                """set role authenticated; set search_path = public, extensions;
                set request.jwt.claims = {}"""
            ).format(json.dumps({"role": "authenticated", "sub": projects.USER}))
        )
        return self._connections.enter_context(connection)

    def _prepare(self, database: str) -> None:
        """Migrates the database, so that one kept from an earlier run has the current routines."""
        self.cluster.install_platform(database)
        migrate(self.cluster.url(OWNER, database), ["code"])

    def _load_into_memory(self, database: str) -> None:
        """Reads every contender's tables into shared buffers, as on a server that has been up."""
        if database not in self._loaded:
            self._loaded.add(database)
            with connect(self.cluster.url(SUPERUSER, database)) as admin:
                admin.execute(_PREWARM)

    def _index(self, connection: Connection, name: str, chunks: int) -> str:
        connection.execute("select groundwell.set_model('code', %s)", [projects.MODEL])
        return projects.index_project(connection, name, self.corpus.files, chunks)

    def _add_small(self, connection: Connection) -> None:
        project = self._index(connection, "small", SMALL_CHUNKS)
        projects.store_vectors(connection, project, self.space.copies)

    def _add_copy(self, connection: Connection, name: str, times: int) -> None:
        source = projects.project_named(connection, "main")
        project = projects.copy_project(connection, source, name, times)
        projects.store_vectors(connection, project, self.space.copies)


@contextmanager
def open_lab(cache: Path) -> Iterator[Lab]:
    secret = cache / "secret"
    if not secret.exists():
        secret.touch(mode=0o600)
        secret.write_text(secrets.token_hex())
    keys = Keys(secret.read_text())
    cluster = Cluster(ensure_postgres(), cache / "search", keys, free_port(), cache / "search.log")
    try:
        cluster.start(_CONFIGURATION)
        cluster.install_platform()
        with ExitStack() as connections:
            yield Lab(cache, cluster, keys, connections)
    finally:
        cluster.stop()
