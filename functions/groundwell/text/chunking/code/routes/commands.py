"""Commands that a call registers, as Commander, yargs, argparse, Click and Typer do it."""

import re

from groundwell.text.chunking.code.outline import LONGEST_NAME, Route
from groundwell.text.chunking.code.routes.calls import Call
from groundwell.text.chunking.pieces import COMMAND

_NAME = re.compile(r"""["'`]([a-z][\w:-]*)(?:["'`]\Z| [<\[])""")
_FUNCTION = re.compile(r"(?:\w+\.)*([^\W_]\w*)")
# `db.command("ping")` sends one.
_DATABASE = re.compile(r"(?:db|database|admin|client)\W*\Z", re.IGNORECASE)


def command_of(call: Call) -> Route | None:
    if call.name not in ("", "command", "add_parser", "add_command") or not call.arguments:
        return None
    if call.node.parent and call.node.parent.type == "decorator":
        return None
    first, name = call.arguments[0].text, None
    if call.name in ("command", "add_parser"):
        if call.receiver and not _DATABASE.search(call.receiver.text[-40:]):
            name = _NAME.match(first)
    elif call.name or (
        (callee := call.node.field("function")) and callee.text.endswith(".command()")
    ):
        name = _FUNCTION.fullmatch(first)
    if name is None:
        return None
    return Route(method=COMMAND, path=name[1][:LONGEST_NAME], handler="", line=call.line)
