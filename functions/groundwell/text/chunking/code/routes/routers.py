"""Follows the routers of one file, and the prefixes that their constructors and groups add."""

import re
from typing import NamedTuple

from groundwell.text.chunking.code.outline import LONGEST_NAME
from groundwell.text.chunking.code.routes.calls import Call, call_at, is_function, literal
from groundwell.text.chunking.route_paths import UNKNOWN_PREFIX, join_route

# Matches the constructors of an application, whose routes have no prefix. A router, below, may be
# mounted under any.
_NEW_APPLICATION = re.compile(
    r"express|[fF]astify|FastAPI|Flask|Quart|Sanic|Starlette|Koa|\w+\.NewServeMux"
    r"|(gin|echo|fiber|iris)\.(New|Default)"
)
_NEW_ROUTER = re.compile(r"(\w+\.)?((API|New)?Router|Blueprint|(OpenAPI)?Hono|Elysia)|Router\.new")
_APPLICATION_NAME = re.compile(r"\$?(app|application|server|http|\w*[mM]ux)")
_GROUPS = ("group", "mapgroup", "pathprefix", "basepath", "prefix", "party", "scope")
_OPTION_VALUE = r"""['"]?\s*(?:=>|[=:])\s*(?:(['"])([^'"$]*)\1\s*(?:[,)}\]]|$))?"""
_BODIES = ("block", "statement_block", "compound_statement")


class Router(NamedTuple):
    name: str
    """The name of the router that `prefix` is relative to. Empty for the application itself."""
    prefix: str = ""
    is_certain: bool = False
    """Whether the file itself shows that this is a router."""
    base: str = ""
    """The prefix that its constructor gave."""


class _Extent(NamedTuple):
    start: int
    end: int
    router: Router


class Routers:
    def __init__(self) -> None:
        self._variables: dict[str, _Extent] = {}
        self._blocks: list[_Extent] = []
        """The route groups whose callbacks enclose the current node, innermost last."""

    def note(self, call: Call) -> None:
        """If a call creates a router or a group, record it for the calls inside it and after it."""
        is_group = _own_prefix(call) is not None
        if not (is_group or self._constructed(call)):
            return
        router, node = self.after(call), call.node.node
        if is_group and (arguments := call.node.field("arguments")):
            self._blocks.append(_Extent(arguments.node.start_byte, node.end_byte, router))
        # Koa's `router.prefix("/x")` changes the router itself.
        variable = call.variable or (call.subject if call.name == "prefix" else "")
        known = self._variables.get(variable)
        # Keep a router already recorded for this chain: its last call is visited first, and has the
        # whole prefix.
        if variable and variable != "Route" and not (known and known.start >= node.start_byte):
            body = next((n.node for n in call.node.ancestors() if n.type in _BODIES), None)
            end = body.end_byte if body else len(call.node.source)
            self._variables[variable] = _Extent(node.end_byte, end, router)

    def before(self, call: Call) -> Router:
        """The router that a call is made on."""
        router = self._start_of(call)
        for link in call.chain[:-1]:
            router = _extended(router, link)
        return router

    def after(self, call: Call) -> Router:
        return _extended(self.before(call), call)

    def _constructed(self, call: Call) -> Router | None:
        if call.name != "Api" or not call.arguments:
            return _constructed(call)
        # Flask-RESTX's `Api` adds its routes to the application or blueprint that it is given.
        first = call.arguments[0]
        if (inner := call_at(first)) and _constructed(inner):
            return Router("", prefix_option(inner), is_certain=True)
        known, prefix = self._variables.get(first.text), prefix_option(call)
        return known and known.router._replace(prefix=join_route(known.router.prefix, prefix))

    def _start_of(self, call: Call) -> Router:
        if constructed := self._constructed(call.chain[0]):
            return constructed
        at, subject = call.node.node.start_byte, call.subject
        while self._blocks and self._blocks[-1].end <= at:
            self._blocks.pop()
        known = [*self._blocks[-2:], self._variables.get(subject)]
        if around := [each for each in known if each and each.start <= at < each.end]:
            return max(around, key=lambda extent: extent.start).router
        return Router("" if _APPLICATION_NAME.fullmatch(subject) else subject)


def prefix_option(call: Call, option_name: str = "prefix") -> str:
    """The prefix in a call's options, such as `url_prefix="/x"` or `{prefix: "/x"}`."""
    for argument in call.arguments:
        if not is_function(argument) and (
            option := re.search(option_name + _OPTION_VALUE, argument.text)
        ):
            return option[2] if option[1] else UNKNOWN_PREFIX
    return ""


def _constructed(call: Call) -> Router | None:
    is_plain = call.receiver is None or not call.receiver.node.named_child_count
    callee = f"{call.receiver.text}.{call.name}" if call.receiver and is_plain else call.name
    if _NEW_APPLICATION.fullmatch(callee):
        return Router("", is_certain=True)
    if _NEW_ROUTER.fullmatch(callee):
        base = prefix_option(call)
    elif callee == "Namespace" and call.arguments and (name := literal(call.arguments[0])):
        base = prefix_option(call, "path") or f"/{name}"
    else:
        return None
    return Router(call.variable or "router", base, is_certain=True, base=base)


def _extended(router: Router, call: Call) -> Router:
    prefix = _own_prefix(call)
    if prefix is None:
        return router
    return router._replace(prefix=join_route(router.prefix, prefix)[:LONGEST_NAME], is_certain=True)


def _own_prefix(call: Call) -> str | None:
    """What a call that groups routes adds to their paths. None for any other call."""
    name = call.name.lower()
    if name not in (*_GROUPS, "route"):
        return None
    arguments = call.arguments
    # `route` with one argument is a group too, as in Express's `router.route("/x").get(show)`.
    if not (name in _GROUPS or any(map(is_function, arguments)) or len(arguments) == 1):
        return None
    if call.node.parent and call.node.parent.type == "decorator":
        return None
    if not arguments or is_function(arguments[0]):
        return ""
    if arguments[0].type in ("array_creation_expression", "object"):
        return prefix_option(call)
    written = literal(arguments[0])
    return UNKNOWN_PREFIX if written is None else written
