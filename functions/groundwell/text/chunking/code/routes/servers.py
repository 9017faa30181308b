"""A server's routes, `app.get("/x", show)`, and its mounts, `app.use("/x", router)`."""

import re

from groundwell.text.chunking.code.outline import LONGEST_NAME, Mount, Route, condensed
from groundwell.text.chunking.code.routes.calls import Call, call_at, is_function, literal
from groundwell.text.chunking.code.routes.routers import Router, Routers, prefix_option
from groundwell.text.chunking.code.syntax import Syntax
from groundwell.text.chunking.route_paths import UNKNOWN_PREFIX, join_route

_METHODS = ("get", "post", "put", "patch", "delete", "head", "options")
_ANY_METHOD = ("all", "any", "route", "handle", "handlefunc", "add_url_rule", "add_api_route")
_DECORATORS = (*_METHODS, "route", "api_route", "websocket")
_DJANGO = ("path", "re_path")
_MOUNTS = ("use", "mount", "nest", "merge", "route")
_MOUNTS_WITH_AN_OPTION = ("include_router", "register_blueprint", "register", "add_namespace")
_FLASK_MOUNTS = ("register_blueprint", "add_namespace")
# Calls that generate routes from a class, which are reported as not understood. The first kind
# (Django REST framework, Laravel) counts only on a router; the second (Flask-RESTful, Hono) always.
_RESOURCES = ("register", "resource", "apiresource")
_SURE_RESOURCES = ("add_resource", "openapi")
_ROUTER_NAME = re.compile(r"\$?(r|\w*(router|routes?|group|mux|fastify))", re.IGNORECASE)
_SENDER_NAME = re.compile(r"client|axios|http|req|session|fetch|api$|cache|^\$$", re.IGNORECASE)
_NOT_HANDLERS = ("object", "dictionary", "keyword_argument", "string", "none", "null", "nil")
_METHOD_AND_PATH = re.compile(r"(?:([A-Z]{3,7}) +)?(.*)")
_LISTED_METHOD = re.compile(r"""["'](GET|POST|PUT|PATCH|DELETE)["']""")
_TARGET = re.compile(r"""(?:require|include)\(\(?\s*["']([^"']+)|(?:include\()?([\w$.:]+)""")


def route_of(call: Call, routers: Routers) -> Route | None:
    verb = call.name.removeprefix("Map").lower()
    if verb in _RESOURCES + _SURE_RESOURCES and call.arguments[1:]:
        is_router = verb in _SURE_RESOURCES or _ROUTER_NAME.fullmatch(call.subject)
        return _not_understood(call) if is_router else None
    if verb not in _DECORATORS + _ANY_METHOD + _DJANGO or not call.arguments:
        return None
    if call.node.parent and call.node.parent.type == "decorator":
        return _decorated(call, verb, routers) if call.node.type == "call" else None
    path, handlers = literal(call.arguments[0]), call.arguments[1:]
    if path is None and any(link.name == "route" for link in call.chain[:-1]):
        path, handlers = "", call.arguments
    handlers = [handler for handler in handlers if handler.type not in _NOT_HANDLERS]
    if not handlers:
        return None
    if path is None:
        is_route = _url_list(call) if verb in _DJANGO else routers.before(call).is_certain
        return _not_understood(call) if is_route else None
    if verb in _DJANGO:
        router = _url_list(call)
        return router and _route(call, router, "", path.strip("^$"), _handler(handlers[0]))
    router = routers.before(call)
    parts = _METHOD_AND_PATH.fullmatch(path)
    if parts is None or not _registers(call, router, parts[2], handlers[-1]):
        return None
    method = verb.upper() if verb in _METHODS else parts[1] or ""
    return _route(call, router, method, parts[2], _handler(handlers[-1]))


