"""Where control enters a project: commands, routes, tools, tasks, SQL functions and exports."""

import re
from collections import Counter
from collections.abc import Iterator

from groundwell.engine.blueprint.layout import Entry, Section
from groundwell.engine.blueprint.paths import folder_of, name_of, without_suffix
from groundwell.engine.blueprint.project import Project
from groundwell.engine.store.project_map import Definition, Module
from groundwell.engine.wording import some_of
from groundwell.text.chunking.pieces import COMMAND
from groundwell.text.labels import one_line, verbatim

_KINDS = {
    "command": "Commands in {}",
    "program": "Programs",
    "route": "Routes in {}",
    "tool": "Tools in {}",
    "task": "Tasks in {}",
    "SQL function": "SQL functions in {}",
    "export list": "Exports of {}",
}
_DECORATOR = re.compile(r"\W+(?:[\w.]+(?:\.|::))?(\w+)(?:\(\s*(?:\w+\s*=\s*)?[\"']([^\"']*))?")
_VERB = re.compile(
    r"(?:Http)?(get|post|put|patch|delete|head|options|websocket|route|api_route|request)(?:Mapping)?",
    re.IGNORECASE,
)
_ANY_METHOD = ("ROUTE", "API_ROUTE", "REQUEST")
_METHOD = re.compile(r"\b(GET|POST|PUT|PATCH|DELETE)\b")
_PREFIXES = ("Controller", "RequestMapping", "Route", "Path")
_MARKS = {
    **dict.fromkeys(("command", "Command"), "command"),
    **dict.fromkeys(("tool", "Tool", "function_tool", "McpServerTool"), "tool"),
    **dict.fromkeys(("task", "shared_task", "Scheduled", "Cron", "cloud_event"), "task"),
}
_PROGRAM = re.compile(r"(__main__|main|manage|wsgi|asgi|server)\.(py|[cm]?[jt]s)|Program\.cs")
_DJANGO_COMMAND = re.compile(r"(?:^|/)management/commands/([a-z]\w*)\.py$")
# Next.js, SvelteKit, Nuxt, Astro and Supabase's Edge Functions route by file.
_FILE_ROUTES = (
    re.compile(r"((?:.*?/)?app)((?:/.+)?)/(?:page|route)\.[jt]sx?"),
    re.compile(r"((?:.*?/)?routes)((?:/.+)?)/\+(?:page\.svelte|server\.[jt]s)"),
    re.compile(r"((?:.*?/)?pages)(/[^_].*?)\.(?:[jt]sx?|vue|astro)"),
    re.compile(r"((?:.*?/)?supabase)(/functions/[^_/][^/]*)/index\.[jt]s"),
)
_ROUTE_GROUP = re.compile(r"/\([^/]*\)|/index$")
_MOST_EXPORTS = 8

_Found = tuple[str, str, str]
"""The kind, the file or folder, and the text."""


def entry_points(project: Project) -> Section:
    found = [
        ("command", package.path, f"{name} runs {target}")
        for package in project.manifests.packages
        for name, target in package.commands.items()
    ]
    graph = project.graph
    for module in sorted(project.code.values(), key=lambda m: -graph.file_weight(m.path)):
        found += [
            *_by_path(module, graph.user_count(module.path)),
            *_by_definition(module),
            *_registered(module),
        ]
    found += _exports(project)
    # Kinds take turns, and so do the files of one kind, a few entries at a time.
    in_group: Counter[tuple[str, str]] = Counter()
    rounds = []
    for kind, place, text in dict.fromkeys(found):
        rounds.append((in_group[kind, place] // 12, kind, place, one_line(text, 600)))
        in_group[kind, place] += 1
    spent: Counter[str] = Counter()
    turns = []
    for _, kind, place, text in sorted(rounds, key=lambda item: item[0]):
        group = _KINDS[kind].format(verbatim(place))
        turns.append((spent[kind], Entry(text, kind, group)))
        spent[kind] += len(text) + len(group) * bool(in_group.pop((kind, place), 0))
    entries = [entry for _, entry in sorted(turns, key=lambda turn: turn[0])]
    order = [e.group for e in sorted(entries, key=lambda entry: list(_KINDS).index(entry.kind))]
    return Section("## Entry points", 0.16, entries, is_inline=True, group_order=order)


def _by_path(module: Module, users: int) -> Iterator[_Found]:
    path = module.path
    if _DJANGO_COMMAND.search(path):
        yield "command", f"{folder_of(path)}/", without_suffix(name_of(path))
    elif (_PROGRAM.fullmatch(name_of(path)) and not users) or any(
        map(_is_main, module.definitions)
    ):
        yield "program", "", path
    if match := next(filter(None, (pattern.fullmatch(path) for pattern in _FILE_ROUTES)), None):
        names = [*module.variables, *(definition.name for definition in module.definitions)]
        methods = "|".join(filter(_METHOD.fullmatch, names))
        yield "route", f"{match[1]}/", f"{methods} {_ROUTE_GROUP.sub('', match[2]) or '/'}".strip()


def _is_main(definition: Definition) -> bool:
    return definition.name in ("main", "Main") and definition.kind in ("function", "method")


def _registered(module: Module) -> Iterator[_Found]:
    for route in module.routes:
        if route.method == COMMAND:
            yield "command", module.path, route.path
            continue
        handler = re.findall(r"\w+", route.handler.partition(".as_view")[0].partition(",")[0])
        yield "route", module.path, _route(route.method, route.path, "".join(handler[-1:]))


def _by_definition(module: Module) -> Iterator[_Found]:
    prefixes = {}
    for definition in module.definitions:
        is_exposed = definition.parent in ("", "public") and definition.kind == "function"
        if is_exposed and module.path.endswith(".sql"):
            yield "SQL function", f"{folder_of(module.path) or '.'}/", definition.name
        for mark in filter(None, map(_DECORATOR.match, definition.decorators)):
            word, argument = mark[1], mark[2] or ""
            if definition.kind == "class" and word in _PREFIXES:
                prefixes[definition.name] = argument
            elif word in _MARKS:
                yield _MARKS[word], module.path, definition.name
            # `@patch("module.name")` is no route.
            elif (verb := _VERB.fullmatch(word)) and (word[0].isupper() or argument[:1] in "/"):
                method = verb[1].upper()
                if method in _ANY_METHOD:
                    method = "|".join(_METHOD.findall(mark.string))
                prefix = prefixes.get(definition.parent.rpartition(".")[2], "")
                path = "/".join(filter(None, (prefix.rstrip("/"), argument.lstrip("/"))))
                path = "/" + path.lstrip("/")
                yield "route", module.path, _route(method, path, definition.name)


def _route(method: str, path: str, handler: str) -> str:
    route = f"{method.removeprefix('ANY')} {path or '/'}".strip()
    return f"{route} -> {handler}" if handler else route


def _exports(project: Project) -> Iterator[_Found]:
    """What a library offers: the outermost indexes first, and those that are imported most."""
    graph = project.graph
    shallowest = min((path.count("/") for path in graph.offers), default=0)

    def prominence(path: str) -> float:
        return (10 + graph.user_count(path)) / (1 + path.count("/") - shallowest)

    for path in sorted(graph.offers, key=lambda path: -prominence(path)):
        main = {origin: graph.main_names(origin) for origin in dict(graph.offers[path])}
        weights = {name: main[origin].get(name, 0) for origin, name in graph.offers[path]}
        names = sorted(weights, key=lambda name: -weights[name])
        yield (
            "export list",
            path,
            some_of(names, _MOST_EXPORTS * (2 if path.count("/") == shallowest else 1)),
        )
