"""Starts, finds and stops a home's stack. It imports lazily, since every command loads it."""

import hashlib
import json
import os
import shutil
import sys
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import UUID

from groundwell.errors import ConflictError, UnavailableError
from groundwell.local import models
from groundwell.local.binaries import ensure_postgres
from groundwell.local.clients import IdleStop, join_as_client
from groundwell.local.console.mount import console_url
from groundwell.local.files import last_lines, locked
from groundwell.local.home import SERVICES, Choices, Home, Record
from groundwell.local.ports import free_ports, is_listening, url_of
from groundwell.local.processes import spawn
from groundwell.local.progress import Progress, Report, ignore
from groundwell.resources import resource_path
from groundwell.settings import Settings

if TYPE_CHECKING:
    from groundwell.local.app_migrations import Outcome

_PROCESSES = ("supervisor", *SERVICES)
_STARTING = Progress("Starting the embedded stack")
# Settings that are not passed to the functions: the stack chooses them itself, keeps them in the
# database, or has no use for them.
_NOT_FOR_FUNCTIONS = {
    *("home", "idle_stop_seconds", "supabase_url", "replica_url", "functions_url", "database_url"),
    *("anon_key", "service_key", "signing_secret", "access_token", "mcp_token"),
    *("embedding_model", "code_model", "knowledge_model"),
    *(name for name in Settings.model_fields if name.startswith(("deploy_", "gcp_", "aws_"))),
}


@dataclass(frozen=True)
class StackInfo:
    api_url: str
    database_url: str = field(repr=False)
    """As the owner, who is not a superuser."""
    anon_key: str = field(repr=False)
    service_key: str = field(repr=False)
    console_url: str = field(repr=False)
    """Holds a key that is worth as much as the service key."""


class _Running(Record):
    info: StackInfo
    code_version: str
    python: Path


