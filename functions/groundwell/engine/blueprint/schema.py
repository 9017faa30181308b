"""The present SQL schema, found by replaying each folder of migrations in order."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from groundwell.engine.blueprint.paths import below, folder_of, name_of
from groundwell.engine.store.project_map import File, Module, SchemaChange
from groundwell.text.languages import language_of

_MIGRATIONS = re.compile(
    r"(?:.*/)?(?:[^/]*migrat(?:e|ions?)|drizzle)"
    # Treat a subfolder such as `postgres/` or `mysql/` as a separate sequence of migrations.
    r"(?:/(?:postgres(?:ql)?|pg|mysql|mariadb|sqlite3?|mssql|sqlserver|oracle|h2|clickhouse))?(?=/)",
    re.IGNORECASE,
)
_SNAPSHOT = re.compile(r"(latest|schema|structure|snapshot)\.\w+", re.IGNORECASE)
_NUMBERED = re.compile(r"[VU]?\d")
# Matches the names of undo migrations in golang-migrate, Diesel, Sqitch and Flyway.
_UNDO = re.compile(r"(^|[/._-])(down|undo|rollback|revert)(/|\.\w+$)|(^|/)U\d[\d._]*__")


class ForeignKey(NamedTuple):
    table: str
    constraint: str


@dataclass
class Column:
    name: str
    key: ForeignKey | None = None


@dataclass
class SqlObject:
    kind: str
    name: str
    path: str
    """The file that last created the object."""
    place: str
    """That file's folder of migrations, or the file itself if it is not a migration."""
    columns: list[Column] = field(default_factory=list)
    policies: dict[str, str] = field(default_factory=dict)
    """Maps each row policy's name to its command, such as `select`."""

    def column(self, name: str) -> Column | None:
        return next((each for each in self.columns if each.name.lower() == name.lower()), None)


class Schema:
    """The objects left by replaying one sequence of SQL files. Names ignore case."""

    def __init__(self, place: str, modules: Iterable[Module]) -> None:
        self._place = place
        self.objects: dict[tuple[str, str], SqlObject] = {}
        for module in modules:
            is_skipping = False
            for change in module.schema_changes:
                if change.is_part_of_create and is_skipping:
                    continue
                is_skipping = change.action == "create if absent" and bool(self.find(change))
                if not is_skipping:
                    self._apply(change, module.path)

    def find(self, change: SchemaChange) -> SqlObject | None:
        return self.objects.get((change.kind, change.name.lower()))

    def _apply(self, change: SchemaChange, path: str) -> None:
        action, kind, name = change.action, change.kind, change.name
        if action.startswith("create"):
            self.objects[kind, name.lower()] = SqlObject(kind, name, path, self._place)
        elif action in ("drop", "rename"):
            self._move(kind, name, change.to)
        elif action == "add policy":
            # Make a placeholder if no migration created the table, as for Supabase's
            # `storage.objects`.
            outside = SqlObject("outside table", name, path, self._place)
            self.objects.setdefault((kind, name.lower()), outside).policies[change.column] = (
                change.to
            )
        elif table := self.find(change):
            (_move_policy if action.endswith("policy") else _alter)(table, change)

    def _move(self, kind: str, name: str, to: str) -> None:
        """Rename an object or, without a new name, drop it. Foreign keys follow their table."""
        moved = self.objects.pop((kind, name.lower()), None)
        if moved and to:
            moved.name = to
            self.objects[kind, to.lower()] = moved
        if kind != "table":
            return
        for column in (c for each in self.objects.values() for c in each.columns):
            if column.key and column.key.table.lower() == name.lower():
                column.key = column.key._replace(table=to) if to else None


def _move_policy(table: SqlObject, change: SchemaChange) -> None:
    """Rename a policy or, without a new name, drop it."""
    if (command := table.policies.pop(change.column, None)) and change.to:
        table.policies[change.to] = command


def _alter(table: SqlObject, change: SchemaChange) -> None:
    action, column = change.action, table.column(change.column)
    if action == "unlink":
        for each in table.columns:
            if each.key and each.key.constraint.lower() == change.constraint.lower():
                each.key = None
    elif column is None:
        if action == "add column":
            table.columns.append(Column(change.column))
    elif action == "drop column":
        table.columns.remove(column)
    elif action == "rename column":
        column.name = change.to
    elif action == "link":
        column.key = ForeignKey(change.to, change.constraint)


def present_objects(files: Mapping[str, File], modules: Mapping[str, Module]) -> list[SqlObject]:
    """The tables, views, types and routines that exist once every migration has run."""
    histories: dict[str, list[Module]] = defaultdict(list)
    for path in sorted(modules, key=_run_order):
        if modules[path].schema_changes and not _UNDO.search(path):
            histories[_place_of(path)].append(modules[path])
    for place in [place for place in histories if place.endswith("/")]:
        _reconcile(place, histories)
    # Leave out a whole sequence if one of its files is not indexed: it might drop or rename
    # anything.
    unread = {
        _place_of(path)
        for path, file in files.items()
        if file.state in ("pending", "failed") and language_of(path) == "sql"
    }
    schemas = (Schema(place, each) for place, each in histories.items() if place not in unread)
    return [each for schema in schemas for each in schema.objects.values()]


def unread_migrations(modules: Mapping[str, Module]) -> list[str]:
    """The folders of migrations that are written in a programming language, and so are not
    replayed. One with a schema file beside it is not listed.
    """
    programs = {
        _place_of(path)
        for path in modules
        if _MIGRATIONS.match(path) and re.match(r"\w?\d|[\da-f]{12}_", name_of(path))
        if language_of(path) != "sql"
    }
    described = {folder_of(path) for path, module in modules.items() if module.schema_changes}
    return sorted(place for place in programs if folder_of(place[:-1]) not in described)


def _place_of(path: str) -> str:
    """The folder of migrations that a file belongs to, or the file's own path if there is none."""
    if migrations := _MIGRATIONS.match(path):
        if _SNAPSHOT.fullmatch(below(migrations[0], path)):
            return path
        return f"{migrations[0]}/"
    return f"{folder_of(path) or '.'}/" if _NUMBERED.match(name_of(path)) else path


def _run_order(path: str) -> list[tuple[int, int, str]]:
    """A sort key for migrations.

    Numbers compare by value, and Flyway's `V1__a` precedes `V1_1__b`.
    """
    parts = re.findall(r"(\d{1,30})|(\D+)", path.replace("__", "\0"))
    return [(0, int(number), "") if number else (1, 0, text) for number, text in parts]


def _reconcile(place: str, histories: dict[str, list[Module]]) -> None:
    """Merge a `schema.sql` with the migrations beside it.

    If it is their result they are dropped, and if it is their starting point it is replayed first.
    """
    folder = place.removesuffix("/")
    files = [other for other in histories if not other.endswith("/")]
    for beside in [file for file in files if folder_of(file) in (folder, folder_of(folder))]:
        snapshot = Schema(beside, histories[beside])
        added = [
            (t, each.column) for each in _added(histories[place]) if (t := snapshot.find(each))
        ]
        if not added:
            continue
        # The snapshot is the migrations' result if it already has the last column that they add.
        table, column = added[-1]
        if table.column(column):
            histories[place] = []
        else:
            histories[place][:0] = histories.pop(beside)
        return


def _added(modules: Iterable[Module]) -> Iterator[SchemaChange]:
    return (c for module in modules for c in module.schema_changes if c.action == "add column")
