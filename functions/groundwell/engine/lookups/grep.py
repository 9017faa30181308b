"""The lines that match a pattern, with the lines around them."""

from itertools import groupby

from groundwell.api.files import GrepMatch, GrepReply, GrepRequest
from groundwell.engine.caller import Caller
from groundwell.engine.lookups.naming import not_searched
from groundwell.engine.lookups.patterns import translate
from groundwell.engine.search.freshness import wait_for_writes
from groundwell.engine.store.files import Line, Matches, find_matches
from groundwell.engine.wording import lines, most_that_fit, within
from groundwell.text.labels import counted, paragraphs, verbatim

_FEWEST_TOKENS_A_LINE = 4
_MOST_MATCHES = 5000


def grep(caller: Caller, request: GrepRequest) -> GrepReply:
    pattern = translate(request.pattern, regex=request.regex, ignore_case=request.ignore_case)
    wait_for_writes(caller, request, vectors=False)
    found = find_matches(
        caller.rpc,
        request,
        pattern.expression,
        pattern.required,
        pattern.line_breaks,
        limit=min(request.budget // _FEWEST_TOKENS_A_LINE, _MOST_MATCHES),
    )
    matches = [line for line in found.lines if line.is_match]
    after = request.context + pattern.line_breaks

    def render(count: int) -> str:
        shown = _through(found.lines, matches[count - 1], after) if count else []
        listing = _listing(shown, keep_indentation=after > 0)
        return paragraphs(lines([_head(request, found), listing]), _note(request, found, count))

    count = most_that_fit(len(matches), render, request.budget)
    return GrepReply(
        text=within(render(count), request.budget),
        freshness=found.freshness,
        matches=[GrepMatch(path=m.path, line=m.number, text=m.text) for m in matches[:count]],
        match_count=found.match_count,
        file_count=found.file_count,
        omitted=_left_out(request, found, count),
    )


def _through(found: list[Line], last: Line, after: int) -> list[Line]:
    """The lines up to the match `last`, and then its context lines, stopping at the next match."""
    end = found.index(last) + 1
    for line in found[end : end + after]:
        if line.is_match or line.path != last.path or line.number > last.number + after:
            break
        end += 1
    return found[:end]


def _head(request: GrepRequest, found: Matches) -> str:
    head = f"{counted(found.match_count, 'line')} in {counted(found.file_count, 'file')}"
    head += f", from number {request.offset + 1:,}." if request.offset else "."
    if not found.match_count:
        how = "a regular expression" if request.regex else "literal text, as regex is off"
        head = f"No line in {counted(found.searched_count, 'file')} matches (read as {how})."
    return lines([head, not_searched(found.freshness, found.unsearched)])


def _listing(shown: list[Line], *, keep_indentation: bool) -> str:
    """Format lines as grep does: a colon after a match's line number, a hyphen after context's."""
    rows = []
    for path, group in groupby(shown, lambda line: line.path):
        rows.append(verbatim(path))
        for line in group:
            text = line.text.rstrip() if keep_indentation else line.text.strip()
            escaped = "\t".join(map(verbatim, text.split("\t")))
            rows.append(f"{line.number}{':' if line.is_match else '-'}{escaped}")
    return lines(rows)


def _left_out(request: GrepRequest, found: Matches, count: int) -> int:
    return max(0, found.match_count - request.offset - count)


def _note(request: GrepRequest, found: Matches, count: int) -> str:
    if not (left := _left_out(request, found, count)):
        return ""
    advice = f"go on with offset {request.offset + count}" if count else "ask for less context"
    return f"Left out: {counted(left, 'line')}. Narrow with a path filter, or {advice}."
