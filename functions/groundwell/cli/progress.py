"""Progress on stderr: bars in a terminal, and a line now and then in a log."""

import contextlib
import time
from collections.abc import Iterator
from functools import cached_property
from typing import Self

from rich import progress
from rich.text import Text

from groundwell.api.status import StatusReply
from groundwell.cli import terminal
from groundwell.cli.session import Session
from groundwell.connection import Connection, is_hosted
from groundwell.errors import ConfigurationError
from groundwell.local.progress import Progress, Report
from groundwell.settings import Settings

_LOG_EVERY_SECONDS = 10


class _Amount(progress.ProgressColumn):
    def render(self, task: progress.Task) -> Text:
        return Text(_amount(int(task.completed), task.total), "dim")


class Bars:
    """One bar for each label. They leave the screen when the block ends."""

    def __init__(self) -> None:
        self._tasks: dict[str, progress.TaskID] = {}
        self._logged_at = time.monotonic()

    @cached_property
    def _display(self) -> progress.Progress:
        """Built at the first step, since most commands have none and building it is slow."""
        return progress.Progress(
            progress.SpinnerColumn(finished_text=Text("✓", "green")),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=30),
            _Amount(),
            progress.TimeRemainingColumn(compact=True, elapsed_when_finished=True),
            console=terminal.console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._tasks:
            self._display.stop()

    def show(self, label: str, completed: int, total: int | None) -> None:
        if not self._display.console.is_interactive:
            self._log(label, completed, total)
            return
        if label not in self._tasks:
            self._display.start()
            self._tasks[label] = self._display.add_task(terminal.safe(label), total=total)
        self._display.update(self._tasks[label], completed=completed, total=total)

    def show_files(self, done: int, total: int) -> None:
        self.show("Storing files", done, total)

    def show_status(self, status: StatusReply) -> None:
        pending, unembedded = status.freshness.pending, status.freshness.unembedded
        if pending or "Indexing" in self._tasks:
            self.show("Indexing", status.total - pending, status.total)
        if unembedded:
            self.show("Embedding", max(0, status.chunks - unembedded), status.chunks)

    def show_step(self, step: Progress) -> None:
        if step.warning:
            terminal.warn(step.message)
            return
        # The steps come one after another, so only the present one is shown.
        for label in self._tasks.keys() - {step.message}:
            self._display.remove_task(self._tasks.pop(label))
        self.show(step.message, step.completed, step.total)

    def _log(self, label: str, completed: int, total: int | None) -> None:
        if time.monotonic() - self._logged_at >= _LOG_EVERY_SECONDS:
            self._logged_at = time.monotonic()
            terminal.show(terminal.line(f"{label} {_amount(completed, total)}"), stderr=True)


@contextlib.contextmanager
def starting_stack() -> Iterator[Report]:
    with Bars() as bars:
        yield bars.show_step


def open_session(*, writing: bool = False) -> Session:
    settings = Settings.from_environment()
    if writing and (settings.service_key or not is_hosted(settings)):
        # Rows are written as the owner, and a user might not see the ones to wait for.
        settings = settings.model_copy(update={"access_token": None})
    with starting_stack() as report:
        return Session(Connection.open(settings, report))


def open_owner_session() -> Session:
    """For changes to the database itself, which must not reach another than the one named."""
    settings = Settings.from_environment()
    if settings.database_url and not is_hosted(settings):
        raise ConfigurationError(
            "GROUNDWELL_DATABASE_URL names a database, but no setting names its project.",
            "Set GROUNDWELL_SUPABASE_URL too, or unset it to use the embedded stack.",
        )
    return open_session(writing=True)


def _amount(completed: int, total: float | None) -> str:
    if not total:
        return ""
    # So large a total is a download's bytes.
    return f"{completed / total:.0%}" if total >= 1_000_000 else f"{completed:,}/{total:,.0f}"
