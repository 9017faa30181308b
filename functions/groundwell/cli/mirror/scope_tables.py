"""Projects and contracts: finding them by name, id or folder, and making them."""

import itertools
from pathlib import Path

from psycopg import sql

from groundwell.admin.database import Connection, exclusive
from groundwell.api.base import Collection
from groundwell.cli.mirror.files import storable
from groundwell.cli.mirror.scopes import NOUNS, Scope, UnscopedTable, pick
from groundwell.errors import ConflictError, InvalidRequestError

_TABLES = {"code": "projects", "knowledge": "contracts"}
_FILE_TABLES = {"code": "project_files", "knowledge": "compass_uploads"}
_REMOVALS = {
    "code": (
        "delete from public.projects where id = %s",
        "delete from groundwell.mirrored_folders where project_id = %s",
    ),
    "knowledge": (
        "delete from public.contracts where id = %s",
        "delete from groundwell.mirrored_uploads where contract_id = %s",
    ),
}


class Scopes:
    def __init__(self, database: Connection, machine: str) -> None:
        """`machine` tells apart folders of the same path on computers that share a database."""
        self._database = database
        self._machine = machine

    def all(self, collection: Collection) -> list[Scope]:
        """Every scope: first the sample app's, then those of watched tables, which needs a scan."""
        scopes = {scope.id: scope for scope in self._of_the_app(collection)}
        watched = "select id, name from public.groundwell_list_scopes(%s)"
        for key, name in self._database.execute(watched, [collection]):
            scopes.setdefault(key, Scope(collection, key, name))
        return list(scopes.values())

    def unscoped_tables(self, collection: Collection) -> list[Scope]:
        watched = """select distinct groundwell.table_name(w.source)
          from groundwell.watches w join pg_class c on c.oid = w.source
          where w.collection = %s and w.scope_column is null order by 1"""
        rows = self._database.execute(watched, [collection])
        return [UnscopedTable(collection, name, name) for (name,) in rows]

    def find(self, collection: Collection, name_or_id: str) -> Scope | None:
        """Find a scope in the sample app's table. Files can be stored only in those."""
        return pick(self._of_the_app(collection), name_or_id)

    def find_or_create(self, collection: Collection, name_or_id: str) -> Scope:
        if not name_or_id.strip():
            noun = NOUNS[collection]
            raise InvalidRequestError(f"The {noun}'s name is blank.", f"Give --{noun} a name.")
        name = storable(name_or_id)
        with exclusive(self._database, "scopes"):
            return self.find(collection, name) or self._create(collection, name)

    def remove(self, scope: Scope) -> None:
        """Delete a project or contract with its files, and forget the folder that it mirrored."""
        if self.find(scope.collection, scope.id) is None:
            raise InvalidRequestError(
                f"The {scope.noun} {scope.name!r} is in a table of your own.",
                "Delete its rows there, and the index follows.",
            )
        with exclusive(self._database, scope.id):
            for statement in _REMOVALS[scope.collection]:
                self._database.execute(statement, [scope.id])
            note = "delete from groundwell.left_out_files where collection = %s and scope_key = %s"
            self._database.execute(note, [scope.collection, scope.id])

    def project_for(
        self, folder: Path, name_or_id: str | None = None, *, replace: bool = False
    ) -> Scope:
        """The project that mirrors `folder` from now on: the named one, its own, or a new one."""
        with exclusive(self._database, "scopes"):
            linked = self._project_at(folder)
            if name_or_id is not None:
                project = self.find_or_create("code", name_or_id)
            else:
                project = linked or self._create("code", self._unused_name(folder))
            if project != linked:
                if self._machine and not replace:
                    self._protect_an_apps_files(project)
                self._link(project, folder)
            return project

    def project_around(self, folder: Path) -> Scope | None:
        """The project of the nearest mirrored folder that is, or holds, `folder`."""
        return next(filter(None, map(self._project_at, (folder, *folder.parents))), None)

    def folder_of(self, project: Scope) -> Path | None:
        folder = self._value(
            "select folder from groundwell.mirrored_folders where project_id = %s and machine = %s",
            project.id,
            self._machine,
        )
        return None if folder is None else Path(folder)

    def _of_the_app(self, collection: Collection) -> list[Scope]:
        """The sample app's scopes. Empty if it is not installed, even if `projects` exists."""
        table = _TABLES[collection]
        if self._value("select to_regclass(%s)", f"public.{_FILE_TABLES[collection]}") is None:
            return []
        # Read the name through JSON, since a table that predates the app may lack that column.
        query = sql.SQL(
            "select id::text, coalesce(to_jsonb(t) ->> 'name', id::text) from {} t order by 2, 1"
        )
        rows = self._database.execute(query.format(sql.Identifier("public", table)))
        return [Scope(collection, key, name) for key, name in rows]

    def _protect_an_apps_files(self, project: Scope) -> None:
        """Refuse to overwrite shared files that came from no folder, and may be the only copy."""
        mirrored = "select 1 from groundwell.mirrored_folders where project_id = %s limit 1"
        has_files = "select 1 from public.project_files where project_id = %s limit 1"
        if not self._value(mirrored, project.id) and self._value(has_files, project.id):
            raise ConflictError(
                f"The project {project.name!r} has files that no folder mirrors, and mirroring "
                "this one would overwrite or delete them.",
                "Name another project, or run `groundwell index` once with --replace.",
            )

    def _project_at(self, folder: Path) -> Scope | None:
        key = self._value(
            "select project_id from groundwell.mirrored_folders where machine = %s and folder = %s",
            self._machine,
            storable(str(folder)),
        )
        return None if key is None else self.find("code", key)

    def _link(self, project: Scope, folder: Path) -> None:
        link = [self._machine, project.id, storable(str(folder))]
        self._database.execute(
            "delete from groundwell.mirrored_folders"
            " where machine = %s and (project_id = %s or folder = %s)",
            link,
        )
        self._database.execute(
            "insert into groundwell.mirrored_folders (machine, project_id, folder)"
            " values (%s, %s, %s)",
            link,
        )

    def _unused_name(self, folder: Path) -> str:
        taken = {project.name for project in self._of_the_app("code")}
        name = storable(folder.name) or "root"
        numbered = (f"{name}-{number}" for number in itertools.count(2))
        return next(option for option in itertools.chain([name], numbered) if option not in taken)

    def _create(self, collection: Collection, name: str) -> Scope:
        # Fail now if the app is not installed, before adding a row to a user's own table.
        files = sql.Identifier("public", _FILE_TABLES[collection])
        self._database.execute(sql.SQL("select from {} limit 0").format(files))
        query = sql.SQL("insert into {} (name) values (%s) returning id::text")
        table = sql.Identifier("public", _TABLES[collection])
        [(key,)] = self._database.execute(query.format(table), [name])
        return Scope(collection, key, name)

    def _value(self, query: str, *parameters: str) -> str | None:
        row = self._database.execute(query, parameters).fetchone()
        return None if row is None or row[0] is None else str(row[0])