class Stack:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._home = Home(settings.home)

    def up(
        self,
        report: Report | None = None,
        *,
        own_schema: bool = False,
        stops_when_idle: bool = False,
    ) -> StackInfo:
        """Start the stack unless it is running this code with these settings.

        A setting that is not given keeps its earlier value, until `down`. With `own_schema`,
        a new home gets no sample apps. `stops_when_idle` counts only if the stack was not running.
        """
        report = report or ignore
        named = models.named_models(self._settings)
        self._home.create()
        with locked(self._home.start_lock, lambda: report(_STARTING)):
            join_as_client(self._home)
            choices = self._home.choices()
            if not self._home.has_database:
                choices.own_schema = own_schema
            elif own_schema and not choices.own_schema:
                raise ConflictError(
                    f"The stack in {self._home.path} already holds the sample apps.",
                    "Set GROUNDWELL_HOME to a new folder for your app, or delete this stack's "
                    "data with `groundwell down --erase`.",
                )
            settings = self._function_settings(choices.settings)
            running, version = self._running(), _code_version()
            # Reset the idle stop only if no supervisor is running. One that is restarting a service
            # keeps its setting.
            if not self._home.lock("supervisor").holder():
                self.keep_running()
                if stops_when_idle and (seconds := self._settings.idle_stop_seconds):
                    IdleStop(seconds=seconds).write(self._home.idle_stop_file)
            is_current = running and running.code_version == version and running.python.exists()
            if not (running and is_current and settings == choices.settings):
                choices.settings = settings
                running = _Running(
                    info=self._start(choices, report),
                    code_version=version,
                    python=Path(sys.executable),
                )
            elif named.items() <= choices.models.items():
                return running.info
            models.set_models(running.info.database_url, named, choices, report)
            choices.write(self._home.choices_file)
            running.write(self._home.running_file)
            return running.info

    def keep_running(self) -> None:
        """Cancel the idle stop, for programs that use the stack's URLs and hold no client lock."""
        self._home.idle_stop_file.unlink(missing_ok=True)

    def down(self, *, erase: bool = False) -> None:
        """Stop every process and forget the functions' settings, provider keys among them.

        The data stays, unless `erase` deletes it along with the home's secret.
        """
        if not self._home.folder.exists():
            return
        self._home.create()
        with locked(self._home.start_lock):
            self._stop()
            self._home.choices().model_copy(update={"settings": {}}).write(self._home.choices_file)
            if erase:
                shutil.rmtree(self._home.cluster_folder, ignore_errors=True)
                shutil.rmtree(self._home.folder)

    def info(self) -> StackInfo | None:
        """None unless every part of the stack is running."""
        try:
            running = self._running()
        except PermissionError as error:
            raise self._home.unusable(str(error.strerror)) from error
        return running.info if running else None

    def up_with_migrations(self, folder: Path, report: Report) -> "tuple[StackInfo, Outcome]":
        """Start the stack for an app, and apply those of its migrations that are new."""
        from groundwell.local.app_migrations import apply_migrations, migration_files
        from groundwell.local.postgres import SUPERUSER, database_url

        files = migration_files(folder)
        info = self.up(report, own_schema=True)
        report(Progress("Applying the migrations"))
        with locked(self._home.start_lock):
            port = self._home.choices().ports["database"]
            superuser_url = database_url(self._home.keys(), port, SUPERUSER)
            return info, apply_migrations(files, info.database_url, superuser_url)

    def token(self, user_id: UUID | str, claims: Mapping[str, Any] = {}) -> str:
        """A signed-in user's token, good for a week and across restarts."""
        self._home.create()
        with locked(self._home.start_lock):
            self._home.ensure_secret()
        return self._home.keys().user_token(user_id, **claims)

    def function_settings(self) -> Settings:
        """What the functions run with, which includes settings that were given earlier."""
        return Settings.model_validate(self._home.choices().settings)

    def stop_awaiting_model(self, collection: str) -> None:
        """The user has chosen a model, so one that could not be downloaded is no longer wanted."""
        with locked(self._home.start_lock):
            choices = self._home.choices()
            if choices.awaited_models.pop(collection, None):
                choices.write(self._home.choices_file)

    def _function_settings(self, earlier: dict[str, Any]) -> dict[str, Any]:
        wanted = Settings.model_fields.keys() - _NOT_FOR_FUNCTIONS
        given = self._settings.model_dump(mode="json", exclude_unset=True)
        return {name: value for name, value in (earlier | given).items() if name in wanted}

    def _running(self) -> _Running | None:
        running = _Running.read(self._home.running_file)
        if running and all(self._home.lock(name).holder() for name in _PROCESSES):
            ports = self._home.choices().ports
            if all(is_listening(ports[name]) for name in ("database", *SERVICES)):
                return running
        return None

    def _start(self, choices: Choices, report: Report) -> StackInfo:
        from groundwell.local.postgres import database_url

        home = self._home
        programs = ensure_postgres(report)
        report(_STARTING)
        self._stop()
        if home.lost_database:
            lost = f"This home's database, in {home.cluster_folder}, is gone. Starting a new one."
            report(Progress(lost, warning=True))
        if not home.has_database:
            choices.models, choices.awaited_models = {}, models.default_models()
        home.ensure_secret()
        home.ensure_cluster_folder()
        choices.ports = free_ports(choices.ports)
        choices.write(home.choices_file)
        self._launch_supervisor(programs)

        keys, api_url = home.keys(), url_of(choices.ports["api"])
        owner_url = database_url(keys, choices.ports["database"])
        link = console_url(api_url, keys)
        return StackInfo(api_url, owner_url, keys.anon_key, keys.service_key, link)

    def _launch_supervisor(self, programs: Path) -> None:
        log = self._home.log("supervisor")
        process = spawn("groundwell.local.supervisor", str(self._home.path), str(programs), log=log)
        answer = process.stdout.readline() if process.stdout else ""
        # Collects its exit status, should this program outlive it.
        threading.Thread(target=process.communicate, daemon=True).start()
        if not answer:
            raise UnavailableError(f"The stack did not start: {last_lines(log, 1)}", f"See {log}.")
        if error := json.loads(answer).get("error"):
            raise UnavailableError(error["message"], error["hint"], code=error["code"])

    def _stop(self) -> None:
        from groundwell.local.postgres import stop_servers_in

        self._home.running_file.unlink(missing_ok=True)
        # End each process in turn. The supervisor normally ends the others, but not if it was
        # killed.
        for name in _PROCESSES:
            self._home.lock(name).end_holder(patience=45 if name == "supervisor" else 5)
        if self._home.cluster_folder.exists():
            claim = self._home.claim_cluster()
            stop_servers_in(self._home.cluster_folder)
            os.close(claim)


def _code_version() -> str:
    """A hash of the source files, so that two installations of one release can share a stack."""
    package = Path(__file__).parents[1]
    sources = [path for path in package.rglob("*.py") if "_bundled" not in path.parts]
    digest = hashlib.sha256()
    for path in (*sorted(sources), *sorted(resource_path("sql").rglob("*.sql"))):
        digest.update(path.read_bytes())
    return digest.hexdigest()
