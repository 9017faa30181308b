"""`doctor`."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

from groundwell.cli import options, terminal
from groundwell.text.labels import counted

if TYPE_CHECKING:
    from groundwell.admin.doctor import Finding

_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red", "skipped": "dim"}


def doctor(
    timeout: Annotated[
        int, typer.Option(min=1, max=120, metavar="SECONDS", help="How long each step may wait.")
    ] = 60,
    as_json: options.Json = False,
) -> None:
    """Check the installation, and say how to fix each fault.

    The checks go from the extensions to a search, for which it indexes one row of a table of its
    own and removes both. The exit status is 1 if a check fails.
    """
    findings = _examine(timeout)
    if as_json:
        reply = as_reply(findings)
        terminal.show_json(reply)
        healthy = reply["ok"]
    else:
        healthy = show_findings(findings)
    if not healthy:
        raise typer.Exit(1)


def as_reply(findings: "Iterable[Finding]") -> dict[str, object]:
    checks = [asdict(finding) for finding in findings]
    return {"ok": all(check["status"] != "failed" for check in checks), "checks": checks}


def show_findings(findings: "Iterable[Finding]") -> bool:
    """Print each as it comes, and return whether none failed."""
    failures = 0
    for finding in findings:
        failures += finding.status == "failed"
        status = (f"{finding.status:9}", _STYLES[finding.status])
        terminal.show(Text.assemble(status, f"{finding.check:24}", terminal.line(finding.message)))
        if finding.fix:
            terminal.show(Text.assemble((f"{'':9}Fix: ", "bold"), terminal.line(finding.fix)))
    terminal.show("", f"{counted(failures, 'check') if failures else 'No check'} failed.")
    return not failures


def _examine(patience: int) -> "Iterable[Finding]":
    from groundwell.admin.doctor import examine
    from groundwell.cli.progress import open_session
    from groundwell.connection import is_hosted
    from groundwell.engine.store.replica import Replica
    from groundwell.settings import Settings

    settings = Settings.from_environment()
    key = settings.service_key if is_hosted(settings) else None
    # As for `db migrate`, a database that is named is the one that is meant.
    if settings.database_url and not key:
        return examine(settings.database_url, None, patience)
    connection = open_session(writing=True).connection
    replica = Replica.named_by(settings, key, key) if key else None
    return examine(connection.require_database_url(), connection.client, patience, replica)
