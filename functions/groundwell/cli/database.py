"""`db migrate`, `db export`, `db hnsw` and `db uninstall`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from groundwell.cli import options, terminal
from groundwell.errors import ConfigurationError, InvalidRequestError

app = typer.Typer(help="Install, upgrade or remove Groundwell's SQL.", rich_markup_mode=None)

DatabaseUrl = Annotated[
    str | None,
    typer.Option(metavar="URL", help="As the owner, `postgres`. Default: GROUNDWELL_DATABASE_URL."),
]
Apps = Annotated[
    list[str] | None,
    typer.Option("--app", metavar="code|agency", help="Install this app's tables too. Repeatable."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Do everything, then roll it back.")]
Adopt = Annotated[
    bool, typer.Option("--adopt", help="Move objects that have our names aside; drop nothing.")
]


@app.command()
def migrate(
    database_url: DatabaseUrl = None,
    apps: Apps = None,
    dry_run: DryRun = False,
    adopt: Adopt = False,
    as_json: options.Json = False,
) -> None:
    """Install or upgrade, in one transaction. With no database named, use the embedded stack."""
    from groundwell.admin.migrate import migrate as run

    outcome = run(chosen_database(database_url), apps or (), dry_run, adopt)
    if as_json:
        terminal.show_json({"applied": outcome.applied, "notes": outcome.notes, "dryRun": dry_run})
        return
    verb = "Would apply" if dry_run else "Applied"
    lines = [f"{verb} sql/{name}" for name in outcome.applied] or ["The database is up to date."]
    _show([*lines, *outcome.notes], dry_run)


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER")] = Path("supabase/migrations"),
    apps: Apps = None,
    adopt: Adopt = False,
    as_json: options.Json = False,
) -> None:
    """Write the same SQL as a Supabase CLI migration, adding only what FOLDER lacks."""
    from groundwell.admin.export import export as run

    path = run(folder, apps or (), adopt)
    if as_json:
        terminal.show_json({"files": [str(path)] if path else []})
    else:
        _show([f"Wrote {path}" if path else f"{folder} is up to date."])


@app.command()
def hnsw(
    project: options.Project = None,
    contract: options.Contract = None,
    unscoped: Annotated[
        Literal["knowledge", "code"] | None,
        typer.Option(help="In place of a scope: this collection's tables that have none."),
    ] = None,
    drop: Annotated[bool, typer.Option("--drop", help="Remove the index instead.")] = False,
    as_json: options.Json = False,
) -> None:
    """Give one very large scope an HNSW index. Search and indexing go on.

    Run it when `status` or `doctor` says so. In a much smaller scope, it slows searches down.
    """
    from groundwell.admin import hnsw as indexes
    from groundwell.cli.progress import open_owner_session

    if unscoped and (project or contract):
        raise InvalidRequestError("Both --unscoped and a scope are given.", "Give one.")
    session = open_owner_session()
    scope = None if unscoped else session.scope(project, contract)
    collection, key = (scope.collection, scope.id) if scope else (str(unscoped), "")
    with session.database() as database:
        changes = (indexes.drop if drop else indexes.build)(database, collection, key)
    if as_json:
        terminal.show_json(changes._asdict())
        return
    lines = [f"Dropped groundwell.{name}" for name in changes.dropped]
    lines += [f"Built groundwell.{name}" for name in changes.built]
    _show(lines or ["There was nothing to change."])


@app.command()
def uninstall(
    database_url: DatabaseUrl = None,
    dry_run: DryRun = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Remove the index, triggers, functions and cron jobs. Your tables and rows stay."""
    from groundwell.admin.uninstall import uninstall as run

    url = _named_database(database_url)
    if url is None:
        raise InvalidRequestError(
            "No database was named.",
            "Pass --database-url. To remove the embedded stack's data, use `down --erase`.",
        )
    if not (yes or dry_run):
        terminal.confirm("Delete Groundwell's index from this database?", "This deletes the index.")
    notes = run(url, dry_run)
    if as_json:
        terminal.show_json({"notes": notes, "dryRun": dry_run})
    else:
        _show([*notes, f"Groundwell {'can be' if dry_run else 'was'} removed."], dry_run)


def chosen_database(option: str | None) -> str:
    """The one that the option or the settings name, or else the embedded stack's."""
    return _named_database(option) or _embedded_database()


def _named_database(option: str | None) -> str | None:
    from groundwell.settings import Settings

    if option == "":
        # An unset shell variable must not quietly stand for another database.
        raise InvalidRequestError("--database-url is empty.", "Give the URL, or omit the option.")
    return option or Settings.from_environment().database_url


def _embedded_database() -> str:
    from groundwell.cli.progress import starting_stack
    from groundwell.connection import is_hosted
    from groundwell.local.stack import Stack
    from groundwell.settings import Settings

    settings = Settings.from_environment()
    if is_hosted(settings):
        raise ConfigurationError(
            "The settings name a hosted project, but not its database.",
            "Pass --database-url or set GROUNDWELL_DATABASE_URL.",
        )
    with starting_stack() as report:
        return Stack(settings).up(report).database_url


def _show(lines: list[str], dry_run: bool = False) -> None:
    terminal.show_text("\n".join([*lines, *["This was a dry run: nothing was changed."] * dry_run]))
