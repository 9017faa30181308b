"""A document's own text, by lines or by the name of a definition."""

from groundwell.api.code import PageStart, SourceReply, SourceRequest
from groundwell.engine.caller import Caller
from groundwell.engine.lookups.naming import dotted, not_searched, the_document, unavailable
from groundwell.engine.search.freshness import wait_for_writes
from groundwell.engine.store.columns import add_columns
from groundwell.engine.store.lookups import Document, SourceLookUp, look_up_source
from groundwell.engine.wording import some_of
from groundwell.errors import (
    ConflictError,
    InvalidRequestError,
    NotFoundError,
    UnprocessableError,
)
from groundwell.text.chunking.lines import LineIndex
from groundwell.text.labels import counted, verbatim
from groundwell.tokens import SHARES_PER_TOKEN, longest_prefix


def source(caller: Caller, request: SourceRequest) -> SourceReply:
    if request.qualified_name and request.collection != "code":
        raise InvalidRequestError("qualifiedName applies to code.", "Give a path or a sourceId.")
    wait_for_writes(caller, request, vectors=False)
    # Read just enough characters to be sure of exceeding the budget. The token estimate counts at
    # most SHARES_PER_TOKEN characters to a token.
    length = request.budget and request.budget * SHARES_PER_TOKEN + 1
    name = request.qualified_name and dotted(request.qualified_name)
    found = look_up_source(caller.rpc, request, name, length)
    _check_name(found, request)
    document = the_document(found, request)
    if document.state != "indexed":
        error = ConflictError if document.state == "pending" else UnprocessableError
        raise error(*unavailable(document), code=document.state)
    reply = _cut(found, document, request)
    add_columns(caller.rpc, request, [reply], request.select)
    return reply


def _check_name(found: SourceLookUp, request: SourceRequest) -> None:
    name = verbatim(request.qualified_name or "")
    if found.definition_count == 0:
        place = verbatim(request.path or "this project")
        near = f"Did you mean {some_of(found.near_names, 5)}?" if found.near_names else ""
        hint = f"{near or 'Search for it, or give a path.'} {not_searched(found.freshness)}"
        raise NotFoundError(f"Nothing in {place} is named {name}.", hint.strip())
    if found.definition_count and found.definition_count > 1:
        candidates = [f"{d.qualified_name} ({d.path}:{d.start_line})" for d in found.definitions]
        raise ConflictError(
            f"{name} names {counted(found.definition_count, 'definition')}.",
            "Give a longer name, or add the path: "
            f"{some_of(candidates, len(candidates), found.definition_count)}.",
            code="ambiguous",
        )


def _cut(found: SourceLookUp, document: Document, request: SourceRequest) -> SourceReply:
    definition = found.definitions[0] if found.definitions else None
    lowest = definition.start_line if definition else 1
    highest = definition.end_line if definition else document.total_lines
    subject = verbatim(definition.qualified_name if definition else document.path)
    past_the_end = InvalidRequestError(
        f"{subject} has no text there.", f"Ask for lines {lowest} to {highest}."
    )
    if (excerpt := found.excerpt) is None:
        raise past_the_end
    first = max(request.start_line or lowest, lowest)
    last = min(request.end_line or highest, highest)
    index, skipped = LineIndex(excerpt.text), excerpt.start_line - 1
    start = max(index.start_of(max(1, first - skipped)), (request.start or 0) - excerpt.start)
    wanted = excerpt.text[start : index.start_of(last - skipped + 1)]
    if not wanted:
        raise past_the_end
    text = _fitted(wanted, request.budget) if request.budget else wanted
    end, is_cut = start + len(text), len(text) < len(wanted)
    # Map each page's start in the text to its number. Of the pages that begin before the text, only
    # the last is kept.
    pages = {max(offset - excerpt.start, start): page for page, offset in excerpt.pages}
    return SourceReply(
        text=text,
        freshness=found.freshness,
        path=document.path,
        source=document.source,
        source_id=document.source_id,
        source_type=document.source_type,
        date=document.date,
        start=excerpt.start + start,
        start_line=skipped + index.line_of(start),
        end_line=skipped + index.line_of(end - 1),
        total_lines=document.total_lines,
        pages=[
            PageStart(page=page, line=skipped + index.line_of(offset))
            for offset, page in pages.items()
            if offset < end
        ],
        qualified_name=definition.qualified_name if definition else None,
        next_line=skipped + index.line_of(end) if is_cut else None,
        next_start=excerpt.start + end if is_cut else None,
    )


def _fitted(text: str, budget: int) -> str:
    """The whole lines that fit the budget, or part of the first line if that alone is too long."""
    length = len(longest_prefix(text, budget))
    if length == len(text):
        return text
    if not length:
        raise InvalidRequestError(f"No text fits a budget of {budget}.", "Raise it.")
    index = LineIndex(text[: length + 1])
    return text[: index.start_of(index.line_of(length)) or length]
