"""Where control enters a project: commands, routes, functions, tools, tasks and exports."""

import re
from collections import Counter
from collections.abc import Iterator

from groundwell.engine.blueprint.layout import Entry, Section
from groundwell.engine.blueprint.paths import folder_of, is_below, name_of, without_suffix
from groundwell.engine.blueprint.project import Project
from groundwell.engine.blueprint.routes import Routes
from groundwell.engine.blueprint.routes.files import is_middleware
from groundwell.engine.store.project_map import Definition, Module
from groundwell.engine.wording import some_of
from groundwell.text.chunking.pieces import ACTION, COMMAND, PROCEDURES
from groundwell.text.labels import one_line, verbatim

_KINDS = {
    "command": "Commands in {}",
    "program": "Programs",
    "middleware file": "Middleware",
    "route": "Routes in {}",
    "server action": "Server actions in {}",
    "tRPC procedure": "tRPC procedures in {}",
    "Edge Function": "Edge Functions in {}",
    "tool": "Tools in {}",
    "task": "Tasks in {}",
    "SQL function": "SQL functions in {}",
    "export list": "Exports of {}",
}
_DECORATOR = re.compile(r"\W+(?:[\w.]+(?:\.|::))?(\w+)")
_MARKS = {
    **dict.fromkeys(("command", "Command"), "command"),
    **dict.fromkeys(("tool", "Tool", "function_tool", "McpServerTool"), "tool"),
    **dict.fromkeys(("task", "shared_task", "Scheduled", "Cron", "cloud_event"), "task"),
    **dict.fromkeys(("periodic_task", "db_task", "db_periodic_task"), "task"),
}
_PROGRAM = re.compile(r"(__main__|main|manage|wsgi|asgi|server)\.(py|[cm]?[jt]s)|Program\.cs")
_MAIN = (("main", "function"), ("main", "method"), ("Main", "method"))
_DJANGO_COMMAND = re.compile(r"(?:^|/)management/commands/([a-z]\w*)\.py$")
_EDGE_FUNCTION = re.compile(r"((?:.*/)?supabase/functions/)([^_./][^/]*)/index\.[jt]sx?")
_MOST_EXPORTS = 8

_Found = tuple[str, str, str]
"""An entry point: its kind, the file or folder that it is listed under, and its text."""


def entry_points(project: Project, routes: Routes) -> Section:
    found = [
        ("command", package.path, f"{name} runs {target}")
        for package in project.manifests.packages
        if is_below(project.folder, package.path)
        for name, target in package.commands.items()
    ]
    graph = project.graph
    for module in sorted(project.code.values(), key=lambda m: -graph.file_weight(m.path)):
        found += [
            *_by_path(module, graph.user_count(module.path)),
            *_by_definition(module),
            *_registered(module),
            *(("route", place, text) for place, text in routes.found[module.path]),
            *[("middleware file", "", module.path)] * is_middleware(module.path, project),
        ]
    found += [*_sql_functions(project), *_exports(project)]
    # Interleave the entries, so that a small budget still shows some of each kind and each file.
    # Files give 12 entries at a time, and the kind with the least text so far goes next.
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
    return Section("## Entry points", 0.24, entries, is_inline=True, group_order=order)


def _by_path(module: Module, users: int) -> Iterator[_Found]:
    path = module.path
    if _DJANGO_COMMAND.search(path):
        yield "command", f"{folder_of(path)}/", without_suffix(name_of(path))
    elif (_PROGRAM.fullmatch(name_of(path)) and not (users or _is_library(module))) or any(
        map(_is_main, module.definitions)
    ):
        yield "program", "", path
    if function := _EDGE_FUNCTION.fullmatch(path):
        yield "Edge Function", function[1], function[2]


def _is_library(module: Module) -> bool:
    """Whether a script with a program's name, such as `supabase/server.ts`, only exports functions
    and has no routes.
    """
    exports = any(each.exported and each.is_outer for each in module.definitions)
    return exports and module.path.endswith(("js", "ts")) and not (module.routes or module.mounts)


def _is_main(definition: Definition) -> bool:
    """Whether this is a program's main function.

    `Main` counts only as a method, as in C#, because a function of that name is usually a React
    component.
    """
    return (definition.name, definition.kind) in _MAIN


def _registered(module: Module) -> Iterator[_Found]:
    for route in module.routes:
        if route.method == COMMAND:
            yield "command", module.path, route.path
        elif route.method == ACTION:
            yield "server action", module.path, route.path
        elif route.method in PROCEDURES:
            yield "tRPC procedure", module.path, f"{route.method.lower()} {route.path}"


def _by_definition(module: Module) -> Iterator[_Found]:
    for definition in module.definitions:
        for mark in filter(None, map(_DECORATOR.match, definition.decorators)):
            # Skip structs and enums: Rust's clap puts `#[command]` on them to declare options.
            if mark[1] in _MARKS and definition.kind not in ("struct", "enum"):
                yield _MARKS[mark[1]], module.path, definition.name


def _sql_functions(project: Project) -> Iterator[_Found]:
    """The SQL functions in schema `public`, which Supabase serves as RPCs."""
    for each in project.sql_objects:
        if each.kind == "function" and "." not in each.name and each.path in project.code:
            yield "SQL function", f"{folder_of(each.place) or '.'}/", each.name


def _exports(project: Project) -> Iterator[_Found]:
    """The main exports of each index file, starting with the shallowest and most imported files."""
    graph = project.graph
    indexes = [path for path in graph.offers if path in project.code]
    shallowest = min((path.count("/") for path in indexes), default=0)

    def prominence(path: str) -> float:
        return (10 + graph.user_count(path)) / (1 + path.count("/") - shallowest)

    for path in sorted(indexes, key=lambda path: -prominence(path)):
        main = {origin: graph.main_names(origin) for origin in dict(graph.offers[path])}
        weights = {name: main[origin].get(name, 0) for origin, name in graph.offers[path]}
        names = sorted(weights, key=lambda name: -weights[name])
        yield (
            "export list",
            path,
            some_of(names, _MOST_EXPORTS * (2 if path.count("/") == shallowest else 1)),
        )
