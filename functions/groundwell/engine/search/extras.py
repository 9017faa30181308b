"""Adds `row` and `highlights` to hits."""

import re

from groundwell.api.search import Hit
from groundwell.engine.store.search import Extras, MatchingWords


def with_extras(hits: list[Hit], extras: Extras) -> list[Hit]:
    rows = {(each.source, each.source_id): each.row for each in extras.rows}
    for hit in hits:
        hit.row = rows.get((hit.source, hit.source_id))
        if extras.matching:
            hit.highlights = find_highlights(hit.text, extras.matching)
    return hits


def find_highlights(text: str, matching: MatchingWords) -> list[tuple[int, int]]:
    """In order, with ranges that touch or overlap merged."""
    choices = [rf"(?<!\w){re.escape(word)}(?!\w)" for word in _longest_first(matching.words)]
    choices += map(re.escape, _longest_first(matching.fragments))
    spans: list[tuple[int, int]] = []
    # The lookahead lets matches overlap, as the character pairs of one Japanese word do.
    for match in re.finditer(f"(?=({'|'.join(choices) or '(?!)'}))", text):
        start, end = match.span(1)
        if spans and start <= spans[-1][1]:
            start, earlier_end = spans.pop()
            end = max(end, earlier_end)
        spans.append((start, end))
    return spans


def _longest_first(words: list[str]) -> list[str]:
    return sorted(words, key=len, reverse=True)
