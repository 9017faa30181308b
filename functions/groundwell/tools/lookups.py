"""`get_architecture`, `file_summary`, `find_references`, `read_source` and `index_status`."""

from typing import Self

from pydantic import Field, model_validator

from groundwell.api import routes
from groundwell.api.agent import Citation
from groundwell.api.base import Count, Text
from groundwell.api.code import SourceReply, TextReply
from groundwell.tools.rendering import (
    cost,
    describe_freshness,
    fit_text,
    join,
    one_line,
    render_passage,
    shortened,
)
from groundwell.tools.tool import Arguments, ToolContext, ToolOutput

BLUEPRINT_BUDGET = 8000
_LOOKUP_BUDGET = 3000
# Asked-for budgets leave this much for the line about freshness.
_FOOTER_ROOM = 60


class NoArguments(Arguments):
    pass


class FileSummaryArguments(Arguments):
    file_path: Text
    """The path from the project's root."""


class ReferencesArguments(Arguments):
    name: Text
    """The exact identifier."""


class SourceArguments(Arguments):
    file_path: Text | None = None
    """The path, as other results give it."""
    start_line: Count | None = None
    end_line: Count | None = None
    qualified_name: Text | None = None
    """In code, a definition to read instead of a path and lines, such as Store.save."""
    budget: int = Field(default=5000, ge=300, le=20_000)
    """The most tokens to return."""

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if self.file_path is None and self.qualified_name is None:
            raise ValueError("give file_path or qualified_name")
        return self


def get_architecture(context: ToolContext, _: NoArguments) -> ToolOutput:
    budget = context.budget(BLUEPRINT_BUDGET)
    reply = context.call(routes.ARCHITECTURE, budget=budget - _FOOTER_ROOM)
    return _fitted(reply, budget, "Use search_codebase or file_summary for detail.")


def file_summary(context: ToolContext, arguments: FileSummaryArguments) -> ToolOutput:
    budget = context.budget(_LOOKUP_BUDGET)
    reply = context.call(
        routes.FILE_SUMMARY, path=arguments.file_path, budget=budget - _FOOTER_ROOM
    )
    return _fitted(reply, budget, "Use search_codebase with this path, or read_source.")


def find_references(context: ToolContext, arguments: ReferencesArguments) -> ToolOutput:
    budget = context.budget(_LOOKUP_BUDGET)
    reply = context.call(routes.REFERENCES, name=arguments.name, budget=budget - _FOOTER_ROOM)
    return _fitted(reply, budget, "Use search_codebase with a path to narrow.")


def _fitted(reply: TextReply, budget: int, advice: str) -> ToolOutput:
    footer = describe_freshness(reply.freshness)
    return ToolOutput(fit_text(reply.text, footer, budget, advice), reply.freshness)


def read_source(context: ToolContext, arguments: SourceArguments) -> ToolOutput:
    budget = context.budget(arguments.budget)
    reply = context.call(
        routes.SOURCE,
        path=arguments.file_path,
        qualified_name=arguments.qualified_name,
        start_line=arguments.start_line,
        end_line=arguments.end_line,
        budget=budget,
    )
    footer = describe_freshness(reply.freshness)
    total = reply.total_lines
    longest_note = _rest_of_file(total - 1, total, mid_line=True)
    whole = _as_passage(reply, context.first_number)
    passage = shortened(whole, budget - cost(longest_note, footer))
    if passage is None:
        return ToolOutput(join("No text fits the budget. Raise it.", footer), reply.freshness)
    mid_line = passage is not whole and not passage.text.endswith(("\n", "\r"))
    note = _rest_of_file(passage.end_line, total, mid_line=mid_line)
    return ToolOutput(join(render_passage(passage), note, footer), reply.freshness, [passage])


def _as_passage(reply: SourceReply, number: int) -> Citation:
    return Citation(
        **reply.model_dump(include=set(Citation.model_fields)),
        end=reply.start + len(reply.text),
        source_type=None,
        heading=None,
        date=None,
        score=0,
        number=number,
    )


def _rest_of_file(last: int, total: int, *, mid_line: bool) -> str:
    cut = f"Line {last} was cut short; raise the budget for more of it. " if mid_line else ""
    more = f"Not shown: lines {last + 1}-{total}. Go on with start_line={last + 1}."
    return (cut + (more if last < total else "")).strip()


def index_status(context: ToolContext, _: NoArguments) -> ToolOutput:
    reply = context.call(routes.STATUS)
    summary = (
        f"{reply.indexed:,} of {reply.total:,} documents are indexed, in {reply.chunks:,} chunks;"
        f" {reply.skipped:,} were skipped. Embedding model: {reply.model or 'none'}."
    )
    lines = [
        f"{document.state}: {one_line(document.path)}: {one_line(document.reason)}"
        for document in reply.documents
    ]
    unlisted = f"{reply.omitted:,} more documents are not listed." if reply.omitted else ""
    text = fit_text(
        join(summary, "\n".join(lines)),
        join(unlisted, describe_freshness(reply.freshness)),
        context.budget(_LOOKUP_BUDGET),
        "Each is about one document.",
    )
    return ToolOutput(text, reply.freshness)
