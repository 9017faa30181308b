"""The `read_source` tool."""

from typing import Self

from pydantic import Field, model_validator

from groundwell.api import routes
from groundwell.api.agent import Citation
from groundwell.api.base import Count, Text
from groundwell.api.code import Offset, SourceReply
from groundwell.engine.tools.lookups import FilesArguments, list_files
from groundwell.engine.tools.rendering import cost, describe_freshness, render_passage, shortened
from groundwell.engine.tools.tool import Arguments, ToolContext, ToolOutput
from groundwell.errors import NotFoundError
from groundwell.text.labels import paragraphs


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


def read_source(context: ToolContext, arguments: SourceArguments) -> ToolOutput:
    budget = context.budget(arguments.budget)
    fields = arguments.model_dump(exclude={"file_path", "budget"})
    try:
        reply = context.call(routes.SOURCE, path=arguments.file_path, **fields, budget=budget)
    except NotFoundError as error:
        if error.code != "folder" or arguments.qualified_name:
            raise
        return list_files(context, FilesArguments(path=arguments.file_path))
    footer = describe_freshness(reply.freshness)
    whole = _as_passage(reply, context.first_number)
    # Reserve room for the longer of the two notes that may follow the passage.
    notes = (_cut_line(whole), _rest(whole.end_line, reply.total_lines + 1))
    passage = shortened(whole, budget - max(map(cost, notes)) - cost(footer), line_numbers=True)
    if passage is None:
        return ToolOutput(paragraphs("No text fits the budget. Raise it.", footer), reply.freshness)
    note = ""
    if passage is not whole or reply.next_start is not None:
        ends_a_line = passage.text.endswith(("\n", "\r"))
        note = _rest(passage.end_line, reply.total_lines) if ends_a_line else _cut_line(passage)
    text = paragraphs(render_passage(passage, line_numbers=True), note, footer)
    return ToolOutput(text, reply.freshness, [passage])


def _as_passage(reply: SourceReply, number: int) -> Citation:
    return Citation(
        **reply.model_dump(include=set(Citation.model_fields)),
        end=reply.start + len(reply.text),
        heading=None,
        score=0,
        number=number,
    )


def _cut_line(passage: Citation) -> str:
    return f"Line {passage.end_line} was cut short. Go on with start={passage.end}."


def _rest(last: int, total: int) -> str:
    return f"The budget ends at line {last} of {total}. Go on with start_line={last + 1}."
