"""HNSW indexes for very large scopes: one for each scope and model, over its binary vectors."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import psycopg
from psycopg import sql

from groundwell.admin.database import Connection
from groundwell.errors import (
    ConfigurationError,
    ConflictError,
    GroundwellError,
    InvalidRequestError,
    NotFoundError,
)

# Walking the graph takes about as long as scanning 300,000 to 500,000 chunks.
SUGGESTED_CHUNKS = 500_000

# During a switch both models get one, so that search is as fast after the flip as before.
_WANTED = """
select groundwell.hnsw_name(s.id, m.id), s.id, m.id, m.dimensions
from groundwell.scopes s
join groundwell.collections c on c.name = s.collection
join groundwell.models m on m.id in (c.model_id, c.next_model_id)
where s.collection = %s and s.scope_key = %s
"""
# Only a large scope has binary vectors, and the index covers nothing else.
_BINARY_VECTOR = """
select from groundwell.scopes s join groundwell.signs b on b.scope_id = s.id
where s.collection = %s and s.scope_key = %s limit 1
"""
_PRESENT = """
select groundwell.hnsw_name(s.id, m.id), i.indisvalid
from groundwell.scopes s, groundwell.models m, pg_index i
where s.collection = %s and s.scope_key = %s
  and i.indexrelid = to_regclass('groundwell.' || groundwell.hnsw_name(s.id, m.id))
"""
# Binary vectors make a graph a tenth the size of one over the full vectors.
_CREATE = """
create index concurrently {name} on groundwell.signs
using hnsw ((bits::bit({dimensions})) bit_hamming_ops) with (m = 32, ef_construction = 100)
where scope_id = {scope_id} and model_id = {model_id}
"""
# A graph that outgrows its memory builds many times slower. shared_buffers stands for what the
# server can spare.
_ALLOW_MEMORY = """
select set_config('maintenance_work_mem', greatest(
  pg_size_bytes(current_setting('maintenance_work_mem')),
  least(pg_size_bytes(current_setting('shared_buffers')), chunk_count * (1800 + %s::bigint / 8))
) / 1024 || 'kB', false)
from groundwell.scopes where id = %s
"""
_LOCK = "hashtext('groundwell'), hashtext('hnsw')"
_TRANSACTION_POOLER_PORT = 6543


class Changes(NamedTuple):
    built: list[str]
    dropped: list[str]


def build(database: Connection, collection: str, scope: str) -> Changes:
    """Build what is missing, and drop what a retired model or an interrupted build left.
    Searches and workers go on meanwhile."""
    with _alone(database):
        wanted = {name: rest for name, *rest in database.execute(_WANTED, [collection, scope])}
        if not wanted:
            raise NotFoundError(
                f"{scope!r} has no vectors to index.", "Index it with an embedding model first."
            )
        if not database.execute(_BINARY_VECTOR, [collection, scope]).rowcount:
            raise InvalidRequestError(
                f"{scope!r} has too few vectors for search to use an HNSW index.",
                f"One is worth building from {SUGGESTED_CHUNKS:,} embedded chunks; "
                "`groundwell status` says when.",
            )
        present: dict[str, bool] = dict(database.execute(_PRESENT, [collection, scope]).fetchall())
        kept = [name for name, is_valid in present.items() if is_valid and name in wanted]
        dropped = [_drop(database, name) for name in present if name not in kept]
        return Changes([_create(database, n, *wanted[n]) for n in wanted if n not in kept], dropped)


def drop(database: Connection, collection: str, scope: str) -> Changes:
    with _alone(database):
        present = database.execute(_PRESENT, [collection, scope]).fetchall()
        return Changes([], [_drop(database, name) for name, _ in present])


def _create(database: Connection, name: str, scope_id: int, model_id: int, dimensions: int) -> str:
    database.execute(_ALLOW_MEMORY, [dimensions, scope_id])
    database.execute(
        sql.SQL(_CREATE).format(
            name=sql.Identifier(name), scope_id=scope_id, model_id=model_id, dimensions=dimensions
        )
    )
    return name


def _drop(database: Connection, name: str) -> str:
    index = sql.Identifier("groundwell", name)
    database.execute(sql.SQL("drop index concurrently {}").format(index))
    return name


@contextmanager
def _alone(database: Connection) -> Iterator[None]:
    """A build in progress looks just like an interrupted one, so only one may run."""
    if database.info.port == _TRANSACTION_POOLER_PORT:
        # The lock and the settings would stay behind, on a connection that the app shares.
        raise ConfigurationError(
            "An HNSW index cannot be changed through the transaction pooler.",
            f"In GROUNDWELL_DATABASE_URL, change port {_TRANSACTION_POOLER_PORT} to 5432.",
        )
    if not database.execute(f"select where pg_try_advisory_lock({_LOCK})").rowcount:
        raise ConflictError("Another HNSW index is being built.", "Try again when it is done.")
    try:
        database.execute("set statement_timeout = 0; set search_path = public, extensions")
        yield
    except psycopg.Error as error:
        raise GroundwellError(
            f"The HNSW index could not be changed: {error.diag.message_primary or error}.",
            "Connect as `postgres`, directly or through pooler port 5432, and run this again.",
        ) from error
    finally:
        if not database.closed:
            database.execute(f"select pg_advisory_unlock({_LOCK})")
