"""A file's purpose, imports and outline."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from itertools import groupby

from groundwell.api.code import FileSummaryReply, FileSummaryRequest, OutlineItem
from groundwell.engine.caller import Caller
from groundwell.engine.lookups.naming import the_document, unavailable
from groundwell.engine.search.freshness import wait_for_writes
from groundwell.engine.store.lookups import Document, Item, OutlineLookUp, look_up_outline
from groundwell.engine.wording import (
    first_prose,
    first_sentence,
    lines,
    most_that_fit,
    some_of,
    within,
)
from groundwell.text.chunking.pieces import COMMAND
from groundwell.text.chunking.prose import HEADING_SEPARATOR
from groundwell.text.chunking.route_paths import UNKNOWN_PREFIX
from groundwell.text.labels import counted, one_line, paragraphs, verbatim
from groundwell.tokens import estimate_tokens

_LIST_SHARE = 0.1


class _Detail(Enum):
    SUMMARIES = auto()
    SIGNATURES = auto()
    NAMES = auto()


@dataclass(frozen=True)
class _Row:
    item: Item
    depth: int
    heading: str = ""
    """Names the type of a method that is written outside it, as in Go and Rust."""

    def render(self, detail: _Detail) -> str:
        item = self.item
        label = f"{item.kind} {item.name}"
        if item.kind == "section":
            is_brief = detail is _Detail.NAMES
            label = item.name.rpartition(HEADING_SEPARATOR)[2] if is_brief else item.name
        if detail is not _Detail.NAMES and item.signature:
            marks = [one_line(decorator, 60) for decorator in item.decorators[:3]]
            label = " ".join([*marks, item.signature])
        summary = first_sentence(item.summary, 140) if detail is _Detail.SUMMARIES else ""
        span = f"{item.start_line}-{item.end_line}".removesuffix(f"-{item.start_line}")
        return f"{'  ' * self.depth}{span} {one_line(label, 200)}{f'  # {summary}' * bool(summary)}"


def file_summary(caller: Caller, request: FileSummaryRequest) -> FileSummaryReply:
    wait_for_writes(caller, request, vectors=False)
    found = look_up_outline(caller.rpc, request)
    document = the_document(found, request)
    first, last = request.start_line or 1, request.end_line or document.total_lines
    rows = [
        row
        for row in _nested(found.items)
        if row.item.end_line >= first and row.item.start_line <= last
    ]
    if document.state == "indexed":
        text, shown = _fit(_head(found, document, request.budget), rows, request.budget)
    else:
        text, shown = " ".join(filter(None, unavailable(document))), []
    return FileSummaryReply(
        text=within(text, request.budget),
        freshness=found.freshness,
        path=document.path,
        state=document.state,
        total_lines=document.total_lines,
        outline=[OutlineItem.model_validate(row.item.model_dump()) for row in shown],
        omitted=len(rows) - len(shown),
    )


def _nested(items: list[Item]) -> list[_Row]:
    rows = []
    around: list[_Row] = []
    for item in items:
        if item.kind == "section":
            rows.append(_Row(item, item.name.count(HEADING_SEPARATOR)))
            continue
        while around and not (
            around[-1].item.start_line < item.start_line <= around[-1].item.end_line
        ):
            around.pop()
        depth, owner = around[-1].depth + 1 if around else 0, item.owner.rpartition(".")[2]
        if owner and not any(outer.item.name == owner for outer in around):
            heading = one_line(f"{item.trait} for {owner}" if item.trait else owner, 200)
            rows.append(_Row(item, depth + 1, f"{'  ' * depth}{heading}:"))
        else:
            rows.append(_Row(item, depth))
        around.append(rows[-1])
    return rows


def _head(found: OutlineLookUp, document: Document, budget: int) -> str:
    role = document.role if document.role != "source" else None
    facts = (document.language, role, counted(document.total_lines, "line"))
    purpose = one_line(found.docstring, 600) or first_prose(found.opening, 400)
    routes = [
        f"{r.method} {r.path} {r.handler}".strip() + f" (line {r.line})"
        for r in found.routes
        if r.method != COMMAND and r.path != UNKNOWN_PREFIX
    ]
    commands = [f"{r.path} (line {r.line})" for r in found.routes if r.method == COMMAND]
    variables = sorted(found.variables.items(), key=lambda variable: variable[1])
    room = int(budget * _LIST_SHARE)
    label = "Purpose" if found.docstring else "Opens with"
    return lines(
        [
            f"{verbatim(document.path)} ({', '.join(filter(None, facts))})",
            purpose and f"{label}: {one_line(purpose, max(40, budget // 3))}",
            f"Note: {one_line(document.reason, 300)}" if document.reason else "",
            _listed("Imports", _imports(found, room), room),
            _listed("Routes", routes, room),
            _listed("Commands", commands, room),
            _listed("Variables", [f"{name} (line {line})" for name, line in variables], room),
        ]
    )


def _imports(found: OutlineLookUp, budget: int) -> list[str]:
    """Each module once, with the names taken from it if there is room."""
    modules: dict[str, list[str]] = {}
    for each in found.imports:
        modules.setdefault(each.module, []).extend(each.names)
    full = [
        f"{module} ({some_of(list(dict.fromkeys(names)), 6)})" if names else module
        for module, names in modules.items()
    ]
    return full if estimate_tokens(f"Imports: {', '.join(full)}") <= budget else list(modules)


def _listed(label: str, names: list[str], budget: int) -> str:
    def render(count: int) -> str:
        return f"{label}: {some_of(names, count)}"

    return render(most_that_fit(len(names), render, budget)) if names else ""


def _fit(head: str, rows: list[_Row], budget: int) -> tuple[str, list[_Row]]:
    """Fit the outline to the budget.

    Drop docstrings, then signatures, then nested and private items.
    """
    if not rows:
        return paragraphs(head, "No definitions or sections to list; read the source."), []
    for detail in _Detail:
        text = _render(head, rows, detail, len(rows))
        if estimate_tokens(text) <= budget:
            return text, rows
    ordered = sorted(rows, key=lambda row: (row.depth, not row.item.exported))
    render = partial(_render, head, ordered, _Detail.NAMES)
    count = most_that_fit(len(rows), render, budget)
    return render(count), _in_file_order(ordered[:count])


def _render(head: str, rows: list[_Row], detail: _Detail, count: int) -> str:
    groups = groupby(_in_file_order(rows[:count]), lambda row: row.heading)
    shown = lines(
        lines([heading, *(row.render(detail) for row in group)]) for heading, group in groups
    )
    note = ""
    if left := rows[count:]:
        noun = "section" if left[0].item.kind == "section" else "definition"
        note = (
            f"Left out: {len(left):,} of {counted(len(rows), noun)}, the first on line "
            f"{min(row.item.start_line for row in left)}. Narrow with a start line and an end line."
        )
    elif detail is not _Detail.SUMMARIES and rows[0].item.kind != "section":
        dropped = "docstrings" if detail is _Detail.SIGNATURES else "signatures and docstrings"
        note = f"Left out: {dropped}. Narrow with a start line and an end line to see them."
    return paragraphs(head, shown and f"Outline, by lines:\n{shown}", note)


def _in_file_order(rows: list[_Row]) -> list[_Row]:
    return sorted(rows, key=lambda row: (row.item.start_line, row.depth))
