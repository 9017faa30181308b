"""Fills a database with projects to search."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, LiteralString

from pgvector import HalfVector
from psycopg import sql
from psycopg.types.json import Jsonb

from benchmarks.speed.space import DIMENSIONS, Matrix
from groundwell.admin.database import Connection
from groundwell.api.base import Collection
from groundwell.engine.indexing.content import RowChunker
from groundwell.engine.indexing.documents import DocumentIndexer
from groundwell.engine.indexing.progress import Counts, Deadline
from groundwell.engine.store.document_queue import DocumentQueue
from groundwell.engine.store.rpc import Rpc
from groundwell.settings import Settings

USER = "00000000-0000-4000-8000-000000000001"
MODEL = f"openai:benchmark@{DIMENSIONS}"

_COPY = """
create temporary table copied on commit drop as
select d.id as old_id, nextval(pg_get_serial_sequence('groundwell.documents', 'id')) as id,
  gen_random_uuid() as file_id, n
from generate_series(1, {times}) n, groundwell.documents d
where d.scope_id = {source} order by n, d.id;

insert into project_files (id, project_id, path)
select c.file_id, {project}, c.n || '/' || d.title
from copied c join groundwell.documents d on d.id = c.old_id order by c.id;
delete from groundwell.changes;

insert into groundwell.documents overriding system value
select (jsonb_populate_record(d, jsonb_build_object(
  'id', c.id, 'source_key', c.file_id, 'scope_id', {scope}, 'title', c.n || '/' || d.title,
  'row_version', pg_current_xact_id()::xid::text::bigint))).*
from copied c join groundwell.documents d on d.id = c.old_id order by c.id;

insert into groundwell.document_terms
select c.id, t.title, t.symbols, t.body
from copied c join groundwell.document_terms t on t.document_id = c.old_id order by c.id;

insert into groundwell.chunks
select c.id, ordinal, {scope}, start_offset, end_offset, windows_before, windows_after,
  md5(text_hash::text || c.n)::uuid, terms, row_number() over (order by c.id, ordinal)
from copied c join groundwell.chunks on document_id = c.old_id order by c.id, ordinal;

insert into groundwell.chunk_texts
select c.id, ordinal, start_line, end_line, page, seconds, speaker, heading, context, content
from copied c join groundwell.chunk_texts on document_id = c.old_id order by c.id, ordinal;

update groundwell.scopes set last_number = chunk_count where id = {scope};
"""


class DirectRpc(Rpc):
    """RPCs, without a gateway in between."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.replica = None
        self._json_arguments = connection.execute(
            """select proname, name from pg_proc, unnest(proargnames, proargtypes) a (name, type)
            where pronamespace = 'public'::regnamespace and type = 'jsonb'::regtype"""
        ).fetchall()

    def call(self, function: str, **arguments: Any) -> Any:
        return self._select("select {}({})", function, arguments)

    def as_text(self, function: str, **arguments: Any) -> Any:
        """The result, or its first row, which Python then need not parse."""
        return self._select("select {}({})::text", function, arguments)

    def _select(self, query: LiteralString, function: str, arguments: dict[str, Any]) -> Any:
        named = (
            sql.SQL("{} => {}").format(sql.Identifier(name), sql.Placeholder(name))
            for name in arguments
        )
        return value_of(
            self._connection,
            sql.SQL(query).format(sql.Identifier(function), sql.SQL(", ").join(named)),
            {name: self._typed(function, name, value) for name, value in arguments.items()},
        )

    def _typed(self, function: str, name: str, value: Any) -> Any:
        is_json = value is not None and (function, name) in self._json_arguments
        return Jsonb(value) if is_json else value


def value_of(connection: Connection, query: str | sql.Composed, parameters: Any = None) -> Any:
    return connection.execute(query, parameters).fetchall()[0][0]


def project_named(connection: Connection, name: str) -> str:
    return str(value_of(connection, "select id from projects where name = %s", [name]))


def scope_of(connection: Connection, project: str) -> int:
    query = "select id from groundwell.scopes where scope_key = %s"
    return int(value_of(connection, query, [project]))


