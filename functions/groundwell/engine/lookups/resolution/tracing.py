"""Walks the call graph breadth first, from one definition."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial

from groundwell.api.calls import Direction, Relation
from groundwell.engine.lookups.resolution.files import File, Symbol
from groundwell.engine.lookups.resolution.hierarchy import implementations
from groundwell.engine.lookups.resolution.resolver import Resolver
from groundwell.engine.lookups.resolution.uses import Site, call_sites_in, resolve_use
from groundwell.engine.lookups.resolution.verdicts import Line, Match, Verdict, Wanted, judge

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
    unresolved: dict[Line, Verdict] = field(default_factory=dict)
    """Lines that may hold this node's callers or callees, but that match by name only."""
    mentions: int = 0
    """How many lines refer to the definition without running it, such as imports."""
    namesakes: int = 0
    is_repeat: bool = False
    is_cut: bool = False
    """Whether a limit kept this node's own calls from being followed."""

    @property
    def is_test(self) -> bool:
        decorators = self.symbol.decorators if self.symbol else ()
        # Rust keeps unit tests in the source file.
        return self.file.stored.role == "test" or any(d.endswith("test]") for d in decorators)


def trace(
    resolver: Resolver, start: Symbol, direction: Direction, depth: int, most: int
) -> list[Node]:
    """The root node, then the others by depth. It starts no new level after `most` nodes."""
    nodes = [Node(start, start.file, [start.line])]
    followed = set()
    for level in range(depth):
        frontier = []
        for node in nodes:
            if node.depth == level and node.symbol:
                node.is_repeat = node.symbol.key in followed
                followed.add(node.symbol.key)
                frontier += [] if node.is_repeat else [node]
        if len(nodes) > most:
            expanded = {}
        else:
            expanded = resolver.codebase.map(
                partial(_implementations, resolver, direction), frontier
            )
        for node in frontier:
            node.is_cut, node.children = node not in expanded, expanded.get(node, [])
        calling = [node for node in expanded if not _is_subtype(node)]
        (_add_callers if direction == "callers" else _add_callees)(resolver, calling)
        for node in frontier:
            for child in node.children:
                child.depth = level + 1
            nodes += node.children
    return nodes


def _is_subtype(node: Node) -> bool:
    return node.relation == "implementation" and _symbol(node).entity_type == "class"


def _symbol(node: Node) -> Symbol:
    assert node.symbol is not None
    return node.symbol


def _implementations(resolver: Resolver, direction: Direction, node: Node) -> list[Node]:
    """The node's overrides or subtypes. Overrides come all at once, and subtypes by level."""
    symbol = _symbol(node)
    is_callee = direction == "callees" and symbol.is_callable and node.relation != "implementation"
    is_listed = node.depth == 0 or is_callee or _is_subtype(node)
    below = implementations(resolver, symbol) if is_listed else []
    return [Node(each, each.file, [each.line], "implementation") for each in below]


def _add_callers(resolver: Resolver, nodes: list[Node]) -> None:
    def ask(node: Node) -> list[Wanted]:
        symbol = _symbol(node)
        # For a constructor, also look for calls of its type, since those run it.
        owner = resolver.owner(symbol) if symbol.is_constructor else None
        targets = [symbol, *filter(None, [owner])]
        names = dict.fromkeys(target.name for target in targets)
        return [Wanted(name, targets, resolver.codebase.lines_holding(name)) for name in names]

    asked = resolver.codebase.map(ask, nodes)
    verdicts = judge(resolver, [wanted for each in asked.values() for wanted in each])
    for node in nodes:
        node.is_cut = node not in asked
        by_caller: dict[tuple[File, Symbol | None], dict[int, Relation]] = defaultdict(dict)
        for wanted in asked.get(node, ()):
            for line, verdict in verdicts[wanted].items():
                if verdict.site and (relation := _relation(wanted, verdict)):
                    by_caller[verdict.site.file, _caller_at(verdict.site)][line[1]] = relation
                elif verdict.match is Match.BY_NAME:
                    node.unresolved[line] = verdict
                else:
                    node.mentions += verdict.match is Match.RESOLVED
                    node.namesakes += verdict.match is Match.NAMESAKE
        callers = [_caller_node(*caller, kinds) for caller, kinds in by_caller.items()]
        node.children += sorted(callers, key=lambda caller: caller.is_test)


def _relation(wanted: Wanted, verdict: Verdict) -> Relation | None:
    """How the line uses the definition. None unless it calls it, or passes it on to be called."""
    if verdict.match is not Match.RESOLVED or verdict.symbol is None or verdict.kind == "import":
        return None
    if verdict.kind == "call":
        return "call" if wanted.includes(verdict.symbol) else "virtual"
    return None if verdict.symbol.entity_type == "class" else "use"


def _caller_node(file: File, caller: Symbol | None, by_line: dict[int, Relation]) -> Node:
    """Lists every line that calls or uses the name, under the strongest of their relations."""
    strongest = min(by_line.values(), key=_STRONGEST_FIRST.index)
    return Node(caller, file, sorted(by_line), strongest)


def _caller_at(site: Site) -> Symbol | None:
    """The outermost function around the site, or else the nearest class."""
    around = site.file.definitions_around(site.offset)
    functions = [symbol for symbol in around if symbol.entity_type != "class"]
    return functions[-1] if functions else next(iter(around), None)


def _add_callees(resolver: Resolver, nodes: list[Node]) -> None:
    found = resolver.codebase.map(lambda node: _callees(resolver, _symbol(node)), nodes)
    for node in nodes:
        node.is_cut = node not in found
        callees, node.unresolved = found.get(node, ([], {}))
        node.children += callees


def _callees(resolver: Resolver, symbol: Symbol) -> tuple[list[Node], dict[Line, Verdict]]:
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
        for _, _, meaning, _ in uses
        if isinstance(meaning, Symbol) and not meaning.is_local
        if not (meaning.file is symbol.file and meaning.parent == symbol.local_name)
    }
    # Report an unresolved call only if the project defines its name, or if the name is an alias
    # that may lead into the project. Others call a library.
    unknown = [use.site for use in uses if use.meaning is None]
    defined = codebase.each(codebase.paths_defining, [site.name for site in unknown])
    return list(called.values()), {
        (site.file.path, site.line): Verdict(Match.BY_NAME, "call", site)
        for site, paths in zip(unknown, defined, strict=True)
        if paths or resolver.modules.is_unsure_alias(site.file, site.name)
    }
