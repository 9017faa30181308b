"""The demo's steps: the same calls that the other commands make, one after another."""

import shlex
import shutil
import sys
import time
from pathlib import Path

from rich.text import Text

import groundwell
from groundwell.api import routes
from groundwell.cli import mirroring, terminal
from groundwell.cli.hits import show_hits
from groundwell.cli.mirror.files import readable_folder
from groundwell.cli.mirror.scopes import Scope
from groundwell.cli.mirror.waiting import read_status
from groundwell.cli.progress import open_session
from groundwell.cli.recipes import show_budget
from groundwell.cli.session import Session
from groundwell.cli.terminal import line
from groundwell.connection import is_hosted
from groundwell.errors import ConfigurationError
from groundwell.local.stack import Stack
from groundwell.resources import resource_path
from groundwell.settings import Settings
from groundwell.text.labels import counted

# The demo waits for vectors only if at most this many are missing. Otherwise it uses keywords.
_VECTORS_WORTH_WAITING_FOR = 200
_VECTOR_SECONDS = 20
# The fictional client that sql/apps/agency/sample.sql creates.
_SAMPLE_CONTRACT_ID = "5a3b1e00-0000-4000-8000-000000000001"


def run_tour(given: Path | None, question: str, as_json: bool) -> None:
    if is_hosted(Settings.from_environment()):
        raise ConfigurationError(
            "The demo writes sample data, so it does not run against a hosted project.",
            "Unset GROUNDWELL_SUPABASE_URL and GROUNDWELL_FUNCTIONS_URL for this command.",
        )
    folder = readable_folder(given or _own_code())
    tour = _Tour(quiet=as_json)
    session = tour.start()
    contract = _load_sample(session)
    project = tour.index(session, folder)
    tour.search(session, project, question)
    tour.assemble(session, contract)
    tour.finish(session, project, contract)
    if as_json:
        terminal.show_json(tour.results)


class _Tour:
    def __init__(self, quiet: bool) -> None:
        self.results: dict[str, object] = {}
        self._quiet = quiet

    def start(self) -> Session:
        self._say(Text.assemble(("Groundwell", "bold"), (": context for apps on Supabase", "dim")))
        self._step(1, "Start PostgreSQL with pgvector, and the four functions")
        started = time.monotonic()
        session = open_session(writing=True)
        self._done(line(f"Running on this machine, with data in {session.settings.home}"), started)
        return session

    def index(self, session: Session, folder: Path) -> Scope:
        self._step(2, f"Index {folder}")
        self._say(Text("Each file becomes a row; a trigger wakes the indexer.", "dim"))
        started = time.monotonic()
        project, mirror = mirroring.open_project(session, folder, None)
        changes = mirroring.mirror_project(session, mirror)
        _wait_for(session, project)
        status = mirroring.full_status(session, project)
        self.results |= mirroring.report(project, changes, status)
        skipped = len(mirroring.skipped_reasons(changes, status))
        self._done(mirroring.headline(project, status).append(f", {skipped:,} skipped"), started)
        if not self._quiet:
            mirroring.show_reasons("Failed", mirroring.reasons(status, "failed"), "red")
        if status.freshness.degraded:
            terminal.warn(f"Searching by keywords alone: {status.freshness.degraded}")
        elif unembedded := status.freshness.unembedded:
            waiting = (
                f"Keywords are ready; {counted(unembedded, 'vector')} follow in the background."
            )
            self._say(Text(waiting, "dim"))
        return project

    def search(self, session: Session, project: Scope, question: str) -> None:
        self._step(3, f"Search: {question}")
        # Use keywords until every vector is there, since partial vectors would favour the embedded
        # files.
        mode = "keyword" if read_status(session.client, project).freshness.unembedded else "hybrid"
        fields = {"query": question, "limit": 3, "mode": mode, "highlight": True}
        reply = session.send(routes.SEARCH, project, fields)
        self.results["search"] = reply.model_dump(mode="json")
        if not reply.hits:
            self._say(Text("No hits. Ask something else with --question."))
        elif not self._quiet:
            show_hits(reply.hits, most_lines=5)

    def assemble(self, session: Session, contract: Scope) -> None:
        self._step(4, f"Assemble the roadmap context of {contract.name}")
        _wait_for(session, contract)
        reply = session.send(routes.CONTEXT, contract, {"recipe": "roadmap"})
        self.results |= {**contract.key, "context": reply.model_dump(mode="json")}
        if not self._quiet:
            show_budget(reply)

    def finish(self, session: Session, project: Scope, contract: Scope) -> None:
        if stack := session.connection.stack:
            Stack(session.settings).keep_running()
            self.results["consoleUrl"] = stack.console_url
            self._say(Text(), Text.assemble(("Console  ", "bold"), (stack.console_url, "cyan")))
            self._say(Text("Keep this link secret: it gives access to every row.", "dim"))
        with session.scopes() as scopes:
            is_default = len(scopes.all("code")) == 1
            alone = len(scopes.all("knowledge")) == 1
        in_project = "" if is_default else f" -p {shlex.quote(project.name)}"
        in_contract = "" if alone else f" -c {shlex.quote(contract.name)}"
        suggestions = {
            f'search "read a file"{in_project}': "ask your own question",
            f"architecture{in_project}": "the repository in 8,000 tokens",
            f"context roadmap --markdown{in_contract}": "the context above, ready for a prompt",
            "mcp FOLDER": "serve a repository to your editor",
            "down": "stop the stack, which is still running",
        }
        width = max(map(len, suggestions))
        self._say(Text(), Text("Try next", "bold"))
        for command, purpose in suggestions.items():
            typed = line(f"  {_program()} {command:{width}}")
            self._say(Text.assemble(typed, (f"  # {purpose}", "dim")))

    def _step(self, number: int, title: str) -> None:
        self._say(Text(), Text.assemble((f"{number}. ", "bold green"), line(title, "bold")))

    def _done(self, outcome: Text, started: float) -> None:
        seconds = (f"  {time.monotonic() - started:.1f} s", "dim")
        self._say(Text.assemble(("✓ ", "green"), outcome, seconds))

    def _say(self, *lines: Text) -> None:
        if not self._quiet:
            terminal.show(*lines)


def _wait_for(session: Session, scope: Scope) -> None:
    unembedded = mirroring.wait_with_bars(session, scope, vector_seconds=0).freshness.unembedded
    if 0 < unembedded <= _VECTORS_WORTH_WAITING_FOR:
        mirroring.wait_with_bars(session, scope, _VECTOR_SECONDS)


def _own_code() -> Path:
    """The folder that the demo indexes by default: this checkout, or else the installed package."""
    package = Path(groundwell.__file__).resolve().parent
    root = resource_path()
    return package if root.is_relative_to(package) else root


def _load_sample(session: Session) -> Scope:
    with session.database() as database:
        database.execute(resource_path("sql", "apps", "agency", "sample.sql").read_bytes())
    return session.scope(None, _SAMPLE_CONTRACT_ID)


def _program() -> str:
    """The command to show in suggestions, since `groundwell` may not be on the user's PATH."""
    root = resource_path()
    if Path(sys.prefix) == root / ".venv":
        return (
            "scripts/groundwell"
            if Path.cwd() == root
            else shlex.quote(f"{root}/scripts/groundwell")
        )
    if shutil.which("groundwell"):
        return "groundwell"
    typed = sys.argv[0]
    return shlex.quote(typed) if Path(typed).name == "groundwell" else "python -m groundwell"