def mount_of(call: Call, routers: Routers) -> Mount | None:
    verb = call.name.lower()
    if verb not in _MOUNTS + _MOUNTS_WITH_AN_OPTION + _DJANGO or not call.arguments:
        return None
    first, last = call.arguments[0], call.arguments[-1]
    path = literal(first)
    if verb in _DJANGO:
        last = call.arguments[:2][-1]
        router = _url_list(call) if last.text.startswith("include(") else None
        path = path and path.strip("^$")
    elif verb == "route" and (len(call.arguments) != 2 or last.type != "identifier"):
        # `route` mounts a router only in Hono's form, `route(path, router)`.
        return None
    else:
        router = routers.before(call) if call.receiver else None
        if verb in _MOUNTS_WITH_AN_OPTION:
            is_given = verb == "add_namespace" and first is not last and last.type == "string"
            option = prefix_option(call, "path" if verb == "add_namespace" else "prefix")
            path, last = literal(last) if is_given else option, first
        elif first is last:
            path = ""
    target = _TARGET.match(last.text)
    if router is None or target is None or is_function(last):
        return None
    if router.name and not (router.is_certain or _ROUTER_NAME.fullmatch(router.name)):
        return None
    return Mount(
        router=router.name,
        path=join_route(router.prefix, UNKNOWN_PREFIX if path is None else path),
        target=(target[1] or target[2])[:LONGEST_NAME],
        is_module=bool(target[1]),
        replaces_base=verb in _FLASK_MOUNTS and path != "",
    )


def _registers(call: Call, router: Router, path: str, handler: Syntax) -> bool:
    """Whether a call registers a route, unlike a request such as `client.get("/x", options)`."""
    if call.name == "Route":
        # Chi's `Route` only groups the routes in its callback, so it is not a route itself.
        return False
    if call.name.startswith("Map") or call.subject == "Route":
        return True
    holder = call.holder.type if call.holder else ""
    if holder.startswith("await") or not (path.startswith("/") or (router.prefix and not path)):
        return False
    if call.receiver is None:
        return False
    if router.is_certain or _ROUTER_NAME.fullmatch(call.subject) or call.name.startswith("Handle"):
        return True
    if holder != "expression_statement" or _SENDER_NAME.search(call.subject):
        return False
    # The call's result is unused. Count it as a route if it is made on the application, has an
    # inline handler, or has a method in capitals, as in Go's frameworks.
    return not router.name or is_function(handler) or call.name.isupper()


def _decorated(call: Call, verb: str, routers: Routers) -> Route | None:
    """The route of a decorator such as `@app.get("/x")`, but not of `@patch("module.name")`."""
    path = literal(call.arguments[0])
    function = next(filter(None, (n.field("definition") for n in call.node.ancestors())), None)
    name = function and function.field("name")
    if verb not in _DECORATORS or function is None or name is None:
        return None
    router = routers.before(call) if call.receiver else Router(verb)
    if path is None or path[:1] not in "/":
        return _not_understood(call) if router.is_certain else None
    listed = "|".join(_LISTED_METHOD.findall(call.node.text) or _methods_of_class(function))
    method = listed if verb.endswith("route") else verb.upper()
    return _route(call, router, method, path, name.text[:LONGEST_NAME])


def _methods_of_class(definition: Syntax) -> list[str]:
    """The HTTP methods that a class-based route defines, such as GET for its `get`."""
    members = definition.find(("function_definition",)) if "class" in definition.type else ()
    names = (name.text for member in members if (name := member.field("name")))
    return [name.upper() for name in names if name in _METHODS]


def _not_understood(call: Call) -> Route:
    return Route(method="ANY", path=UNKNOWN_PREFIX, handler="", line=call.line)


def _url_list(call: Call) -> Router | None:
    """The Django list, such as `urlpatterns`, that holds a `path` call, with its prefix."""
    if call.receiver or not call.node.parent or call.node.parent.type != "list":
        return None
    prefix = ""
    for outer in call.node.ancestors():
        if target := outer.field("left") if outer.type.endswith("assignment") else None:
            return Router(target.text[:LONGEST_NAME], prefix, is_certain=True)
        if (around := call_at(outer)) and around.name in _DJANGO and around.arguments:
            written = literal(around.arguments[0])
            prefix = join_route(UNKNOWN_PREFIX if written is None else written.lstrip("^"), prefix)
    return None


def _route(call: Call, router: Router, method: str, path: str, handler: str) -> Route:
    path = join_route(router.prefix, path)[:LONGEST_NAME]
    route = Route(method=method or "ANY", path=path, handler=handler, line=call.line)
    if router.name:
        route["router"] = router.name
    if router.base:
        route["base"] = router.base
    return route


def _handler(node: Syntax) -> str:
    """The handler's source text, or "" for an inline function."""
    return "" if is_function(node) else condensed(node.text, LONGEST_NAME)
