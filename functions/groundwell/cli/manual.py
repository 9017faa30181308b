"""Writes the command reference and the OpenAPI document: `python -m groundwell.cli.manual`."""

import json
from collections.abc import Iterator
from typing import Any

import typer.main

from groundwell.cli.app import app
from groundwell.http import openapi
from groundwell.resources import resource_path

PAGE = resource_path("docs", "cli.md")
OPENAPI = resource_path("docs", "openapi.json")
_MARKER = "<!-- Generated from here on: scripts/dev python -m groundwell.cli.manual -->\n"


def current_page() -> str:
    """The page's own introduction, then each command's help."""
    introduction = PAGE.read_text(encoding="utf-8").partition(_MARKER)[0]
    sections = _sections(typer.main.get_command(app), "groundwell", None)
    return introduction + _MARKER + "".join(sections)


def current_openapi() -> str:
    return json.dumps(openapi.document(), indent=2) + "\n"


def _sections(command: Any, name: str, parent: typer.Context | None) -> Iterator[str]:
    context = command.context_class(command, info_name=name, parent=parent, terminal_width=96)
    yield f"\n### `{context.command_path}`\n\n```text\n{command.get_help(context)}\n```\n"
    for child_name, child in getattr(command, "commands", {}).items():
        yield from _sections(child, child_name, context)


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
    OPENAPI.write_text(current_openapi(), encoding="utf-8")