def index_queued(connection: Connection, collection: Collection) -> int:
    """Does a worker's part for every queued row. Returns the number of chunks."""
    rpc, counts = DirectRpc(connection), Counts()
    queue = DocumentQueue(rpc, collection)
    indexer = DocumentIndexer(queue, RowChunker(rpc, collection, Settings()), counts)
    while indexer.step(Deadline(3600)).worked or queue.optimize_index():
        pass
    return counts.chunks


def index_project(
    connection: Connection, name: str, files: Sequence[tuple[str, str]], chunks: int
) -> str:
    """Index files with the product's own worker, until the project has this many chunks."""
    project, done, stored = add_project(connection, name), 0, 0
    while stored < chunks:
        batch = files[done : done + 1 + (chunks - stored) // 50]
        if not batch:
            raise ValueError(f"The corpus has only {stored} chunks.")
        done += len(batch)
        stored += index_files(connection, project, batch)
    return project


def index_files(connection: Connection, project: str, files: Sequence[tuple[str, str]]) -> int:
    """Inserts and indexes the files. Returns the number of chunks."""
    connection.cursor().executemany(
        "insert into project_files (project_id, path, content) values (%s, %s, %s)",
        [(project, *file) for file in files],
    )
    return index_queued(connection, "code")


def copy_project(connection: Connection, source: str, name: str, times: int) -> str:
    """A project that holds another's index rows several times over, each copy with texts of its
    own to embed. It has no entities and no posting lists, which vector search does not read."""
    project, source_scope = add_project(connection, name), scope_of(connection, source)
    scope = value_of(
        connection,
        """insert into groundwell.scopes (collection, scope_key, chunk_count, document_count)
        select collection, %s, chunk_count * %s, document_count * %s
        from groundwell.scopes where id = %s returning id""",
        [project, times, times, source_scope],
    )
    with connection.transaction():
        connection.execute(
            sql.SQL(_COPY).format(project=project, scope=scope, source=source_scope, times=times)
        )
    return project


def sample_texts(connection: Connection, project: str, count: int) -> list[str]:
    """Evenly spaced chunks, as they would be embedded."""
    texts = connection.execute(
        """select groundwell.embedded_text(context, content)
        from groundwell.chunks join groundwell.chunk_texts using (document_id, ordinal)
        where scope_id = %s and text_hash is not null order by document_id, ordinal""",
        [scope_of(connection, project)],
    ).fetchall()
    return [texts[n * len(texts) // count][0] for n in range(count)]


def text_hashes(connection: Connection, project: str) -> list[bytes]:
    """The project's text hashes, in the order in which they get the vectors of `Space.copies`."""
    rows = connection.execute(
        """select uuid_send(text_hash) from groundwell.chunks
        where scope_id = %s and text_hash is not null
        group by text_hash order by min((document_id << 20) + ordinal)""",
        [scope_of(connection, project)],
    )
    return [text_hash for (text_hash,) in rows]


def store_vectors(
    connection: Connection, project: str, copies: Callable[[int], Iterator[Matrix]]
) -> None:
    """Writes the rows that the workers' RPC would, but by binary COPY."""
    hashes, scope = text_hashes(connection, project), scope_of(connection, project)
    unused = iter(hashes)
    for batch in copies(len(hashes)):
        with connection.transaction():
            connection.execute(
                """create temporary table given (text_hash uuid, embedding extensions.halfvec)
                on commit drop"""
            )
            with connection.cursor().copy("copy given from stdin (format binary)") as copy:
                for vector in batch:
                    copy.write_row((next(unused), HalfVector(vector).to_binary()))
            connection.execute(
                """insert into groundwell.vectors (text_hash, scope_id, model_id, embedding)
                select text_hash, %s, model_id, embedding
                from given, groundwell.collections where model_id is not null""",
                [scope],
            )
            connection.execute(
                """select groundwell.quantise_vectors(
                  %s, model_id, array(select text_hash from given))
                from groundwell.collections where model_id is not null""",
                [scope],
            )
    connection.execute("truncate groundwell.embedding_jobs")


def add_project(connection: Connection, name: str) -> str:
    query = "insert into projects (name, owner_id) values (%s, %s) returning id"
    return str(value_of(connection, query, [name, USER]))
