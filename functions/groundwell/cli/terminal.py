"""Everything that commands print passes through here, so that users' text stays text."""

import json
import re
import sys
from typing import TYPE_CHECKING

import typer
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from groundwell.errors import GroundwellError, InvalidRequestError
from groundwell.text.labels import counted

if TYPE_CHECKING:
    from groundwell.api.base import Freshness, Message
    from groundwell.api.code import TextReply

# Controls other than tab and newline, direction overrides, and bytes that were never decoded.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CARRIAGE_RETURN = re.compile(r"\r\n?")
_PIPE_WIDTH = 120


def console(*, stderr: bool = False) -> Console:
    """Results go to stdout; progress and warnings to stderr. Neither reads markup."""
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def safe(text: str) -> str:
    """The text with whatever a terminal would obey spelt out, such as `\\x1b`."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], _CARRIAGE_RETURN.sub("\n", text))


def line(text: object, style: str = "") -> Text:
    """A value that has to stay on one line, such as a file's name."""
    return Text(safe(str(text)).replace("\n", "\\n").replace("\t", " "), style=style)


def show(*renderables: RenderableType, stderr: bool = False) -> None:
    """Print each on its own line. Text is left for the terminal to wrap, so it can be copied."""
    target = console(stderr=stderr)
    for renderable in renderables:
        target.print(renderable, soft_wrap=isinstance(renderable, Text | str))


def show_text(text: str) -> None:
    """Print a document unstyled and unwrapped, with its tabs."""
    print(safe(text), end="" if text.endswith(("\n", "\r")) else "\n", flush=True)


def show_json(value: "Message | dict[str, object]") -> None:
    plain = value if isinstance(value, dict) else value.model_dump(mode="json")
    print(json.dumps(plain, indent=2), flush=True)


def show_reply(reply: "TextReply", as_json: bool) -> None:
    if as_json:
        show_json(reply)
    else:
        show_text(reply.text)
        warn_unless_fresh(reply.freshness)


def warn(message: str) -> None:
    show(Text.assemble(("Note: ", "bold yellow"), safe(message)), stderr=True)


def warn_unless_fresh(freshness: "Freshness", *, failures_shown: bool = False) -> None:
    failed = 0 if failures_shown else freshness.failed
    counts = (
        (freshness.pending, "document", "not searchable yet"),
        (freshness.unembedded, "chunk", "without a vector so far"),
        (failed, "document", "failed; `groundwell status --project` or `--contract` says why"),
    )
    if notes := [f"{counted(number, noun)} {state}" for number, noun, state in counts if number]:
        warn(f"{', '.join(notes)}.")
    if freshness.degraded:
        warn(f"Degraded: {freshness.degraded}")


def confirm(question: str, consequence: str, hint: str = "Pass --yes to go ahead.") -> None:
    """Return only if the user agrees. With nobody to ask, `consequence` is the error."""
    if not sys.stdin.isatty():
        raise InvalidRequestError(consequence, hint)
    typer.confirm(safe(question), abort=True, err=True)


def show_error(error: GroundwellError, as_json: bool) -> None:
    if as_json:
        show_json(dict(error.as_json()))
        return
    show(Text.assemble(("Error: ", "bold red"), safe(error.message)), stderr=True)
    if error.hint:
        show(Text(safe(error.hint)), stderr=True)


def table(*headers: str, numeric: tuple[str, ...] = ()) -> Table:
    """A plain table that folds a long cell instead of cutting it. Blank headers are hidden."""
    made = Table(box=None, pad_edge=False, header_style="dim", show_header=any(headers))
    for header in headers:
        made.add_column(header, justify="right" if header in numeric else "left", overflow="fold")
    return made
