"""Walks the call graph breadth first, from one definition."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial

from groundwell.api.calls import Direction, Relation
from groundwell.engine.lookups.resolution.files import File, Symbol
from groundwell.engine.lookups.resolution.hierarchy import implementations, may_dispatch
from groundwell.engine.lookups.resolution.resolver import Resolver
from groundwell.engine.lookups.resolution.uses import Site, call_sites_in, resolve_use, sites_of

_STRONGEST_FIRST = ("call", "virtual", "use")


@dataclass(eq=False)
class Node:
    symbol: Symbol | None
    """None for a file's top-level code."""
    file: File
    lines: list[int]
    relation: Relation = "call"
    depth: int = 0
    children: list["Node"] = field(default_factory=list)
    unresolved: int = 0
    """Calls that may be its callers or callees, but of which only the name is known."""
    is_repeat: bool = False
    is_cut: bool = False
    """Whether a limit kept it from being followed."""

    @property
    def is_test(self) -> bool:
        decorators = self.symbol.decorators if self.symbol else ()
        # Rust keeps unit tests in the source file.
        return self.file.stored.role == "test" or any(d.endswith("test]") for d in decorators)


def trace(
    resolver: Resolver, start: Symbol, direction: Direction, depth: int, most: int
) -> list[Node]:
    """The root, then the others by depth. No level is begun once `most` are found."""
    nodes = [Node(start, start.file, [start.line])]
    followed = set()
    for level in range(depth):
        frontier = []
        for node in nodes:
            if node.depth == level and node.symbol:
                node.is_repeat = node.symbol.key in followed
                followed.add(node.symbol.key)
                frontier += [] if node.is_repeat else [node]
        expand = partial(_expand, resolver, direction)
        expanded = resolver.codebase.map(expand, frontier) if len(nodes) <= most else {}
        for node in frontier:
            node.is_cut = node not in expanded
            node.children, node.unresolved = expanded.get(node, ([], 0))
            for child in node.children:
                child.depth = level + 1
            nodes += node.children
    return nodes


def _expand(resolver: Resolver, direction: Direction, node: Node) -> tuple[list[Node], int]:
    symbol = node.symbol
    assert symbol is not None
    is_inherited = node.relation == "implementation"
    below = []
    if (
        node.depth == 0
        or is_inherited
        or (direction == "callees" and symbol.entity_type != "class")
    ):
        # A method's overrides are listed at every depth at once, and a type's level by level.
        is_listed = is_inherited and symbol.entity_type != "class"
        below = [] if is_listed else implementations(resolver, symbol)
    found = [Node(each, each.file, [each.line], "implementation") for each in below]
    if is_inherited and symbol.entity_type == "class":
        return found, 0
    calls, unresolved = (_callers if direction == "callers" else _callees)(resolver, symbol)
    return found + calls, unresolved


def _callers(resolver: Resolver, symbol: Symbol) -> tuple[list[Node], int]:
    codebase = resolver.codebase
    # A constructor runs when its type is called.
    targets = [symbol, *filter(None, [resolver.owner(symbol) if symbol.is_constructor else None])]
    sites = [
        site
        for name in dict.fromkeys(target.name for target in targets)
        for file in codebase.files(codebase.paths_holding(name))
        if file.dialect.family == symbol.file.dialect.family
        for site in sites_of(file, name)
    ]
    keys, unresolved = {target.key for target in targets}, 0
    by_caller: dict[tuple[File, Symbol | None], dict[int, Relation]] = defaultdict(dict)
    for site, kind, meaning in codebase.each(partial(resolve_use, resolver), sites):
        unresolved += kind == "call" and meaning is None
        if not isinstance(meaning, Symbol) or meaning.is_local or kind == "import":
            continue
        # A type is also named in annotations, which run nothing.
        is_run = kind == "call" or meaning.entity_type != "class"
        is_direct = meaning.key in keys
        if is_run and (is_direct or may_dispatch(resolver, site, meaning, symbol)):
            call: Relation = "call" if is_direct else "virtual"
            by_caller[site.file, _caller_at(site)][site.line] = call if kind == "call" else "use"
    nodes = [_caller_node(file, caller, kinds) for (file, caller), kinds in by_caller.items()]
    return sorted(nodes, key=lambda node: node.is_test), unresolved


def _caller_node(file: File, caller: Symbol | None, by_line: dict[int, Relation]) -> Node:
    """A line that only uses the name is listed only if the caller makes no call."""
    calling = [line for line, relation in by_line.items() if relation != "use"]
    strongest = min(by_line.values(), key=_STRONGEST_FIRST.index)
    return Node(caller, file, sorted(calling or by_line), strongest)


def _caller_at(site: Site) -> Symbol | None:
    """A local function counts as part of the one that holds it."""
    around = site.file.definitions_around(site.offset)
    functions = [symbol for symbol in around if symbol.entity_type != "class"]
    return functions[-1] if functions else next(iter(around), None)


def _callees(resolver: Resolver, symbol: Symbol) -> tuple[list[Node], int]:
    bodies = [symbol]
    if symbol.entity_type == "class":
        members = (each for each in symbol.file.definitions if each.parent == symbol.local_name)
        bodies = [member for member in members if member.is_constructor]
    codebase = resolver.codebase
    sites = [site for body in bodies for site in call_sites_in(body)]
    uses = [
        use for use in codebase.each(partial(resolve_use, resolver), sites) if use.kind == "call"
    ]
    called = {
        meaning.key: Node(meaning, meaning.file, [meaning.line])
        for _, _, meaning in uses
        if isinstance(meaning, Symbol) and not meaning.is_local
        if not (meaning.file is symbol.file and meaning.parent == symbol.local_name)
    }
    # A name that the project does not define cannot be a call into it.
    unknown = [use.site.name for use in uses if use.meaning is None]
    return list(called.values()), sum(map(bool, codebase.each(codebase.paths_defining, unknown)))
