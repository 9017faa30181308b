"""The steps of `index`, `ingest` and `demo`, with their progress and their report."""

import math
import time
from collections import defaultdict
from pathlib import Path

from rich.text import Text

from groundwell.api.status import StatusReply
from groundwell.cli import terminal
from groundwell.cli.mirror.changes import Changes
from groundwell.cli.mirror.project import ProjectMirror
from groundwell.cli.mirror.scopes import Scope
from groundwell.cli.mirror.waiting import read_status, wait_until_indexed
from groundwell.cli.progress import Bars
from groundwell.cli.session import Session
from groundwell.cli.terminal import line
from groundwell.errors import GroundwellError
from groundwell.text.labels import counted

_WATCH_PAUSE_SECONDS = 0.5
_PATHS_A_REASON = 3
_MOST_REASONS = 12


def open_project(
    session: Session, folder: Path, name: str | None, *, replace: bool = False
) -> tuple[Scope, ProjectMirror]:
    with session.scopes() as scopes:
        project = scopes.project_for(folder, name, replace=replace)
    return project, ProjectMirror(folder, project.id, session.settings)


def mirror_project(session: Session, mirror: ProjectMirror) -> Changes:
    with session.database() as database, Bars() as bars:
        return mirror.sync(database, bars.show_files)


def wait_with_bars(session: Session, scope: Scope, vector_seconds: float = math.inf) -> StatusReply:
    with Bars() as bars:
        return wait_until_indexed(
            session.client, scope, bars.show_status, vector_seconds=vector_seconds
        )


def finish(session: Session, scope: Scope, changes: Changes, *, wait: bool, as_json: bool) -> None:
    if wait:
        wait_with_bars(session, scope)
    status = full_status(session, scope)
    if as_json:
        terminal.show_json(report(scope, changes, status))
        return
    terminal.show(headline(scope, status), Text(describe(changes), "dim"))
    show_reasons("Skipped", skipped_reasons(changes, status), "yellow")
    show_reasons("Failed", reasons(status, "failed"), "red")
    show_reasons("Indexed with a note", reasons(status, "indexed"), "cyan")
    terminal.warn_unless_fresh(status.freshness, failures_shown=True)


def full_status(session: Session, scope: Scope) -> StatusReply:
    """The status with no document left off its list."""
    status = read_status(session.client, scope, limit=200)
    if status.omitted:
        return read_status(session.client, scope, limit=len(status.documents) + status.omitted)
    return status


def report(scope: Scope, changes: Changes, status: StatusReply) -> dict[str, object]:
    def listed(by_path: dict[str, str]) -> list[dict[str, str]]:
        return [{"path": path, "reason": reason} for path, reason in sorted(by_path.items())]

    return {
        **scope.key,
        "name": scope.name,
        "added": changes.added,
        "updated": changes.updated,
        "removed": changes.removed,
        "indexed": status.indexed,
        "chunks": status.chunks,
        "model": status.model,
        "skipped": listed(skipped_reasons(changes, status)),
        "failed": listed(reasons(status, "failed")),
        "notes": listed(reasons(status, "indexed")),
        "freshness": status.freshness.model_dump(mode="json"),
    }


def headline(scope: Scope, status: StatusReply) -> Text:
    noun = "file" if scope.collection == "code" else "document"
    return Text.assemble(
        f"{scope.noun.capitalize()} ",
        line(scope.name, "bold"),
        f": {counted(status.indexed, noun)} indexed in {counted(status.chunks, 'chunk')}",
    )


def describe(changes: Changes) -> str:
    counts = {"added": changes.added, "updated": changes.updated, "removed": changes.removed}
    return ", ".join(f"{n:,} {verb}" for verb, n in counts.items() if n) or "Nothing changed"


def reasons(status: StatusReply, state: str) -> dict[str, str]:
    return {each.path: each.reason for each in status.documents if each.state == state}


def skipped_reasons(changes: Changes, status: StatusReply) -> dict[str, str]:
    return reasons(status, "skipped") | changes.skipped


def show_reasons(title: str, by_path: dict[str, str], style: str) -> None:
    if not by_path:
        return
    paths_by_reason = defaultdict(list)
    for path, reason in sorted(by_path.items()):
        paths_by_reason[reason].append(path)
    terminal.show("", Text(f"{title} ({len(by_path):,})", f"bold {style}"))
    for reason, paths in list(paths_by_reason.items())[:_MOST_REASONS]:
        more = len(paths) - _PATHS_A_REASON
        named = ", ".join(paths[:_PATHS_A_REASON]) + (f" and {more:,} more" if more > 0 else "")
        terminal.show(Text.assemble("  ", line(named), line(f": {reason}", "dim")))
    if (more := len(paths_by_reason) - _MOST_REASONS) > 0:
        terminal.show(Text(f"  {counted(more, 'more reason')}; --json lists them all.", "dim"))


def watch(session: Session, mirror: ProjectMirror) -> None:
    """Polls rather than subscribes, so that ignore rules and network disks need no special case."""
    terminal.show("", Text("Watching for changes. Ctrl-C stops.", "dim"))
    last_problem = None
    while True:
        started = time.monotonic()
        try:
            with session.database() as database:
                changes = mirror.sync(database)
        except GroundwellError as error:
            if last_problem != (last_problem := str(error)):
                terminal.warn(f"{error} Still watching.")
        else:
            last_problem = None
            if changes.written:
                terminal.show(Text.assemble((time.strftime("%X  "), "dim"), describe(changes)))
        # However large the folder, looking takes at most a fifth of the time, up to a point.
        time.sleep(min(max(_WATCH_PAUSE_SECONDS, 4 * (time.monotonic() - started)), 10))
