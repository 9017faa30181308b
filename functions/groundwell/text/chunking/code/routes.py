"""Routes and commands that a call registers: `app.get("/x", show)`, `add_parser("export")`."""

import re

from groundwell.text.chunking.code.outline import LONGEST_NAME, Route, condensed
from groundwell.text.chunking.code.syntax import Syntax
from groundwell.text.chunking.pieces import COMMAND

_METHODS = ("get", "post", "put", "patch", "delete", "head", "options")
_MOUNTS = ("all", "use", "route", "mount", "handle", "handlefunc", "add_url_rule", "add_api_route")
# Django's patterns have no leading slash.
_PATTERNS = ("path", "re_path")
_CALLEE = re.compile(rf"(?:\b|Map)({'|'.join(_METHODS + _MOUNTS + _PATTERNS)})\s*\Z", re.IGNORECASE)
# `client.get("/x", options)` has the same shape, but it sends a request.
_SENDER = re.compile(r"client|axios|http|requests?\b|session|fetch|\bapi\b|cache|\$", re.IGNORECASE)
_STRING = re.compile(r"""[r@]?(["'`])(?:([A-Z]{3,7}) )?(.*)\1""")
_NOT_HANDLERS = ("object", "dictionary", "keyword_argument", "string", "none", "null", "nil")
# As Commander, yargs, argparse and Click name a command; as Click and Typer take a function.
_COMMAND_BY_NAME = re.compile(r"\.(?:command|add_parser)\Z")
_COMMAND_BY_FUNCTION = re.compile(r"\.(?:add_command|command\(\))\Z")
_COMMAND_NAME = re.compile(r"""["'`]([a-z][\w:-]*)(?:["'`]\Z| [<\[])""")
# `db.command("ping")` sends one.
_DATABASE = re.compile(r"(?:db|database|admin|client)\W*\.command\Z", re.IGNORECASE)


def command_of(call: Syntax) -> Route | None:
    arguments = call.field("arguments")
    if arguments is None or (call.parent and call.parent.type == "decorator"):
        return None
    callee, name = _callee(call, arguments), None
    if _COMMAND_BY_NAME.search(callee) and not _DATABASE.search(callee):
        name = _COMMAND_NAME.match(_first_of(arguments))
    elif _COMMAND_BY_FUNCTION.search(callee):
        name = re.fullmatch(r"(?:\w+\.)*([^\W_]\w*)", _first_of(arguments))
    if name is None:
        return None
    return Route(method=COMMAND, path=name[1][:LONGEST_NAME], handler="", line=arguments.line)


def route_of(call: Syntax) -> Route | None:
    arguments = call.field("arguments")
    if arguments is None or arguments.node.named_child_count < 2:
        return None
    callee = _callee(call, arguments)
    match = _CALLEE.search(callee)
    if match is None or (call.parent and call.parent.type == "decorator"):
        return None
    verb = match[1].lower()
    operands = arguments.operands()
    path = _STRING.fullmatch(operands[0].text) if operands else None
    handlers = [operand for operand in operands[1:] if operand.type not in _NOT_HANDLERS]
    if path is None or not handlers:
        return None
    is_pattern = verb in _PATTERNS and call.type == "call"
    is_request = verb in _METHODS and _SENDER.search(callee.replace("$app", "app"))
    if not is_pattern and (is_request or not path[3].startswith("/")):
        return None
    return Route(
        method=verb.upper() if verb in _METHODS else path[2] or "ANY",
        path=path[3][:LONGEST_NAME],
        handler=_handler(handlers[-1]),
        line=arguments.line,
    )


def _callee(call: Syntax, arguments: Syntax) -> str:
    """Its end, which is enough to tell what is called."""
    end = arguments.node.start_byte
    return call.between(max(call.node.start_byte, end - 40), end)


def _first_of(arguments: Syntax) -> str:
    return next((operand.text for operand in arguments.operands()), "")


def _handler(node: Syntax) -> str:
    """Empty for a function that is written in place."""
    is_inline = any(word in node.type for word in ("func", "lambda", "closure"))
    return "" if is_inline else condensed(node.text, LONGEST_NAME)
