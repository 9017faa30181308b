"""`get_architecture`, `file_summary`, `find_references`, `read_source` and `index_status`."""

from typing import Self

from pydantic import Field, model_validator

from groundwell.api import routes
from groundwell.api.agent import Citation
from groundwell.api.base import Count, Text
from groundwell.api.code import Offset, SourceReply, TextReply
from groundwell.engine.tools.rendering import (
    cost,
    describe_freshness,
    fit_text,
    render_passage,
    shortened,
)
from groundwell.engine.tools.tool import Arguments, ToolContext, ToolOutput
from groundwell.text.labels import paragraphs, verbatim

BLUEPRINT_BUDGET = 8000
_LOOKUP_BUDGET = 3000
# Asked-for budgets leave this much for the line about freshness.
_FOOTER_ROOM = 60


class NoArguments(Arguments):
    pass


class FileSummaryArguments(Arguments):
    file_path: Text
    """The path from the project's root."""
    start_line: Count | None = None
    """With end_line, the part of a long file to outline."""
    end_line: Count | None = None


class ReferencesArguments(Arguments):
    name: Text
    """The exact identifier."""
    path: Text | None = None
    """Only paths that match this glob."""
    offset: Offset = 0
    """How many uses to pass over."""


class SourceArguments(Arguments):
    file_path: Text | None = None
    """The path, as other results give it."""
    start_line: Count | None = None
    end_line: Count | None = None
    qualified_name: Text | None = None
    """In code, a definition to read instead of a path and lines, such as Store.save."""
    source_id: Text | None = None
    """With source if need be, picks one of several documents that share a path."""
    source: Text | None = None
    start: Offset | None = None
    """The character to go on from, when a line was cut short."""
    budget: int = Field(default=5000, ge=300, le=20_000)
    """The most tokens to return."""

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.file_path or self.qualified_name or self.source_id):
            raise ValueError("give file_path or qualified_name")
        return self


def get_architecture(context: ToolContext, _: NoArguments) -> ToolOutput:
    budget = context.budget(BLUEPRINT_BUDGET)
    reply = context.call(routes.ARCHITECTURE, budget=budget - _FOOTER_ROOM)
    return _fitted(reply, budget, "Use search_codebase or file_summary for detail.")


def file_summary(context: ToolContext, arguments: FileSummaryArguments) -> ToolOutput:
    budget = context.budget(_LOOKUP_BUDGET)
    lines = arguments.model_dump(exclude={"file_path"})
    reply = context.call(
        routes.FILE_SUMMARY, path=arguments.file_path, **lines, budget=budget - _FOOTER_ROOM
    )
    return _fitted(reply, budget, "Narrow with start_line and end_line.")


def find_references(context: ToolContext, arguments: ReferencesArguments) -> ToolOutput:
    budget = context.budget(_LOOKUP_BUDGET)
    reply = context.call(routes.REFERENCES, **arguments.model_dump(), budget=budget - _FOOTER_ROOM)
    return _fitted(reply, budget, "Narrow with path, or go on with offset.")


def _fitted(reply: TextReply, budget: int, advice: str) -> ToolOutput:
    footer = describe_freshness(reply.freshness)
    return ToolOutput(fit_text(reply.text, footer, budget, advice), reply.freshness)


def read_source(context: ToolContext, arguments: SourceArguments) -> ToolOutput:
    budget = context.budget(arguments.budget)
    fields = arguments.model_dump(exclude={"file_path", "budget"})
    reply = context.call(routes.SOURCE, path=arguments.file_path, **fields, budget=budget)
    footer = describe_freshness(reply.freshness)
    whole = _as_passage(reply, context.first_number)
    notes = (_cut_line(whole), _rest_of_file(reply.total_lines - 1, reply.total_lines))
    passage = shortened(whole, budget - max(map(cost, notes)) - cost(footer))
    if passage is None:
        return ToolOutput(paragraphs("No text fits the budget. Raise it.", footer), reply.freshness)
    note = _rest_of_file(passage.end_line, reply.total_lines)
    if passage is not whole and not passage.text.endswith(("\n", "\r")):
        note = _cut_line(passage)
    return ToolOutput(paragraphs(render_passage(passage), note, footer), reply.freshness, [passage])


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


def _cut_line(passage: Citation) -> str:
    return f"Line {passage.end_line} was cut short. Go on with start={passage.end}."


def _rest_of_file(last: int, total: int) -> str:
    more = f"Not shown: lines {last + 1}-{total}. Go on with start_line={last + 1}."
    return more if last < total else ""


def index_status(context: ToolContext, _: NoArguments) -> ToolOutput:
    reply = context.call(routes.STATUS)
    summary = (
        f"{reply.indexed:,} of {reply.total:,} documents are indexed, in {reply.chunks:,} chunks;"
        f" {reply.skipped:,} skipped. Embedding model: {reply.model or 'none'}."
    )
    lines = [
        f"{document.state}: {verbatim(document.path)}: {verbatim(document.reason)}"
        for document in reply.documents
    ]
    unlisted = f"{reply.omitted:,} more documents are not listed." if reply.omitted else ""
    text = fit_text(
        paragraphs(summary, "\n".join(lines)),
        paragraphs(unlisted, describe_freshness(reply.freshness)),
        context.budget(_LOOKUP_BUDGET),
        "Each is about one document.",
    )
    return ToolOutput(text, reply.freshness)
