"""The pages of a browser's router: React Router, Vue Router and Angular's."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from groundwell.text.chunking.code.outline import LONGEST_NAME, Import, Route
from groundwell.text.chunking.code.routes.calls import call_at, literal
from groundwell.text.chunking.code.syntax import Syntax
from groundwell.text.chunking.route_paths import UNKNOWN_PREFIX, join_route

_ROUTERS = ("react-router", "react-router-dom", "vue-router", "@angular/router")
_ROUTE_CONFIG = "@react-router/dev/routes"
_VIEWS = ("element", "component", "Component", "lazy", "loadComponent")
_TAG = re.compile(r"<([A-Z][\w.]*)")


class _Declaration(NamedTuple):
    path: str
    view: str | None
    """None if it only groups other routes; empty if its view has no name."""


def page_of(node: Syntax, imports: Sequence[Import]) -> Route | None:
    """A menu's items look just like routes, so the file must import a router."""
    wanted = (_ROUTE_CONFIG,) if node.type == "call_expression" else _ROUTERS
    if not any(each["module"] in wanted for each in imports):
        return None
    page = _declaration(node)
    if page is None or page.view is None or page.path == UNKNOWN_PREFIX:
        return None
    path, is_config = page.path, node.type == "call_expression"
    for outer in node.ancestors():
        if path.startswith("/") and not is_config:
            break
        if (outer.type == "call_expression") == is_config and (parent := _declaration(outer)):
            path = join_route(parent.path, path)
    if not path.startswith(("/", UNKNOWN_PREFIX)):
        # Another file may load these routes below a path of its own.
        path = join_route("" if is_config else UNKNOWN_PREFIX, f"/{path}")
    return Route(method="ANY", path=path[:LONGEST_NAME], handler=page.view, line=node.line)


def _declaration(node: Syntax) -> _Declaration | None:
    if node.type == "call_expression":
        return _from_config(node)
    properties = _properties(node)
    if "path" not in properties and "index" not in properties:
        return None
    path = literal(properties["path"]) if "path" in properties else ""
    view = next((properties[key] for key in _VIEWS if key in properties), None)
    return _Declaration(
        UNKNOWN_PREFIX if path is None else path, _view_name(view) if view else None
    )


def _from_config(node: Syntax) -> _Declaration | None:
    """`route("about", "./about.tsx")`, `index("./home.tsx")` and `prefix("shop", […])`."""
    call = call_at(node)
    if call is None or call.receiver or call.name not in ("route", "index", "prefix"):
        return None
    strings = [""] * (call.name == "index") + [literal(each) for each in call.arguments]
    path, view = [*strings, None, None][:2]
    return _Declaration(UNKNOWN_PREFIX if path is None else path, view)


def _properties(node: Syntax) -> dict[str, Syntax]:
    """Of an object, or of a `<Route>`."""
    if node.type == "object":
        pairs = [pair.operands() for pair in node.children(("pair",))]
    else:
        tag = node.field("open_tag") or node
        name = tag.field("name")
        is_route = tag.type.startswith("jsx") and name and name.text == "Route"
        pairs = [each.operands() for each in tag.children(("jsx_attribute",))] if is_route else []
    return {pair[0].unquoted: _unwrapped(pair[-1]) for pair in pairs}


def _unwrapped(value: Syntax) -> Syntax:
    return (value.operands() or [value])[0] if value.type == "jsx_expression" else value


def _view_name(view: Syntax) -> str:
    """Of `<Guard><Home /></Guard>`, the innermost."""
    if view.type == "identifier":
        return view.text[:LONGEST_NAME]
    tags = _TAG.findall(view.text) if view.type.startswith("jsx") else []
    return "".join(tags[-1:] if view.type == "jsx_element" else tags[:1])[:LONGEST_NAME]
