"""Search hits for a terminal: a citation, then the lines that matter, highlighted."""

import json
from collections.abc import Sequence

from rich.text import Text

from groundwell.api.search import Hit, Neighbour
from groundwell.cli import terminal
from groundwell.engine.search.duplicates import name_duplicates
from groundwell.engine.search.exchanges import as_line, is_shown_beside
from groundwell.text.labels import clock

_RULE = " │ "
_NEIGHBOUR_RULE = " ┆ "
_MATCH_STYLE = "bold underline"


def show_hits(hits: Sequence[Hit], most_lines: int | None, first: int = 1) -> None:
    shown: list[Hit] = []
    for number, hit in enumerate(hits, start=first):
        if most_lines is not None and not hit.row and is_shown_beside(hit, shown):
            continue
        if shown:
            terminal.show("")
        shown.append(hit)
        terminal.show(
            citation(number, hit),
            *_neighbours(hit.before, hit, whole=most_lines is None),
            *_excerpt(hit, most_lines),
            *_neighbours(hit.after, hit, whole=most_lines is None),
        )
        if hit.row:
            terminal.show(terminal.line(f"  {json.dumps(hit.row, ensure_ascii=False)}", "dim"))


def citation(number: int, hit: Hit) -> Text:
    lines = hit.start_line if hit.start_line == hit.end_line else f"{hit.start_line}-{hit.end_line}"
    details = [hit.heading]
    if hit.language is None:
        details += [
            hit.table_if_untitled,
            hit.source_type,
            None if hit.date is None else f"{hit.date:%Y-%m-%d}",
            None if hit.page is None else f"page {hit.page}",
            hit.speaker,
            None if hit.time is None else clock(hit.time),
            hit.table_header and f"columns: {hit.table_header}",
            f"also in {name_duplicates(hit)}" if hit.duplicates else None,
        ]
    return Text.assemble(
        (f"[{number}] ", "dim"),
        terminal.line(hit.path, "bold cyan"),
        (f":{lines}", "cyan"),
        terminal.line("".join(f"  {detail}" for detail in details if detail), "dim"),
    )


def _neighbours(messages: Sequence[Neighbour] | None, hit: Hit, *, whole: bool) -> list[Text]:
    margin = " " * (len(str(hit.end_line)) + 2) + _NEIGHBOUR_RULE
    lines = [terminal.line(margin + as_line(message), "dim") for message in messages or ()]
    for line in () if whole else lines:
        line.truncate(terminal.console().width, overflow="ellipsis")
    return lines


def _excerpt(hit: Hit, most_lines: int | None) -> list[Text]:
    console = terminal.console()
    gutter = len(str(hit.end_line)) + 2
    width = max(20, console.width - gutter - len(_RULE))
    text = _coloured(_printable(hit.text), hit.language if console.color_system else None)
    for start, end in hit.highlights or ():
        # Convert the offsets to those in the printable text, whose length can differ.
        text.stylize(_MATCH_STYLE, *(len(_printable(hit.text[:at])) for at in (start, end)))
    rows = [
        (str(number) if part == 0 else "", row)
        for number, line in enumerate(text.split("\n"), start=hit.start_line)
        if most_lines is None or line.plain.strip()
        for part, row in enumerate(line.wrap(console, width, overflow="fold"))
    ]
    if most_lines is not None:
        start = _best_start([row for _, row in rows], most_lines)
        rows = rows[start : start + most_lines]
    return [Text.assemble((number.rjust(gutter) + _RULE, "dim"), row) for number, row in rows]


def _printable(text: str) -> str:
    return terminal.safe(text).expandtabs(4)


def _coloured(text: str, language: str | None) -> Text:
    if language is None:
        return Text(text)
    # Import this only for code, since loading a lexer takes longer than the search.
    from rich.syntax import Syntax

    return Syntax(text, language, theme="ansi_dark", background_color="default").highlight(text)


def _best_start(rows: list[Text], size: int) -> int:
    """Where the earliest run of `size` rows with the most distinct query words begins."""
    found = [
        {row.plain[start:end].lower() for start, end, style in row.spans if style == _MATCH_STYLE}
        for row in rows
    ]
    last = max(0, len(rows) - size)
    # Start at the top or one row above a match, so that a match is shown with what follows it.
    starts = [0, *(min(max(0, at - 1), last) for at, words in enumerate(found) if words)]
    return max(starts, key=lambda start: len(set().union(*found[start : start + size])))
