"""Runs one statement as a caller, in one transaction and one round trip."""

import json
from collections.abc import Mapping
from typing import Any

import psycopg
from psycopg import sql
from psycopg.types.string import TextLoader
from psycopg_pool import ConnectionPool, PoolTimeout

from groundwell.admin.database import Connection, pinned
from groundwell.local.gateway.errors import GatewayError, from_database
from groundwell.local.gateway.identity import Claims

_POOL_SIZE = 20
_POOL_WAIT_SECONDS = 10


class _RawLoader(TextLoader):
    def load(self, data: psycopg.abc.Buffer) -> bytes:
        return bytes(data)


def _pass_json_through(connection: Connection) -> None:
    connection.adapters.register_loader("json", _RawLoader)


class Transactions:
    def __init__(self, database_url: str) -> None:
        self._pool: ConnectionPool[Connection] = ConnectionPool(
            pinned(database_url),
            kwargs={"autocommit": True, "prepare_threshold": None},
            configure=_pass_json_through,
            min_size=1,
            max_size=_POOL_SIZE,
            timeout=_POOL_WAIT_SECONDS,
            open=True,
        )

    def run(
        self, claims: Claims, statement: sql.Composable, settings: Mapping[str, str] = {}
    ) -> tuple[Any, ...] | None:
        """Return the statement's first row, with `json` values as bytes."""
        local = {
            **settings,
            "search_path": "public, extensions",
            "role": claims["role"],
            "request.jwt.claims": json.dumps(claims),
        }
        setup = sql.SQL(", ").join(
            sql.SQL("set_config({}, {}, true)").format(*setting) for setting in local.items()
        )
        # Statements sent in one message share a transaction, which commits or fails as a whole.
        script = sql.SQL("select {}; {}").format(setup, statement)
        try:
            with self._pool.connection() as connection:
                cursor = connection.execute(script)
                cursor.nextset()
                return cursor.fetchone()
        except PoolTimeout as error:
            message = "Timed out acquiring connection from connection pool."
            raise GatewayError(504, "PGRST003", message) from error
        except psycopg.DataError as error:
            if error.sqlstate is None:
                raise GatewayError(400, "22021", "Text cannot hold a zero byte.") from error
            raise from_database(error, claims["role"]) from error
        except psycopg.Error as error:
            if error.sqlstate is None or error.sqlstate.startswith("57P"):
                # Check the whole pool, since a restart of the server kills every connection.
                self._pool.check()
            raise from_database(error, claims["role"]) from error

    def close(self) -> None:
        self._pool.close(timeout=1)
