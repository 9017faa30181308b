"""Routes that are registered by a call, such as `app.get("/x", show)` or `path("x/", view)`."""

import re

from groundwell.chunking.code.outline import LONGEST_NAME, Route, condensed
from groundwell.chunking.code.syntax import Syntax

_METHODS = ("get", "post", "put", "patch", "delete", "head", "options")
_MOUNTS = ("all", "use", "route", "mount", "handle", "handlefunc", "add_url_rule", "add_api_route")
# Django's patterns have no leading slash.
_PATTERNS = ("path", "re_path")
_CALLEE = re.compile(rf"(?:\b|Map)({'|'.join(_METHODS + _MOUNTS + _PATTERNS)})\s*\Z", re.IGNORECASE)
# `client.get("/x", options)` has the same shape, but it sends a request.
_SENDER = re.compile(r"client|axios|http|requests?\b|session|fetch|\bapi\b|cache|\$", re.IGNORECASE)
_STRING = re.compile(r"""[r@]?(["'`])(?:([A-Z]{3,7}) )?(.*)\1""")
_NOT_HANDLERS = ("object", "dictionary", "keyword_argument", "string", "none", "null", "nil")


def route_of(call: Syntax) -> Route | None:
    arguments = call.field("arguments")
    if arguments is None or arguments.node.named_child_count < 2:
        return None
    end = arguments.node.start_byte
    callee = call.between(max(call.node.start_byte, end - 40), end)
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


def _handler(node: Syntax) -> str:
    """Empty for a function that is written in place."""
    is_inline = any(word in node.type for word in ("func", "lambda", "closure"))
    return "" if is_inline else condensed(node.text, LONGEST_NAME)
