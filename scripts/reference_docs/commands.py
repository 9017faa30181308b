"""Each command's real help output."""

from collections.abc import Iterator
from typing import Any

import typer.main

from groundwell.cli.app import create_app


def command_reference() -> str:
    return "".join(_sections(typer.main.get_command(create_app()), "groundwell", None))


def _sections(command: Any, name: str, parent: typer.Context | None) -> Iterator[str]:
    context = command.context_class(command, info_name=name, parent=parent, terminal_width=96)
    yield f"\n### `{context.command_path}`\n\n```text\n{command.get_help(context)}\n```\n"
    for child_name, child in getattr(command, "commands", {}).items():
        yield from _sections(child, child_name, context)
