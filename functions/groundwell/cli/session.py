"""What commands and the MCP server work with: a connection, and the scope that the user means."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from groundwell.api.base import Collection, RequestT
from groundwell.api.routes import ReplyT, Route
from groundwell.cli.mirror.files import path_below, storable
from groundwell.cli.mirror.scopes import NOUNS, ManyScopes, Scope, pick
from groundwell.cli.mirror.waiting import read_status
from groundwell.connection import Connection
from groundwell.errors import InvalidRequestError, NotFoundError

# psycopg is slow to import, so it is loaded only by a command that connects to the database.
if TYPE_CHECKING:
    from groundwell.admin.database import Connection as Database
    from groundwell.cli.mirror.scope_tables import Scopes

BOTH: tuple[Collection, ...] = ("code", "knowledge")
_HOW_TO_MAKE = {
    "code": "Make one with `groundwell index FOLDER`.",
    "knowledge": "Make one with `groundwell ingest PATH --contract NAME`.",
}
_MOST_CHOICES = 20


class Session:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.settings = connection.settings
        self.client = connection.client

    @contextlib.contextmanager
    def database(self) -> Iterator["Database"]:
        from groundwell.admin.database import open_database

        with open_database(self.connection.require_database_url()) as database:
            yield database

    @contextlib.contextmanager
    def scopes(self) -> Iterator["Scopes"]:
        from groundwell.cli.mirror.scope_tables import Scopes

        with self.database() as database:
            yield Scopes(database, self.connection.machine)

    def send(
        self, route: Route[RequestT, ReplyT], scope: Scope, fields: Mapping[str, object]
    ) -> ReplyT:
        return self.client.send(route, {**scope.key, **fields})

    def scope(
        self,
        project: str | None,
        contract: str | None,
        collections: tuple[Collection, ...] = BOTH,
    ) -> Scope:
        """The scope that the options name; without them, the obvious one among `collections`."""
        if project is not None and contract is not None:
            raise InvalidRequestError("Both --project and --contract are given.", "Give one.")
        if project is not None:
            return self._named("code", storable(project))
        if contract is not None:
            return self._named("knowledge", storable(contract))
        return self._default(collections)

    def rows(
        self,
        project: str | None,
        contract: str | None,
        scopes: Sequence[str] | None = None,
        collection: Collection | None = None,
        *,
        defaults: tuple[Collection, ...] = BOTH,
    ) -> Scope:
        """Like `scope`, for commands that can also read several scopes, or unscoped tables."""
        many = ManyScopes(collection or "knowledge", keys=tuple(map(storable, scopes or ())))
        if project is not None or contract is not None:
            if scopes or collection:
                raise InvalidRequestError(
                    "--scope and --collection replace --project and --contract.", "Give one kind."
                )
            return self.scope(project, contract)
        if scopes or collection:
            return many
        try:
            default = self._default(defaults)
        except (InvalidRequestError, NotFoundError) as error:
            if read_status(self.client, many).total:
                return many
            if isinstance(error, InvalidRequestError):
                error.hint = f"{error.hint} `--scope all` reads them all."
            raise
        # If there are also unscoped tables, read everything, since the default scope would leave
        # them out. Commands for recipes pass other `defaults`, and keep the one scope.
        if defaults == BOTH and default.collection == "knowledge" and self._has_unscoped_rows():
            return ManyScopes("knowledge", keys=("all",))
        return default

    def stored_path(self, scope: Scope, typed: str) -> str:
        """Convert a path on disk to its path in the project.

        Any other text is returned as typed.
        """
        folder = self.folder_of(scope)
        return (folder and os.path.lexists(typed) and path_below(folder, typed)) or storable(typed)

    def why_left_out(self, scope: Scope, path: str) -> str | None:
        """Why a file in the project's folder was not mirrored, which the database cannot know."""
        from groundwell.cli.mirror.absence import why_left_out

        folder = self.folder_of(scope)
        return None if folder is None else why_left_out(folder, path, self.settings)

    def folder_of(self, scope: Scope) -> Path | None:
        """The folder on this machine that a project mirrors, if it is still there."""
        folder = self._recorded_folder(scope)
        return folder if folder and folder.is_dir() else None

    def lost_folder(self, scope: Scope) -> str | None:
        """A warning if the project's folder no longer exists, which the database cannot know."""
        folder = self._recorded_folder(scope)
        if folder is None or folder.is_dir():
            return None
        return f"Its folder {folder} is gone, so these are the files as they were last indexed."

    def _recorded_folder(self, scope: Scope) -> Path | None:
        if scope.collection != "code" or not scope.id or self.connection.database_url is None:
            return None
        with self.scopes() as scopes:
            return scopes.folder_of(scope)

    def _has_unscoped_rows(self) -> bool:
        with self.scopes() as scopes:
            tables = scopes.unscoped_tables("knowledge")
        return any(read_status(self.client, table).total for table in tables)

    def _named(self, collection: Collection, name_or_id: str) -> Scope:
        by_key = Scope(collection, name_or_id, name_or_id)
        if self.connection.database_url is None:
            return by_key
        if self.settings.access_token is not None:
            return self._named_for_a_user(collection, name_or_id) or by_key
        with self.scopes() as scopes:
            if found := scopes.find(collection, name_or_id):
                return found
            # Try the text as a scope's key before listing all scopes, which may scan a table.
            if name_or_id.strip() and read_status(self.client, by_key).total:
                return by_key
            choices = scopes.all(collection)
        if found := pick(choices, name_or_id):
            return found
        raise NotFoundError(
            f"There is no {NOUNS[collection]} {name_or_id!r}.",
            self._choose_from([choices]) or _HOW_TO_MAKE[collection],
        )

    def _named_for_a_user(self, collection: Collection, name: str) -> Scope | None:
        """Find a scope by name among those in which the user can see a row.

        The owner's connection lists every scope, and a hidden one must look absent.
        """
        with self.scopes() as scopes:
            namesakes = [scope for scope in scopes.all(collection) if scope.name == name]
        return pick([scope for scope in namesakes if read_status(self.client, scope).total], name)

    def _default(self, collections: tuple[Collection, ...]) -> Scope:
        wanted = " or ".join(NOUNS[collection] for collection in collections)
        if self.connection.database_url is None:
            raise InvalidRequestError(
                f"Say which {wanted} you mean.",
                "Give its id, or set GROUNDWELL_DATABASE_URL to use names and defaults.",
            )
        with self.scopes() as scopes:
            if "code" in collections and (here := scopes.project_around(Path.cwd())):
                return here
            groups = [group for collection in collections if (group := scopes.all(collection))]
        if not groups:
            raise NotFoundError(f"There is no {wanted} yet.", _HOW_TO_MAKE[collections[0]])
        if len(groups[0]) == 1:
            return groups[0][0]
        raise InvalidRequestError(f"Say which {wanted} you mean.", self._choose_from(groups))

    def _choose_from(self, groups: list[list[Scope]]) -> str:
        # With a user's token, do not list the scopes: the owner read them, and some may be hidden.
        if self.settings.access_token is not None:
            return "Give its exact name or its id."
        return " ".join(_listed(scopes) for scopes in groups if scopes)


def _listed(scopes: list[Scope]) -> str:
    names = ", ".join(repr(scope.name) for scope in scopes[:_MOST_CHOICES])
    more = f" and {len(scopes) - _MOST_CHOICES:,} more" if len(scopes) > _MOST_CHOICES else ""
    return f"The choices for --{scopes[0].noun} are {names}{more}."
