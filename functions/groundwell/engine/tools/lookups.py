"""The tools that pass on a look-up's text, and `index_status`."""

from pydantic import Field

from groundwell.api import routes
from groundwell.api.base import Count, Text
from groundwell.api.calls import Depth, Direction
from groundwell.api.code import Offset, TextReply
from groundwell.api.files import ContextLines, Pattern
from groundwell.engine.tools.rendering import describe_freshness, fit_text
from groundwell.engine.tools.tool import Arguments, ToolContext, ToolOutput
from groundwell.text.labels import paragraphs, verbatim

BLUEPRINT_BUDGET = 8000
_LOOKUP_BUDGET = 3000
_LISTING_BUDGET = 2000
# Tokens taken from a requested budget for the line about freshness.
_FOOTER_ROOM = 60


class NoArguments(Arguments):
    pass


class ArchitectureArguments(Arguments):
    path: Text | None = None
    """One folder to describe in place of the whole project."""
    budget: int = Field(default=BLUEPRINT_BUDGET, ge=300, le=20_000)
    """The most tokens to return."""


class FileSummaryArguments(Arguments):
    file_path: Text
    """The path from the project's root."""
    start_line: Count | None = None
    """With end_line, the part of a long file to outline."""
    end_line: Count | None = None


class ReferencesArguments(Arguments):
    name: Text
    """An identifier. Qualify it, as in Store.save, to leave out its namesakes."""
    path: Text | None = None
    """Only paths that match this glob."""
    offset: Offset = 0
    """How many uses to pass over."""


class CallsArguments(Arguments):
    name: Text
    """A function, method or type, such as Store.save."""
    direction: Direction = "callers"
    depth: Depth = 2
    file_path: Text | None = None
    """The file that defines it, if several have that name."""


class GrepArguments(Arguments):
    pattern: Pattern
    """Literal text, unless regex is true."""
    regex: bool = False
    """Read the pattern as ripgrep would."""
    ignore_case: bool = False
    path: Text | None = None
    """Only this file or folder, or paths that match this glob."""
    context: ContextLines = 0
    """Lines to show before and after each match."""
    offset: Offset = 0
    """How many matching lines to pass over."""


class FilesArguments(Arguments):
    path: Text | None = None
    """A folder, or a glob such as **/*.test.ts. Leave it out for the whole project."""


def get_architecture(context: ToolContext, arguments: ArchitectureArguments) -> ToolOutput:
    budget = context.budget(arguments.budget)
    reply = context.call(routes.ARCHITECTURE, path=arguments.path, budget=budget - _FOOTER_ROOM)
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


def trace_calls(context: ToolContext, arguments: CallsArguments) -> ToolOutput:
    budget = context.budget(_LOOKUP_BUDGET)
    fields = arguments.model_dump(exclude={"file_path"})
    reply = context.call(
        routes.CALLS, path=arguments.file_path, **fields, budget=budget - _FOOTER_ROOM
    )
    return _fitted(reply, budget, "Lower the depth.")


def grep_code(context: ToolContext, arguments: GrepArguments) -> ToolOutput:
    budget = context.budget(_LOOKUP_BUDGET)
    reply = context.call(routes.GREP, **arguments.model_dump(), budget=budget - _FOOTER_ROOM)
    return _fitted(reply, budget, "Narrow with path, or go on with offset.")


def list_files(context: ToolContext, arguments: FilesArguments) -> ToolOutput:
    budget = context.budget(_LISTING_BUDGET)
    reply = context.call(routes.FILES, path=arguments.path, budget=budget - _FOOTER_ROOM)
    return _fitted(reply, budget, "Give a folder as path.")


def _fitted(reply: TextReply, budget: int, advice: str) -> ToolOutput:
    footer = describe_freshness(reply.freshness)
    return ToolOutput(fit_text(reply.text, footer, budget, advice), reply.freshness)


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
