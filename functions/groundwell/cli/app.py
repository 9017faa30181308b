"""The `groundwell` command: its list of commands, and how a failure is shown."""

import atexit
import difflib
import gc
import io
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated

import typer

from groundwell.cli import terminal
from groundwell.cli.env_file import load_env_file, with_env_file_first
from groundwell.errors import GroundwellError, InvalidRequestError

# name: "module:function" below this package, or "module:app" for a group of commands
_COMMANDS = {
    "demo": "demo:demo",
    "index": "indexing:index",
    "ingest": "indexing:ingest",
    "remove": "indexing:remove",
    "search": "search:search",
    "ask": "ask:ask",
    "context": "context:context",
    "architecture": "code:architecture",
    "summary": "code:summary",
    "source": "code:source",
    "references": "code:references",
    "calls": "code:calls",
    "grep": "files:grep",
    "files": "files:files",
    "why": "search:why",
    "eval": "evaluation.command:evaluate",
    "mcp": "mcp.command:mcp",
    "up": "stack:up",
    "down": "stack:down",
    "status": "stack:status",
    "token": "stack:token",
    "retry": "indexing:retry",
    "doctor": "doctor:doctor",
    "suggest": "suggest:suggest",
    "serve": "serve:serve",
    "deploy": "deploy:deploy",
    "bundle": "deploy:bundle",
    "model": "model:app",
    "db": "database:app",
}


def create_app(names: Iterable[str] = _COMMANDS) -> typer.Typer:
    """Build the program with only these commands, since importing each one adds to the start-up
    time.
    """
    app = typer.Typer(
        callback=_groundwell,
        invoke_without_command=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in names:
        command = resolve_name(f"groundwell.cli.{_COMMANDS[name]}")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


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


def _speed_up_imports() -> None:
    # Skip httpx's own optional command line, which it would import with click and pygments.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    # Imports make many objects that stay in use. By default, Python would scan them for cycles
    # many times while a command starts, and once more as it ends.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Without `arguments`, this is the whole program."""
    if arguments is None:
        _speed_up_imports()
    arguments = with_env_file_first(list(sys.argv[1:] if arguments is None else arguments))
    # Look for --json before parsing, so that an error in the other arguments is printed as JSON
    # too.
    as_json = "--json" in arguments[: arguments.index("--") if "--" in arguments else None]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app = create_app(_COMMANDS.keys() & arguments[:1] or _COMMANDS)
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
