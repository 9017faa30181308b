"""React's server actions, which a browser can call as it would a route."""

from collections.abc import Iterator
from itertools import islice

from groundwell.text.chunking.code.outline import LONGEST_NAME, Route
from groundwell.text.chunking.code.syntax import Syntax
from groundwell.text.chunking.pieces import ACTION

_DECLARATIONS = ("function_declaration", "variable_declarator", "export_specifier")


def actions_in(body: Syntax) -> Iterator[Route]:
    """The server actions that `"use server"` marks: a file's exports, or the function that it
    opens.
    """
    first = next((child for child in body.node.named_children if child.type != "comment"), None)
    if first is None or not body.source.startswith(b"use server", first.start_byte + 1):
        return
    if body.type == "program":
        exports = body.children(("export_statement",))
        marked = [each for export in exports for each in export.find(_DECLARATIONS, depth=2)]
    else:
        # For an arrow function, take the name from the variable that holds it.
        function, holder = islice(body.ancestors(), 2)
        marked = [holder if holder.type in _DECLARATIONS else function]
    for each in marked:
        name = each.field("alias", "name")
        path = name.text[:LONGEST_NAME] if name else "(unnamed)"
        yield Route(method=ACTION, path=path, handler="", line=each.line)
