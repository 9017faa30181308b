"""The `groundwell` command: its list of commands, and how a failure is shown."""

import difflib
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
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
    files,
    indexing,
    model,
    search,
    serve,
    stack,
    suggest,
    terminal,
)
from groundwell.cli.env_file import load_env_file, with_env_file_first
from groundwell.cli.evaluation.command import evaluate
from groundwell.cli.mcp.command import mcp
from groundwell.errors import GroundwellError, InvalidRequestError

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

app.command()(demo.demo)
app.command()(indexing.index)
app.command()(indexing.ingest)
app.command()(indexing.remove)
app.command()(search.search)
app.command()(ask.ask)
app.command()(context.context)
app.command()(code.architecture)
app.command()(code.summary)
app.command()(code.source)
app.command()(code.references)
app.command()(code.calls)
app.command()(files.grep)
app.command()(files.files)
app.command()(search.why)
app.command("eval")(evaluate)
app.command()(mcp)
app.command()(stack.up)
app.command()(stack.down)
app.command()(stack.status)
app.command()(stack.token)
app.command()(indexing.retry)
app.command()(doctor.doctor)
app.command()(suggest.suggest)
app.command()(serve.serve)
app.command()(deploy.deploy)
app.command()(deploy.bundle)
app.add_typer(model.app, name="model")
app.add_typer(database.app, name="db")


@app.callback(invoke_without_command=True)
def _groundwell(
    invocation: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    env_file: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Read GROUNDWELL_ settings from this file, for any command."
        ),
    ] = None,
) -> None:
    """The context engine for apps on Supabase. Start with `groundwell demo`."""
    if version:
        from importlib import metadata

        print(f"groundwell {metadata.version('groundwell')}")
        raise typer.Exit
    if env_file:
        load_env_file(env_file)
    if invocation.invoked_subcommand is None:
        print(invocation.get_help())
    else:
        _warn_of_misspelt_settings()


def _warn_of_misspelt_settings() -> None:
    from groundwell.settings import PREFIX, Settings

    known = [name.upper() for name in Settings.model_fields]
    given = {name.removeprefix(PREFIX) for name in os.environ if name.startswith(PREFIX)}
    for name in sorted(given.difference(known)):
        for meant in difflib.get_close_matches(name, known, n=1, cutoff=0.7):
            terminal.warn(f"{PREFIX}{name} is not a setting. Did you mean {PREFIX}{meant}?")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    arguments = with_env_file_first(list(sys.argv[1:] if arguments is None else arguments))
    # Read here too, because a mistake in the other arguments must still come out as JSON.
    as_json = "--json" in arguments[: arguments.index("--") if "--" in arguments else None]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return app(arguments, prog_name="groundwell", standalone_mode=False) or 0
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "groundwell")
        hint = f"See `{command} --help`."
        if "extra argument" in (message := error.format_message()):
            hint = f"Put quotes around a query or a name that has spaces. {hint}"
        terminal.show_error(InvalidRequestError(message, hint), as_json)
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
