"""The parts of docs/ that are generated from the code."""

import json
from pathlib import Path

from groundwell.http import openapi
from groundwell.resources import resource_path
from reference_docs.commands import command_reference
from reference_docs.settings import settings_reference

_MARKER = "<!-- Generated from here on: scripts/references -->\n"


def current_references() -> dict[Path, str]:
    """What each generated file should hold. A page keeps its own introduction."""
    docs = resource_path("docs")
    files = {docs / "openapi.json": json.dumps(openapi.document(), indent=2) + "\n"}
    for name, body in {"cli.md": command_reference(), "settings.md": settings_reference()}.items():
        page = docs / "reference" / name
        introduction = page.read_text(encoding="utf-8").partition(_MARKER)[0]
        files[page] = introduction + _MARKER + body
    return files
