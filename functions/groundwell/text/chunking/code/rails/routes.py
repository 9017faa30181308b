"""The routes of `config/routes.rb`. Each block around a route adds to its path or controller."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from groundwell.text.chunking.code.outline import LONGEST_NAME, Route
from groundwell.text.chunking.code.rails.words import options, plural, positional, singular, word
from groundwell.text.chunking.code.routes.calls import Call, call_at
from groundwell.text.chunking.code.syntax import Syntax
from groundwell.text.chunking.route_paths import UNKNOWN_PREFIX, join_route

_VERBS = ("get", "post", "put", "patch", "delete", "options", "match", "root", "mount")
_RESOURCES = ("resources", "resource")
_SCOPES = (*_RESOURCES, "namespace", "scope", "member", "collection", "controller", "constraints")
# Calls in routes.rb that declare no route.
_SILENT = ("draw", "require", "default_url_options", "extend", "include", "direct", "resolve")
# For each resource action: its HTTP method, whether its path has the record's id, and its suffix.
_ACTIONS = {
    "index": ("GET", False, ""),
    "create": ("POST", False, ""),
    "new": ("GET", False, "new"),
    "show": ("GET", True, ""),
    "edit": ("GET", True, "edit"),
    "update": ("PATCH|PUT", True, ""),
    "destroy": ("DELETE", True, ""),
}


@dataclass(frozen=True)
class _Scope:
    path: str = "/"
    module: str = ""
    controller: str = ""
    action: str = ""
    collection: str = ""
    """The path of the enclosing resource."""
    member: str = ""
    """The path of one of its records."""


def routes_of(call: Call) -> Iterator[Route]:
    yield from _bare_helpers(call)
    scope = None if call.receiver else _scope_around(call.node)
    if scope is None:
        return
    if call.name in _RESOURCES:
        found = [each for name in positional(call) for each in _resource(scope, call, name)]
    elif call.name in _VERBS:
        found = [_route(scope, call)]
    elif call.node.field("block") or call.name in _SILENT or not _is_drawn(call.node):
        found = []
    else:
        # Record an unknown route: a gem's helper, such as `devise_for`, adds routes that cannot be
        # read here.
        found = [("ANY", UNKNOWN_PREFIX, "")]
    for method, path, handler in found:
        yield Route(method=method, path=path[:LONGEST_NAME], handler=handler, line=call.node.line)


def _bare_helpers(call: Call) -> Iterator[Route]:
    """Record an unknown route for each helper without arguments, such as `use_doorkeeper`, which
    the parser sees as a plain name.
    """
    block = call.node.field("block")
    body = block and block.field("body")
    for name in body.children(("identifier",)) if body else ():
        if _is_drawn(name):
            yield Route(method="ANY", path=UNKNOWN_PREFIX, handler="", line=name.line)


def _blocks_around(node: Syntax) -> list[Call]:
    """The calls whose blocks hold a node, the outermost first."""
    holders = (each.parent for each in node.ancestors() if each.type in ("do_block", "block"))
    return list(filter(None, map(call_at, holders)))[::-1]


def _is_drawn(node: Syntax) -> bool:
    return any(
        call.name == "draw" and call.receiver and call.receiver.text.endswith("routes")
        for call in _blocks_around(node)
    )


def _scope_around(node: Syntax) -> _Scope | None:
    """The path and controller that the enclosing blocks give, or None if this is not a routes file.

    A routes file has a `routes.draw` block or, if another one loads it, only routing blocks.
    """
    if any(each.type in ("class", "method", "argument_list") for each in node.ancestors()):
        return None
    blocks = _blocks_around(node)
    if not (_is_drawn(node) or all(call.name in _SCOPES for call in blocks)):
        return None
    scope = _Scope()
    for call in blocks:
        scope = _inside(scope, call)
    return scope


def _inside(scope: _Scope, call: Call) -> _Scope:
    given, first = options(call), next(iter(positional(call)), None)
    if call.name in _RESOURCES and first:
        return _inside_resource(scope, call, first)
    if call.name in ("member", "collection"):
        return replace(scope, path=getattr(scope, call.name) or UNKNOWN_PREFIX)
    if call.name == "controller":
        return replace(scope, controller=word(first) or "")
    if call.name in ("namespace", "scope"):
        module = given.get("module", first if call.name == "namespace" else None)
        return replace(
            scope,
            path=_below(scope.path, given.get("path", first)),
            module=join_route(scope.module, word(module) or ""),
            controller=word(given.get("controller")) or scope.controller,
            action=word(given.get("action")) or scope.action,
        )
    is_engine = call.name == "draw" and call.receiver and "Engine" in call.receiver.text
    # Mark the prefix as unknown inside an engine, a concern or `shallow`, since code elsewhere
    # decides it.
    is_moved = is_engine or call.name in ("concern", "shallow")
    return replace(scope, path=UNKNOWN_PREFIX, controller="") if is_moved else scope


def _inside_resource(scope: _Scope, call: Call, name: Syntax) -> _Scope:
    given, noun = options(call), word(name) or ""
    collection = member = nested = _below(scope.path, given.get("path", name))
    if call.name == "resources":
        key = word(given.get("param")) or "id"
        member, nested = f"{collection}/:{key}", f"{collection}/:{singular(noun)}_{key}"
    if "shallow" in given:
        member, nested = f"{UNKNOWN_PREFIX}/{noun}/:id", UNKNOWN_PREFIX
    usual = noun if call.name == "resources" else plural(noun)
    module = join_route(scope.module, word(given.get("module")) or "")
    return _Scope(nested, module, word(given.get("controller")) or usual, "", collection, member)


def _resource(outer: _Scope, call: Call, name: Syntax) -> Iterator[tuple[str, str, str]]:
    scope, given = _inside_resource(outer, call, name), options(call)
    only = _words(given["only"]) if "only" in given else list(_ACTIONS)
    but = _words(given["except"]) if "except" in given else []
    if None in (*only, *but) or "concerns" in given:
        yield "ANY", UNKNOWN_PREFIX, ""
    for action, (method, has_id, end) in _ACTIONS.items():
        if action in only and action not in but and (call.name, action) != ("resource", "index"):
            path = join_route(scope.member if has_id else scope.collection, end)
            yield method, path, _handler(scope, scope.controller, action)


def _route(scope: _Scope, call: Call) -> tuple[str, str, str]:
    given, first = options(call), next(iter(call.arguments), None)
    path, target = first, given.get("to")
    if first and first.type == "pair":
        path, target = first.field("key"), target or first.field("value")
    if call.name == "root":
        path, target = None, target or first
    elif call.name == "mount":
        name = path.text.partition("(")[0][:LONGEST_NAME] if path else ""
        return "ANY", _below(scope.path, given.get("at", target)), name
    base = {"member": scope.member, "collection": scope.collection}.get(word(given.get("on")) or "")
    verbs = _words(given["via"]) if "via" in given else [call.name.replace("root", "get")]
    method = "|".join(verb.upper() for verb in verbs if verb and verb not in ("match", "all"))
    controller = word(given.get("controller")) or scope.controller
    action = word(given.get("action")) or scope.action
    written = (word(path) or "").strip("/")
    if target:
        controller_named, _, action = (word(target) or "").rpartition("#")
        controller = controller_named or controller
    elif not action and re.fullmatch(r"[\w/]+", written):
        # `get "posts/preview"` is short for `to: "posts#preview"`.
        folder, _, action = written.rpartition("/")
        controller = folder or controller
    full_path = _below(base or scope.path, given.get("path", path))
    return method or "ANY", full_path, _handler(scope, controller, action)


def _below(prefix: str, part: Syntax | None) -> str:
    written = "" if part is None or part.type == "nil" else word(part)
    return UNKNOWN_PREFIX if written is None else join_route(prefix, written)


def _handler(scope: _Scope, controller: str, action: str) -> str:
    if not (controller and action):
        return ""
    module = "" if controller.startswith("/") else scope.module
    return f"{join_route(module, controller).lstrip('/')}#{action}"[:LONGEST_NAME]


def _words(node: Syntax) -> list[str | None]:
    """The values of a list, or of a single value. A computed value gives None."""
    return list(map(word, node.operands() if node.type.endswith("array") else [node]))
