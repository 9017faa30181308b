"""tRPC's procedures: `all: publicProcedure.input(…).query(…)`."""

from groundwell.text.chunking.code.outline import LONGEST_NAME, Route
from groundwell.text.chunking.code.routes.calls import Call
from groundwell.text.chunking.pieces import PROCEDURES


def procedure_of(call: Call) -> Route | None:
    """Its path is its keys in the router, after the router's variable."""
    if call.name.upper() not in PROCEDURES or not call.subject.lower().endswith("procedure"):
        return None
    holders = (n for n in call.node.ancestors() if n.type in ("pair", "variable_declarator"))
    names = [name.unquoted for holder in holders if (name := holder.field("key", "name"))]
    if not names:
        return None
    path = ".".join(reversed(names))[:LONGEST_NAME]
    return Route(method=call.name.upper(), path=path, handler="", line=call.node.line)
