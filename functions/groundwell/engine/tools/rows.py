"""`find_rows`: filters, sorts, counts and adds up one table's live rows."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from groundwell.api import routes
from groundwell.api.base import Text
from groundwell.api.filters import Select, Where
from groundwell.api.rows import Column, Facet, Order, PageReply, RowHit, Table
from groundwell.api.search import Hit
from groundwell.engine.tools.columns import MOST_COLUMNS, check_columns, names_in, usable_columns
from groundwell.engine.tools.rendering import cost, describe_freshness, fit_passages, fit_text
from groundwell.engine.tools.tool import Arguments, ToolContext, ToolOutput
from groundwell.engine.wording import lines, some_of, value_as_text
from groundwell.errors import InvalidRequestError
from groundwell.text.labels import counted, paragraphs, verbatim

_CUT = "The list was cut: more rows match. Go on with offset={}, or use totals to add up."
_VALUES_LISTED = 20
_LONGEST_VALUE = 100


class RowsArguments(Arguments):
    source: Text | None = None
    """The table. Leave it out to list the tables and their columns."""
    where: Where | None = None
    """Such as `{"kind": "taxi", "day": {"gte": "2026-03-01", "lt": "2026-04-01"}}`. Operators: eq,
    neq, gt, gte, lt, lte, in, contains. Combine with and, or, not."""
    query: Text | None = None
    """Words that a row's text must all hold."""
    totals: Annotated[list[Text], Field(max_length=5)] = Field(default_factory=list)
    """Columns to sum or, if they are not numbers, to count by value, over all matching rows."""
    order_by: Text | None = None
    """A column to sort by."""
    descending: bool = False
    select: Select | None = None
    """The columns to show, if not the usual ones."""
    limit: int = Field(default=10, ge=0, le=50)
    """The most rows to list; 0 for the count and totals alone."""
    offset: int = Field(default=0, ge=0)
    budget: int = Field(default=3000, ge=300, le=10_000)
    """The most tokens to return."""


def describe_tables(tables: Sequence[Table], selected: Sequence[str] | None) -> str:
    """A line for each table, with the columns that the model may use."""

    def describe(table: Table) -> str:
        columns = [f"{c.name} {c.type}" for c in usable_columns(table, selected).values()]
        return f"{verbatim(table.source)}({some_of(columns, MOST_COLUMNS)})"

    return lines(dict.fromkeys(map(describe, tables)))


def find_rows(context: ToolContext, arguments: RowsArguments) -> ToolOutput:
    budget = context.budget(arguments.budget)
    tables = context.call(routes.TABLES, select=context.selected or None).tables
    table = _chosen_table(tables, arguments)
    if table is None:
        listing = describe_tables(tables, context.selected) or "There is no table."
        return ToolOutput(fit_text(listing, "", budget, "Raise the budget."), None)
    columns = usable_columns(table, context.selected)
    if context.selected is not None:
        named = [*names_in(arguments.where), *arguments.totals, *(arguments.select or ())]
        check_columns(filter(None, [*named, arguments.order_by]), [table], context.selected)
    order = arguments.order_by and Order(column=arguments.order_by, descending=arguments.descending)
    reply = context.call(
        routes.ROWS,
        **arguments.model_dump(include={"query", "where", "limit", "offset"}),
        sources=[table.source],
        select=_shown_columns(arguments, table, columns),
        order_by=[order] if order else [],
        facets=arguments.totals,
        facet_limit=_VALUES_LISTED,
        # Match whole words only, since a typo or a completion would count rows that were not asked
        # for.
        prefix=False,
        typos=False,
    )
    return _render(context, arguments, reply, budget)


def _chosen_table(tables: Sequence[Table], arguments: RowsArguments) -> Table | None:
    """The table that the call names, or None if it has no arguments and so asks for the list."""
    if not arguments.model_fields_set - {"budget"}:
        return None
    matching = {
        table.source: table
        for table in tables
        if arguments.source in (None, table.source, table.source.removeprefix("public."))
    }
    if len(matching) != 1:
        names = some_of([*dict.fromkeys(table.source for table in tables)], 20) or "none"
        raise InvalidRequestError("Give source as one of the tables.", f"They are: {names}.")
    return matching.popitem()[1]


def _shown_columns(
    arguments: RowsArguments, table: Table, columns: dict[str, Column]
) -> list[str] | None:
    """The columns to show for each row.

    By default they leave out the title and the content, which appear as the row's heading and
    snippet.
    """
    usual = [
        name for name, each in columns.items() if each.use not in ("title", "content", "scope")
    ]
    dates = [name for name, each in columns.items() if each.use == "date"]
    names = [*dates, *(each.name for each in table.named), *(arguments.select or usual)]
    return [*dict.fromkeys(names)][:MOST_COLUMNS] or None


def _render(
    context: ToolContext, arguments: RowsArguments, reply: PageReply, budget: int
) -> ToolOutput:
    footer = describe_freshness(reply.freshness)
    room = budget - cost(_CUT.format(arguments.offset + arguments.limit), footer)
    totals = (_describe_facet(name, facet) for name, facet in reply.facets.items())
    summary = lines([_describe_count(arguments, reply), *totals])
    summary = fit_text(summary, "", room, "Ask for fewer totals.")
    hits = list(map(_as_hit, reply.hits))
    blocks, passages = fit_passages(hits, room - cost(summary), context.first_number, ())
    end = arguments.offset + len(blocks)
    is_cut = arguments.limit and (end < reply.total or not reply.total_is_exact)
    text = paragraphs(summary, *blocks, _CUT.format(end) if is_cut else "", footer)
    return ToolOutput(text, reply.freshness, passages)


def _describe_count(arguments: RowsArguments, reply: PageReply) -> str:
    if not reply.total_is_exact:
        return (
            f"Matching rows: at least {reply.total:,}. Counting stopped there, so this and any"
            " totals are incomplete. Narrow with where."
        )
    if arguments.query and (reply.freshness.pending or reply.freshness.failed):
        return (
            f"Matching rows: {reply.total:,}. Rows that are not indexed cannot match a query, so"
            " this and any totals may be incomplete. where has no such gap."
        )
    return f"Matching rows: {reply.total:,}."


def _describe_facet(name: str, facet: Facet) -> str:
    figures = {"sum": facet.sum, "min": facet.min, "max": facet.max}
    facts = [f"{what} {value_as_text(n)}" for what, n in figures.items() if n is not None]
    # List the values with their counts, except for a number or date column with too many to list.
    if facet.values and not (facts and facet.more):
        counts = [f"{value_as_text(v.value, _LONGEST_VALUE)}: {v.count:,}" for v in facet.values]
        more = [f"and {counted(facet.more, 'other value')}, not listed"] if facet.more else []
        facts.append(f"rows by value: {', '.join(counts + more)}")
    return f"{verbatim(name)}: {'; '.join(facts) or 'no values'}."


def _as_hit(found: RowHit) -> Hit:
    """Convert a row to a citable hit.

    Its range is empty, because a snippet is not an exact slice.
    """
    return Hit(
        **found.model_dump(include={"source", "source_id", "scope", "row"}),
        path=found.title,
        text=found.snippet,
        source_type=None,
        heading=None,
        date=None,
        start=0,
        end=0,
        start_line=1,
        end_line=1,
        score=0,
    )
