"""A definition's callers or callees, as a tree."""

from collections.abc import Iterator

from groundwell.api.calls import Call, CallsReply, CallsRequest
from groundwell.api.code import Reference
from groundwell.engine.blueprint.paths import plain
from groundwell.engine.caller import Caller
from groundwell.engine.lookups.attribution import by_line, place_of
from groundwell.engine.lookups.naming import dotted, not_searched
from groundwell.engine.lookups.places import MOST_PLACES, NO_USES, by_file, has_many_texts
from groundwell.engine.lookups.resolution.codebase import Codebase
from groundwell.engine.lookups.resolution.files import Symbol
from groundwell.engine.lookups.resolution.resolver import Resolver
from groundwell.engine.lookups.resolution.tracing import Node, trace
from groundwell.engine.lookups.resolution.verdicts import KINDS
from groundwell.engine.search.freshness import wait_for_writes
from groundwell.engine.store.lookups import find_places
from groundwell.engine.wording import lines, most_that_fit, some_of, within
from groundwell.errors import ConflictError, InvalidRequestError, NotFoundError
from groundwell.text.labels import counted, paragraphs, verbatim

_FEWEST_TOKENS_A_ROW = 12
_LINES_LISTED = 5


def trace_calls(caller: Caller, request: CallsRequest) -> CallsReply:
    if request.collection != "code":
        raise InvalidRequestError("Only code has calls.", "Give a projectId.")
    wait_for_writes(caller, request, vectors=False)
    codebase = Codebase(caller.rpc, request.scope)
    most = request.budget // _FEWEST_TOKENS_A_ROW
    start = _definition(codebase, request)
    root, *nodes = trace(Resolver(codebase), start, request.direction, request.depth, most)
    by_name = _by_name(caller, request, root)
    quotes_text = not has_many_texts(by_name)
    head = lines(
        [_head(request, root, nodes), not_searched(codebase.freshness, codebase.unsearched)]
    )

    def render(count: int, named: int) -> str:
        rows = ("  " * (n.depth - 1) + _label(n) for n in _depth_first(root, set(nodes[:count])))
        listing = by_file(by_name[:named], quotes_text=quotes_text)
        left, unnamed = len(nodes) - count, len(root.unresolved) - named
        notes = [
            f"Left out: the {left:,} deepest. Trace from one of those above." if left else "",
            f"Left out: {counted(unnamed, 'line')} by name only." if unnamed else "",
        ]
        return paragraphs(
            lines([head, *rows]), listing and f"By name only:\n{listing}", lines(notes)
        )

    budget = request.budget
    count = most_that_fit(min(len(nodes), budget), lambda count: render(count, 0), budget)
    named = most_that_fit(min(len(by_name), budget), lambda named: render(count, named), budget)
    return CallsReply(
        text=within(render(count, named), budget),
        freshness=codebase.freshness,
        calls=[
            Call(
                name=node.symbol.local_name if node.symbol else None,
                path=node.file.stored.path,
                lines=node.lines,
                depth=node.depth,
                relation=node.relation,
                is_test=node.is_test,
            )
            for node in _depth_first(root, set(nodes[:count]))
        ],
        unresolved=by_name[:named],
        unresolved_count=sum(len(node.unresolved) for node in (root, *nodes)),
        omitted=len(nodes) - count,
    )


def _head(request: CallsRequest, root: Node, nodes: list[Node]) -> str:
    tests = len({(node.file, node.symbol) for node in nodes if node.is_test})
    counts = [
        f"{len(nodes):,} resolved" + (f" ({tests:,} in tests)" if tests else ""),
        root.unresolved and f"{counted(len(root.unresolved), 'line')} by name only",
    ]
    unlisted = [
        root.mentions and f"{counted(root.mentions, 'line')} of imports and types",
        root.namesakes and f"{counted(root.namesakes, 'line')} of namesakes",
    ]
    head = f"{request.direction.capitalize()} of {_label(root)}, to depth {request.depth}: "
    head += f"{', '.join(each for each in counts if each)}."
    if any(unlisted):
        return f"{head} Not listed: {', '.join(each for each in unlisted if each)}."
    is_unused = request.direction == "callers" and not (nodes or root.unresolved or root.is_cut)
    return f"{head} {NO_USES}" if is_unused else head


def _by_name(caller: Caller, request: CallsRequest, root: Node) -> list[Reference]:
    """The lines that match the traced definition by name only, calls first and comments last."""
    stored = {}
    if root.symbol and not all(verdict.site for verdict in root.unresolved.values()):
        # Fetch the text of lines in unparsed files, such as templates, which the trace did not
        # read.
        name = root.symbol.parent.rpartition(".")[2] if root.symbol.is_constructor else ""
        asked = (name or root.symbol.name, None, 0, MOST_PLACES)
        stored = by_line(find_places(caller.rpc, request, *asked).uses)
    found = [
        place.model_copy(update={"kind": verdict.kind})
        for line, verdict in root.unresolved.items()
        if (place := place_of(verdict.site) if verdict.site else stored.get(line))
    ]
    return sorted(found, key=lambda place: KINDS.index(place.kind))


def _definition(codebase: Codebase, request: CallsRequest) -> Symbol:
    name = dotted(request.name)

    def named(last: str) -> list[Symbol]:
        symbols = codebase.symbols(last, lambda path: path == plain(request.path or path))
        return [symbol for symbol in symbols if symbol.is_named(name)]

    symbols = [
        s for found in codebase.map(named, [name.rpartition(".")[2]]).values() for s in found
    ]
    # Prefer a type to its constructor of the same name. Further down, the longest definition is
    # chosen, so that a function's body wins over its prototype.
    symbols = [symbol for symbol in symbols if not symbol.is_constructor] or symbols
    if request.path:
        # Prefer an exact name, so that the function `scan` can be chosen over `Walker.scan` in one
        # file.
        symbols = [symbol for symbol in symbols if symbol.local_name == name] or symbols
    distinct = {s.key: s for s in sorted(symbols, key=lambda s: s.end_line - s.line)}
    if not distinct:
        place = verbatim(request.path or "this project")
        hint = f"Search for it, or find its references. {not_searched(codebase.freshness)}".strip()
        raise NotFoundError(f"Nothing in {place} is named {verbatim(request.name)}.", hint)
    if len(distinct) > 1:
        candidates = sorted(f"{s.local_name} ({s.file.path}:{s.line})" for s in distinct.values())
        raise ConflictError(
            f"{verbatim(request.name)} names {counted(len(distinct), 'definition')}.",
            f"Give a longer name, or add the path: {some_of(candidates, 20)}.",
            code="ambiguous",
        )
    return distinct.popitem()[1]


def _depth_first(node: Node, shown: set[Node]) -> Iterator[Node]:
    for child in node.children:
        if child in shown:
            yield child
            yield from _depth_first(child, shown)


def _label(node: Node) -> str:
    name = verbatim(node.symbol.local_name) if node.symbol else "(top level)"
    numbers = ",".join(map(str, node.lines[:_LINES_LISTED])) + ",…" * bool(
        node.lines[_LINES_LISTED:]
    )
    marks = (
        node.relation != "call" and node.relation,
        node.is_test and "test",
        node.is_repeat and "repeated",
        node.is_cut and "not followed",
        node.depth and node.unresolved and f"+{len(node.unresolved):,} by name only",
    )
    return f"{name} {verbatim(node.file.stored.path)}:{numbers}" + "".join(
        f" [{mark}]" for mark in marks if mark
    )
