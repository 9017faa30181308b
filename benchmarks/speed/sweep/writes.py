"""The writes that the sweep times. Each lasts until a search would see it."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from uuid import UUID, uuid4

from benchmarks.speed import projects
from benchmarks.speed.lab import Lab
from benchmarks.speed.sweep import data
from benchmarks.speed.sweep.interfaces import Call
from benchmarks.speed.tickets import TEAM
from groundwell.admin.database import Connection
from groundwell.api.base import Collection

_BATCH = 100
# By collection: the watched table, its copy with a tsvector and GIN, and the columns of both.
_TABLES: dict[Collection, tuple[str, str, str, str]] = {
    "knowledge": ("tickets", "full_text", "team", "body"),
    "code": ("project_files", "full_text_files", "project_id", "content"),
}


class _Writer:
    """Writes batches of rows. Each delete undoes one insert, so the table ends as it began."""

    def __init__(self, owner: Connection, collection: Collection, watched: bool) -> None:
        ours, theirs, self._scope_column, self._text_column = _TABLES[collection]
        self._owner, self._collection, self._watched = owner, collection, watched
        self._table = ours if watched else theirs
        self._batches: deque[list[UUID]] = deque()

    def insert(self, scope: str, texts: list[str]) -> None:
        self._batches.append([uuid4() for _ in texts])
        column, value = (", path", ", id || '.py'") if self._collection == "code" else ("", "")
        self._write(
            f"""insert into {self._table} (id, {self._scope_column}, {self._text_column}{column})
            select id, %s, text{value} from unnest(%s::uuid[], %s::text[]) given (id, text)""",
            [scope, self._batches[-1], texts],
        )

    def update(self) -> None:
        self._batches.rotate()
        self._write(
            f"""update {self._table} set {self._text_column} = {self._text_column} || ' # Reviewed.'
            where id = any(%s)""",
            [self._batches[0]],
        )

    def delete(self) -> None:
        self._write(f"delete from {self._table} where id = any(%s)", [self._batches.pop()])

    def _write(self, statement: str, parameters: list[object]) -> None:
        self._owner.execute(statement.encode(), parameters)
        if self._watched:
            projects.index_queued(self._owner, self._collection)


def writes(lab: Lab, owner: Connection, project: str) -> Iterator[tuple[str, dict[str, Call]]]:
    """The writes, in the order in which to time them. Run each the same number of times."""
    rows = list(data.prose(lab).rows(_BATCH))
    subjects: dict[str, tuple[Collection, str, list[str]]] = {
        "a row": ("knowledge", TEAM, rows[:1]),
        f"{_BATCH} rows": ("knowledge", TEAM, rows),
        "a file": ("code", project, [data.source_files(lab)[data.FILE]]),
    }
    for subject, (collection, scope, texts) in subjects.items():
        both = {name: _Writer(owner, collection, name == "indexed") for name in ("gin", "indexed")}
        yield f"insert {subject}", {n: partial(w.insert, scope, texts) for n, w in both.items()}
        yield f"update {subject}", {name: writer.update for name, writer in both.items()}
        yield f"delete {subject}", {name: writer.delete for name, writer in both.items()}
