"""A PostgreSQL cluster for one test process, and a fresh copy of a database for each test."""

import itertools
import json
import secrets
import shutil
import tempfile
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from psycopg.rows import dict_row

from groundwell.admin.database import connect
from groundwell.admin.migrate import migrate
from groundwell.admin.scripts import available_apps
from groundwell.local.binaries import ensure_postgres
from groundwell.local.keys import Keys
from groundwell.local.ports import free_port
from groundwell.local.postgres import OWNER, SUPERUSER, Cluster
from groundwell.resources import resource_path

_DISPOSABLE = {
    "fsync": "off",
    "synchronous_commit": "off",
    "full_page_writes": "off",
    "shared_buffers": "64MB",
    # Use one SCRAM iteration. Every new connection would otherwise hash its password 4,096 times.
    "scram_iterations": "1",
}


class Sql:
    """Runs statements on one autocommit connection. Parameters are psycopg's: `%s`, `%(name)s`."""

    def __init__(self, connection):
        self.connection = connection

    def execute(self, query, params=None):
        return self.connection.execute(query, params)

    def rows(self, query, params=None):
        """Every row, as a dict."""
        return self.connection.cursor(row_factory=dict_row).execute(query, params).fetchall()

    def column(self, query, params=None):
        """The first column of every row."""
        return [row[0] for row in self.execute(query, params)]

    def value(self, query, params=None):
        """The first column of the only row."""
        (only,) = self.column(query, params)
        return only

    def rows_read(self, table):
        """How many rows of a table have been read. Subtract two calls within one transaction."""
        return self.value(
            """select seq_tup_read + idx_tup_fetch from pg_stat_xact_user_tables
            where relid = %s::regclass""",
            [table],
        )


class Database(Sql):
    """Acts as the non-superuser owner. `database.as_user(id).rows(...)` acts as someone else."""

    def __init__(self, cluster, name):
        self.cluster = cluster
        self.name = name
        self.url = cluster.url(OWNER, name)
        self._connections = []
        self._identities = {}
        super().__init__(self.connect())

    def connect(self, role=OWNER):
        """One more autocommit connection, closed when the test ends."""
        self._connections.append(connect(self.cluster.url(role, self.name)))
        return self._connections[-1]

    def drop_stored_queries(self):
        """Remove the recipes' topics and the noise texts, so that only rows are embedded."""
        self.execute(
            """delete from groundwell.recipes;
            create or replace function groundwell.noise_texts() returns text[]
            language sql immutable as 'select array[]::text[]'"""
        )

    def as_anon(self):
        return self._as({"role": "anon"})

    def as_service(self):
        return self._as({"role": "service_role"})

    def as_user(self, user_id, **claims):
        return self._as({"role": "authenticated", "sub": str(user_id), **claims})

    def as_superuser(self):
        return Sql(self.connect(SUPERUSER))

    def close(self):
        for connection in self._connections:
            connection.close()

    def _as(self, claims):
        text = json.dumps(claims)
        if text not in self._identities:
            connection = self.connect("authenticator")
            connection.execute(
                """select set_config('role', %s, false),
                          set_config('request.jwt.claims', %s, false),
                          set_config('search_path', 'public, extensions', false),
                          set_config('statement_timeout', '0', false)""",
                [claims["role"], text],
            )
            self._identities[text] = Sql(connection)
        return self._identities[text]


class Databases:
    """Hands out copies of two templates: a new Supabase project, and one that is migrated."""

    def __init__(self, cluster):
        self.cluster = cluster
        self._numbers = itertools.count()
        self._admin = connect(cluster.url(SUPERUSER))
        self._admin.execute("create database blank")
        cluster.install_platform("blank")

    def blank(self):
        return self.copy_of("blank")

    def migrated(self):
        return self.copy_of(self._migrated_template)

    @cached_property
    def _migrated_template(self):
        self._admin.execute("drop database if exists migrated")
        self._create("migrated", "blank")
        migrate(self.cluster.url(OWNER, "migrated"), available_apps(resource_path("sql")))
        self._vacuum_catalogs("migrated")
        return "migrated"

    def _vacuum_catalogs(self, name):
        """Do once what every copy would do on first reading them: prune rows and set hint bits."""
        with connect(self.cluster.url(SUPERUSER, name)) as connection:
            catalogs = """select string_agg(oid::regclass::text, ', ') from pg_class
                where relnamespace = 'pg_catalog'::regnamespace and relkind = 'r'"""
            connection.execute(f"vacuum (freeze, analyze) {Sql(connection).value(catalogs)}")

    @contextmanager
    def copy_of(self, template):
        name = f"test_{next(self._numbers)}"
        self._create(name, template)
        database = Database(self.cluster, name)
        try:
            yield database
        finally:
            database.close()
            self._admin.execute(f"drop database {name} with (force)")

    def _create(self, name, template):
        self._admin.execute(
            f"create database {name} template {template} owner {OWNER} strategy file_copy"
        )


@contextmanager
def temporary_cluster():
    # Not pytest's tmp_path: under root the server runs as `nobody`, who cannot enter that.
    folder = Path(tempfile.mkdtemp(prefix="groundwell-test-"))
    keys = Keys(secrets.token_hex())
    cluster = Cluster(ensure_postgres(), folder, keys, free_port(), folder / "log")
    try:
        cluster.start(_DISPOSABLE)
        yield cluster
    finally:
        cluster.stop()
        shutil.rmtree(folder)
