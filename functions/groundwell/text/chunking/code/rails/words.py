"""What Rails' routes and its schema have in common: keyword options, and the forms of a noun."""

import re

from groundwell.text.chunking.code.outline import LONGEST_NAME
from groundwell.text.chunking.code.routes.calls import Call, literal
from groundwell.text.chunking.code.syntax import Syntax

_SINGULAR = (("ies$", "y"), ("(ss|sh|ch|x|tatus|alias)es$", r"\1"), ("(?<![su])s$", ""))
_PLURAL = (("(?<=[^aeiou])y$", "ies"), ("(ss|sh|ch|x|tatus|alias)$", r"\1es"), ("(?<!s)$", "s"))


def word(node: Syntax | None) -> str | None:
    """The value of a symbol or a plain string."""
    if node and node.type.endswith(("symbol", "bare_string")):
        return node.text.strip(":'\"")[:LONGEST_NAME]
    return literal(node)


def positional(call: Call) -> list[Syntax]:
    return [argument for argument in call.arguments if argument.type != "pair"]


def options(call: Call) -> dict[str, Syntax]:
    """A call's keyword options.

    A pair with a string key, as in `get "/a" => "b#c"`, is left out.
    """
    pairs = ((each.field("key"), each.field("value")) for each in call.arguments)
    return {
        key.text.strip(":"): value for key, value in pairs if key and value and "symbol" in key.type
    }


def singular(noun: str) -> str:
    return _inflected(noun, _SINGULAR)


def plural(noun: str) -> str:
    return _inflected(noun, _PLURAL)


def _inflected(noun: str, rules: tuple[tuple[str, str], ...]) -> str:
    return next((re.sub(end, new, noun) for end, new in rules if re.search(end, noun)), noun)
