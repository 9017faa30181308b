"""`up`, `down`, `status` and `token`."""

from typing import TYPE_CHECKING, Annotated
from uuid import UUID

import typer

from groundwell.cli import options, terminal
from groundwell.errors import ConfigurationError

if TYPE_CHECKING:
    from groundwell.local.stack import Stack


def up(as_json: options.Json = False) -> None:
    """Start the embedded stack in the background.

    Other commands start it when they need it. Its data folder is GROUNDWELL_HOME.
    """
    from groundwell.cli.progress import starting_stack
    from groundwell.cli.status import addresses, show_addresses

    with starting_stack() as report:
        info = _embedded_stack().up(report)
    if as_json:
        terminal.show_json({"running": True, **addresses(info)})
    else:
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
    as_json: options.Json = False,
) -> None:
    """Show addresses, models, queues and what is indexed.

    For one project or contract, list each document that is pending, skipped or failed.
    With --json, the embedded stack's keys are included.
    """
    from groundwell.cli.progress import open_session
    from groundwell.cli.status import show_overview, show_scope, show_stopped
    from groundwell.connection import is_hosted
    from groundwell.settings import Settings

    settings = Settings.from_environment()
    if project is not None or contract is not None:
        session = open_session()
        show_scope(session, session.scope(project, contract), as_json)
    elif is_hosted(settings) or _embedded_stack().info():
        show_overview(open_session(), as_json)
    else:
        show_stopped(settings, as_json)


def token(
    user: Annotated[UUID, typer.Option(metavar="UUID", help="The user's id.")],
    as_json: options.Json = False,
) -> None:
    """Print a signed-in user's token for the embedded stack."""
    from groundwell.cli.progress import starting_stack

    stack = _embedded_stack()
    with starting_stack() as report:
        stack.up(report)
    made = stack.token(str(user))
    if as_json:
        terminal.show_json({"token": made, "userId": str(user)})
    else:
        terminal.show_text(made)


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
