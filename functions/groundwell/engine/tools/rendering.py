"""Formats tool results within a token budget, with users' text fenced so that it cannot pose as
ours.
"""

import re
from collections.abc import Sequence

from groundwell.api.agent import Citation
from groundwell.api.base import Freshness
from groundwell.api.search import Hit
from groundwell.engine.search.duplicates import name_duplicates
from groundwell.engine.search.exchanges import labelled_parts
from groundwell.engine.wording import row_part
from groundwell.text.chunking.lines import LINE_END
from groundwell.text.labels import clock, paragraphs, verbatim
from groundwell.tokens import estimate_tokens, longest_prefix


def fenced(text: str) -> str:
    """Put text in a code fence that is longer than any run of backticks in it, so it cannot close
    it.
    """
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text}" + "\n" * (not text.endswith("\n")) + fence


def location(hit: Hit) -> str:
    return f"{verbatim(hit.path)}:{hit.start_line}-{hit.end_line}"


def render_passage(passage: Citation, *, line_numbers: bool = False) -> str:
    details = (
        passage.table_if_untitled,
        passage.heading,
        passage.source_type,
        passage.date and f"{passage.date:%Y-%m-%d}",
        passage.page and f"page {passage.page}",
        passage.speaker,
        passage.time is not None and f"at {clock(passage.time)}",
        passage.table_header and f"columns: {passage.table_header}",
        f"also in {name_duplicates(passage)}" if passage.duplicates else None,
    )
    label = ", ".join(verbatim(detail, 200) for detail in details if detail)
    header = f"[{passage.number}] {location(passage)}" + (f" ({label})" if label else "")
    text = _with_line_numbers(passage) if line_numbers else passage.text
    parts = labelled_parts(passage, text) + row_part(passage.row)
    return "\n".join(
        [header, *(f"{name}\n{fenced(part)}".lstrip() for name, part in parts if part)]
    )


def _with_line_numbers(passage: Citation) -> str:
    rows = LINE_END.sub("\n", passage.text).removesuffix("\n").split("\n")
    return "\n".join(f"{number}:{row}" for number, row in enumerate(rows, passage.start_line))


def numbered(hit: Hit, number: int) -> Citation:
    return Citation(**hit.model_dump(include=set(Hit.model_fields)), number=number)


def shortened(passage: Citation, budget: int, *, line_numbers: bool = False) -> Citation | None:
    """As much of the passage as renders within the budget, with its range corrected."""
    while (size := estimate_tokens(render_passage(passage, line_numbers=line_numbers))) > budget:
        if passage.before or passage.after:
            passage = passage.model_copy(update={"before": None, "after": None})
            continue
        # Cut the text in proportion to the excess, since line numbers can cost more than short
        # lines.
        text = _whole_lines(passage.text, estimate_tokens(passage.text) * budget // size)
        if not text:
            return None
        breaks = len(LINE_END.findall(text)) - text.endswith(("\n", "\r"))
        end, end_line = passage.start + len(text), passage.start_line + breaks
        passage = passage.model_copy(update={"text": text, "end": end, "end_line": end_line})
    return passage


def _whole_lines(text: str, budget: int) -> str:
    """The leading lines that fit the budget, or part of the first line if that is too long."""
    start = longest_prefix(text, budget) if budget > 0 else ""
    return start[: max(start.rfind("\n"), start.rfind("\r")) + 1] or start


def describe_freshness(freshness: Freshness) -> str:
    if freshness.fresh:
        return "Index: up to date."
    facts = (
        freshness.pending and f"{freshness.pending:,} changed documents withheld until indexed",
        freshness.unembedded and f"{freshness.unembedded:,} chunks found by keyword only",
        freshness.failed and f"{freshness.failed:,} documents failed",
        freshness.degraded and f"degraded: {verbatim(freshness.degraded, 200)}",
    )
    return f"Index: {'; '.join(fact for fact in facts if fact)}."


def cost(*blocks: str) -> int:
    """An upper estimate of the tokens that these blocks add when joined by `paragraphs`."""
    return sum(estimate_tokens(f"\n\n{block}") for block in blocks if block)


def fit_text(text: str, footer: str, budget: int, advice: str) -> str:
    """The text and then the footer. If they are too long, the text loses its last lines."""
    if cost(text, footer) <= budget:
        return paragraphs(text, footer)
    total = len(text.splitlines())
    note = "Left out to fit the budget: the last {:,} lines. " + advice
    kept = _whole_lines(text, budget - cost(note.format(total), footer))
    left_out = len(text[len(kept) :].splitlines())
    return paragraphs(kept.rstrip(), note.format(left_out), footer)


def fit_passages(
    hits: Sequence[Hit], budget: int, first_number: int, shown: Sequence[Citation]
) -> tuple[list[str], list[Citation]]:
    """Render hits in order until the budget is full.

    Returns the text blocks, and the passages that the model has not seen before.
    """
    blocks: list[str] = []
    passages: list[Citation] = []
    for hit in hits:
        earlier = next((old for old in shown if _holds(old, hit)), None)
        passage = numbered(hit, first_number + len(passages))
        block = (
            f"{location(hit)} is in [{earlier.number}], above."
            if earlier
            else render_passage(passage)
        )
        if cost(block) > budget:
            # If not even the first hit fits, show as much of it as does.
            note = "This passage was cut short."
            if not blocks and (part := shortened(passage, budget - cost(note) - 2)):
                return [paragraphs(render_passage(part), note)], [part]
            break
        budget -= cost(block)
        blocks.append(block)
        if not earlier:
            passages.append(passage)
    return blocks, passages


def _holds(old: Hit, new: Hit) -> bool:
    same_row = (old.source, old.source_id) == (new.source, new.source_id)
    offset = new.start - old.start
    return same_row and offset >= 0 and old.text.startswith(new.text, offset)
