"""A table for each group of settings, from their definitions."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path

from pydantic.fields import FieldInfo

from groundwell.api.descriptions import description
from groundwell.settings import MEGABYTE, PREFIX, Settings

# In the class's body, a comment after a blank line heads the fields below it.
_HEADING_OR_FIELD = re.compile(
    r"(?<=\n\n)    # (?P<heading>.+)|^    (?P<field>\w+): ", re.MULTILINE
)


def settings_reference() -> str:
    return "".join(_lines())


def _lines() -> Iterator[str]:
    for heading, name in _HEADING_OR_FIELD.findall(inspect.getsource(Settings)):
        if heading:
            yield f"\n## {heading}\n\n| Variable | Default | Meaning |\n|---|---|---|\n"
        else:
            field = Settings.model_fields[name]
            meaning = " ".join(description(Settings, name).split()).replace("|", "\\|")
            secret = "" if field.repr else " Secret."
            yield f"| `{PREFIX}{name.upper()}` | {_default(field)} | {meaning}{secret} |\n"


def _default(field: FieldInfo) -> str:
    match value := field.get_default(call_default_factory=True):
        case None | "":
            return ""
        case Path():
            return f"`~/{value.relative_to(Path.home())}`"
        case bool():
            return f"`{str(value).lower()}`"
        case int() if value and value % MEGABYTE == 0:
            return f"`{value}` ({value // MEGABYTE:,} MB)"
    return f"`{value}`"
