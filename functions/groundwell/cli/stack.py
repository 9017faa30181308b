"""The `up`, `down`, `status` and `token` commands."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from uuid import UUID

import typer

from groundwell.cli import options, terminal
from groundwell.errors import ConfigurationError, InvalidRequestError
from groundwell.text.labels import counted

if TYPE_CHECKING:
    from groundwell.local.stack import Stack


def up(
    migrations: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="Apply an app's Supabase migrations, in place of the sample apps.",
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Start the embedded stack in the background.

    Other commands start it when they need it. Its data folder is GROUNDWELL_HOME.
    """
    from groundwell.cli.progress import starting_stack
    from groundwell.cli.status import addresses, show_addresses

    stack = _embedded_stack()
    with starting_stack() as report:
        info, outcome = (
            stack.up_with_migrations(migrations, report) if migrations else (stack.up(report), None)
        )
    stack.keep_running()
    if as_json:
        terminal.show_json(
            {"running": True, **addresses(info), **(asdict(outcome) if outcome else {})}
        )
        return
    if outcome:
        for each in outcome.skipped:
            terminal.warn(f"Skipped {each.place}: {each.reason} {each.statement}".strip())
        terminal.show(f"Applied {counted(len(outcome.applied), 'new migration')}.")
    terminal.show("The stack is running.")
    show_addresses(info)


def down(
    erase: Annotated[bool, typer.Option("--erase", help="Also delete its data and keys.")] = False,
    as_json: options.Json = False,
) -> None:
    """Stop the embedded stack, keeping its data."""
    from groundwell.local.stack import Stack
    from groundwell.settings import Settings

    Stack(Settings.from_environment()).down(erase=erase)
    if as_json:
        terminal.show_json({"running": False})
    else:
        terminal.show(f"The stack is stopped, and its data is {'erased' if erase else 'kept'}.")


def status(
    project: options.OnlyProject = None,
    contract: options.OnlyContract = None,
    scopes: options.Scopes = None,
    collection: options.Collection = None,
    as_json: options.Json = False,
) -> None:
    """Show addresses, models, queues and what is indexed.

    For the scopes that you name, list each document that is pending, skipped or failed.
    With --json, the embedded stack's keys are included.
    """
    from groundwell.cli.progress import open_session
    from groundwell.cli.status import show_overview, show_scope, show_stopped
    from groundwell.connection import is_hosted
    from groundwell.settings import Settings

    settings = Settings.from_environment()
    if project is not None or contract is not None or scopes or collection:
        session = open_session()
        show_scope(session, session.rows(project, contract, scopes, collection), as_json)
    elif is_hosted(settings) or _embedded_stack().info():
        show_overview(open_session(), as_json)
    else:
        show_stopped(settings, as_json)


def token(
    user: Annotated[UUID, typer.Option(metavar="UUID", help="The user's id.")],
    claims: Annotated[
        str,
        typer.Option(metavar="JSON", help='More claims for your policies, such as {"org_id": 7}.'),
    ] = "{}",
    as_json: options.Json = False,
) -> None:
    """Print a signed-in user's token for the embedded stack."""
    from groundwell.cli.progress import starting_stack

    extra, stack = _parse_claims(claims), _embedded_stack()
    with starting_stack() as report:
        stack.up(report)
    made = stack.token(str(user), extra)
    if as_json:
        terminal.show_json({"token": made, "userId": str(user)})
    else:
        terminal.show_text(made)


def _parse_claims(text: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(claims := json.loads(text), dict):
            return claims
    raise InvalidRequestError(
        "--claims is not a JSON object.", """Write it as --claims '{"org_id": 7}'."""
    )


def _embedded_stack() -> "Stack":
    from groundwell.connection import is_hosted
    from groundwell.local.stack import Stack
    from groundwell.settings import Settings

    settings = Settings.from_environment()
    if is_hosted(settings):
        raise ConfigurationError(
            "This command is for the embedded stack, but the settings name a hosted project.",
            "Unset GROUNDWELL_SUPABASE_URL and GROUNDWELL_FUNCTIONS_URL to use the stack.",
        )
    return Stack(settings)
