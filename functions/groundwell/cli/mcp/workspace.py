"""Opens the stack and mirrors the folder for the MCP server, at the start and before each call."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from groundwell.api.base import Freshness, RequestT
from groundwell.api.routes import Backend, ReplyT, Route
from groundwell.cli.mcp.target import Target
from groundwell.cli.mirror.files import path_below
from groundwell.cli.mirror.project import ProjectMirror
from groundwell.cli.mirror.scopes import ManyScopes, Scope
from groundwell.cli.mirror.waiting import read_status, wait_for_keywords
from groundwell.cli.session import Session
from groundwell.connection import Connection, is_hosted
from groundwell.engine.tools.tool import ToolContext
from groundwell.errors import ForbiddenError, GroundwellError, UnavailableError
from groundwell.local.home import Home
from groundwell.local.progress import Progress
from groundwell.settings import Settings

_log = logging.getLogger(__name__)
T = TypeVar("T")

# How long a call waits for the index. MCP clients commonly give up after a minute.
_PATIENCE_SECONDS = 40
# How long listing the tools waits for the database. It is short, because the editor waits too.
_LISTING_PATIENCE_SECONDS = 5
# Wait briefly for vectors only if at most this many are missing, as after an edit.
_FEW_VECTORS = 32
_VECTOR_WAIT_MS = 2000
_ALL_KNOWLEDGE = ManyScopes("knowledge", keys=("all",))


@dataclass(frozen=True)
class _Project:
    scope: Scope
    folder: Path | None
    mirror: ProjectMirror | None


@dataclass(frozen=True)
class _Degraded:
    """A backend that adds `reason` to the `degraded` of each reply."""

    backend: Backend
    reason: str

    def call(self, route: Route[RequestT, ReplyT], request: RequestT) -> ReplyT:
        reply = self.backend.call(route, request)
        if isinstance(freshness := getattr(reply, "freshness", None), Freshness):
            return reply.model_copy(update={"freshness": freshness.degraded_by(self.reason)})
        return reply


class Workspace:
    def __init__(self, settings: Settings, target: Target) -> None:
        self._settings = settings
        self._target = target
        self._lock = threading.Lock()
        self._opening = threading.Lock()
        self._is_first_use = not (is_hosted(settings) or Home(settings.home).has_database)
        self._session: Session | None = None
        self._project: _Project | None = None
        self._activity = "Starting"

    def warm_up(self) -> None:
        """Start the stack and the first index in the background.

        If that fails, the next tool call tries again and reports the error.
        """
        self._catch_up_in_background(self._target.serves_code, None)

    def context(self, *, code: bool, contract: str | None) -> ToolContext:
        """The context for one tool call. Waits until every edit so far is searchable by keyword."""
        try:
            return self._context(code, contract)
        except UnavailableError as error:
            if error.code == "starting":
                raise
            # Reconnect once: the stack may have been stopped, and can restart on other ports.
            self._session = None
            return self._context(code, contract)

    def may_have_knowledge(self) -> bool:
        """True if there are documents, and also if that cannot be learnt quickly."""
        if self._is_first_use and self._session is None:
            return False
        status = _in_background(lambda: read_status(self._open().client, _ALL_KNOWLEDGE))
        try:
            return status.result(_LISTING_PATIENCE_SECONDS).total > 0
        except (TimeoutError, GroundwellError):
            return True

    def stored_path(self, path: str) -> str:
        """Make an absolute path relative to the project's folder.

        Coding agents often send those.
        """
        folder = self._project and self._project.folder
        return (folder and Path(path).is_absolute() and path_below(folder, path)) or path

    def _context(self, code: bool, contract: str | None) -> ToolContext:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        try:
            session, scope = self._catch_up_in_background(code, contract).result(_PATIENCE_SECONDS)
        except TimeoutError:
            raise UnavailableError(
                f"Groundwell is not ready yet: {self._activity}.",
                "This takes longest on first use. Call again in a moment.",
                code="starting",
            ) from None
        freshness = wait_for_keywords(session.client, scope, deadline).freshness
        few = not freshness.pending and 0 < freshness.unembedded <= _FEW_VECTORS
        rows = {"scopes": "all"} if scope == _ALL_KNOWLEDGE else {}
        wait_ms = _VECTOR_WAIT_MS * few
        lost = session.lost_folder(scope) if self._project and not self._project.mirror else None
        backend = _Degraded(session.client, lost) if lost else session.client
        return ToolContext(backend, scope.collection, scope.id, wait_ms, row_filters=rows)

    def _catch_up_in_background(
        self, code: bool, contract: str | None
    ) -> Future[tuple[Session, Scope]]:
        def catch_up() -> tuple[Session, Scope]:
            with self._lock:
                session = self._open()
                return session, self._mirror(session) if code else self._contract(session, contract)

        return _in_background(catch_up)

    def _open(self) -> Session:
        with self._opening:
            if (session := self._session) is None:
                connection = Connection.open(self._settings, self._note, stops_when_idle=True)
                session = self._session = Session(connection)
                self._project = None
            return session

    def _note(self, step: Progress) -> None:
        if step.message != self._activity:
            _log.log(logging.WARNING if step.warning else logging.INFO, "%s", step.message)
        self._activity = step.message

    def _mirror(self, session: Session) -> Scope:
        project = self._project = self._project or self._choose_project(session)
        if project.mirror:
            self._activity = "Storing the folder's files"
            with session.database() as database:
                if written := project.mirror.sync(database).written:
                    _log.info("Mirrored %d changed files", written)
        return project.scope

    def _choose_project(self, session: Session) -> _Project:
        folder = self._target.folder or self._open_repository(session)
        if folder:
            with session.scopes() as scopes:
                scope = scopes.project_for(folder, self._target.project)
        else:
            scope = session.scope(self._target.project, None, ("code",))
            # Mirror the project's recorded folder only on the embedded stack. A hosted project is
            # shared, so it is written to only when the user names a folder.
            folder = session.folder_of(scope) if session.connection.stack else None
        mirror = ProjectMirror(folder, scope.id, self._settings) if folder else None
        return _Project(scope, folder, mirror)

    def _open_repository(self, session: Session) -> Path | None:
        """The current folder, if it is a repository's root and the embedded stack is in use.

        An editor may also start the server in an unrelated folder, which must not be indexed.
        """
        here = Path.cwd()
        is_repository = (here / ".git").exists() and here != Path.home()
        return (
            here
            if is_repository and session.connection.stack and not self._target.project
            else None
        )

    def _contract(self, session: Session, asked: str | None) -> Scope:
        pinned = self._target.contract
        if asked == "all" and not pinned:
            return _ALL_KNOWLEDGE
        scope = session.rows(None, pinned or asked, defaults=("knowledge",))
        if pinned and asked not in (None, pinned, scope.id, scope.name):
            raise ForbiddenError(
                f"This server serves only the contract {scope.name!r}.", "Ask about that one."
            )
        return scope


def _in_background(work: Callable[[], T]) -> Future[T]:
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            _log.info("Not ready: %r", error)
            outcome.set_exception(error)

    # Use a daemon thread. An executor's threads would keep the process alive after the editor
    # exits.
    threading.Thread(target=run, daemon=True).start()
    return outcome
