"""The `groundwell` command: its list of commands, and how a failure is shown."""

import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from groundwell.cli import (
    ask,
    code,
    context,
    database,
    demo,
    deploy,
    doctor,
    indexing,
    mcp,
    model,
    search,
    stack,
    terminal,
)
from groundwell.errors import GroundwellError, InvalidRequestError

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)

_COMMANDS: tuple[Callable[..., None], ...] = (
    demo.demo,
    indexing.index,
    indexing.ingest,
    search.search,
    ask.ask,
    context.context,
    code.architecture,
    code.summary,
    code.source,
    code.references,
    search.why,
    mcp.mcp,
    stack.up,
    stack.down,
    stack.status,
    stack.token,
    indexing.retry,
    doctor.doctor,
    deploy.deploy,
    deploy.bundle,
)
for _command in _COMMANDS:
    app.command()(_command)
app.add_typer(model.app, name="model")
app.add_typer(database.app, name="db")


@app.callback(invoke_without_command=True)
def _groundwell(
    invocation: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """The context engine for apps on Supabase. Start with `groundwell demo`."""
    if version:
        from importlib import metadata

        print(f"groundwell {metadata.version('groundwell')}")
        raise typer.Exit
    if invocation.invoked_subcommand is None:
        print(invocation.get_help())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    # Read here too, because a mistake in the other arguments must still come out as JSON.
    as_json = "--json" in arguments[: arguments.index("--") if "--" in arguments else None]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return app(arguments, prog_name="groundwell", standalone_mode=False) or 0
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "groundwell")
        hint = f"See `{command} --help`."
        terminal.show_error(InvalidRequestError(error.format_message(), hint), as_json)
        return error.exit_code
    except GroundwellError as error:
        terminal.show_error(error, as_json)
    except typer.Abort:
        terminal.show_error(GroundwellError("Cancelled.", code="cancelled"), as_json)
    except Exception as error:
        if os.environ.get("GROUNDWELL_DEBUG"):
            raise
        hint = "Run it again with GROUNDWELL_DEBUG=1 for a traceback."
        terminal.show_error(GroundwellError(f"{type(error).__name__}: {error}", hint), as_json)
    return 1
