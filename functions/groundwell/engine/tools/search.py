"""`search_codebase` and `search_knowledge`."""

from collections.abc import Sequence

from pydantic import Field

from groundwell.api import routes
from groundwell.api.base import Freshness, Text
from groundwell.api.filters import CodeFilters, KnowledgeFilters
from groundwell.api.search import Hit
from groundwell.engine.search.exchanges import without_shown_neighbours
from groundwell.engine.search.passages import passage_tokens_within
from groundwell.engine.tools.columns import check_columns, names_in
from groundwell.engine.tools.excerpts import excerpt, one_line_each
from groundwell.engine.tools.rendering import (
    cost,
    describe_freshness,
    fit_passages,
    location,
)
from groundwell.engine.tools.tool import Arguments, ToolContext, ToolOutput
from groundwell.text.labels import paragraphs

MAX_SEARCH_BUDGET = 5000
_HITS_ASKED_FOR = 30
_LOCATIONS_LISTED = 5
_SHORT_REPLY_HITS = 6
_NO_MATCHES = "No matches. Try other words or fewer filters."


class _SearchArguments(Arguments):
    query: Text
    """A question, some words or an exact name."""
    budget: int = Field(default=3000, ge=300, le=MAX_SEARCH_BUDGET)
    """The most tokens to return."""


class CodeSearchArguments(CodeFilters, _SearchArguments):
    full: bool = False
    """Show as many whole passages as the budget holds."""


class KnowledgeSearchArguments(KnowledgeFilters, _SearchArguments):
    pass


def search_code(context: ToolContext, arguments: CodeSearchArguments) -> ToolOutput:
    """Show the best hit's most relevant lines, and one line for each other hit."""
    if arguments.full:
        return _search(context, arguments)
    fields = arguments.model_dump(exclude={"budget", "full"})
    reply = context.call(routes.SEARCH, **fields, limit=_SHORT_REPLY_HITS, highlight=True)
    hits, footer = reply.hits, describe_freshness(reply.freshness)
    if not hits:
        return ToolOutput(paragraphs(_NO_MATCHES, footer), reply.freshness)
    best, note = (
        excerpt(hits[0]),
        "Left out: other lines and matches. Narrow by path, or set full.",
    )
    room = context.budget(arguments.budget) - cost(note, footer)
    blocks, passages = fit_passages([best], room, context.first_number, context.shown)
    rest = hits[len(blocks) :]
    while rest and cost(*blocks, one_line_each(rest)) > room:
        rest.pop()
    is_whole = len(hits) == 1 and best.text == hits[0].text
    text = paragraphs(*blocks, one_line_each(rest), "" if is_whole else note, footer)
    return ToolOutput(text, reply.freshness, passages)


def search_knowledge(context: ToolContext, arguments: KnowledgeSearchArguments) -> ToolOutput:
    if arguments.where and context.selected is not None:
        select = context.selected or None
        tables = context.call(routes.TABLES, sources=arguments.sources, select=select).tables
        check_columns(names_in(arguments.where), tables, context.selected)
    return _search(context, arguments)


def _search(context: ToolContext, arguments: _SearchArguments) -> ToolOutput:
    budget = context.budget(arguments.budget)
    reply = context.call(
        routes.SEARCH,
        **arguments.model_dump(exclude={"budget", "full"}),
        limit=_HITS_ASKED_FOR,
        passage_tokens=passage_tokens_within(budget),
    )
    complete = len(reply.hits) < _HITS_ASKED_FOR
    return render_hits(context, reply.hits, reply.freshness, budget, complete=complete)


def render_hits(
    context: ToolContext, hits: Sequence[Hit], freshness: Freshness, budget: int, *, complete: bool
) -> ToolOutput:
    """Render the best hits that fit the budget.

    `complete` says that the search had no more hits.
    """
    footer = describe_freshness(freshness)
    if not hits:
        return ToolOutput(paragraphs(_NO_MATCHES, footer), freshness)

    def left_out(count: int) -> str:
        if not count:
            return ""
        filters = "language or entity_type" if context.collection == "code" else "type or date"
        return (
            f"Left out: {'' if complete else 'at least '}{count} lower-ranked matches."
            f" Narrow with a more specific query, or by path, {filters}."
        )

    hits = without_shown_neighbours(hits)
    room = budget - cost(left_out(len(hits)), footer)
    blocks, passages = fit_passages(hits, room, context.first_number, context.shown)
    rest = hits[len(blocks) :]
    # Use any room that is left to list the locations of the next matches.
    places = [location(hit) for hit in rest[:_LOCATIONS_LISTED]]
    while places and cost(*blocks, _listing(places)) > room:
        places.pop()
    text = paragraphs(*blocks, left_out(len(rest)), _listing(places), footer)
    return ToolOutput(text, freshness, passages)


def _listing(places: Sequence[str]) -> str:
    return f"Next: {', '.join(places)}" if places else ""
