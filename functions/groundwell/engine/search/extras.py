"""Adds `row`, `highlights` and `path_highlights` to hits."""

from collections import defaultdict

from groundwell.api.search import Hit
from groundwell.engine.store.search import Ranking, Spans


def with_extras(hits: list[Hit], ranking: Ranking) -> list[Hit]:
    rows = {(each.source, each.source_id): each.row for each in ranking.rows}
    in_title: dict[tuple[str, str], Spans] = {}
    # Counted from the start of the document, since a passage is made of several chunks.
    in_document: defaultdict[tuple[str, str], Spans] = defaultdict(list)
    marks = zip(ranking.highlights or (), ranking.path_highlights or (), strict=True)
    for chunk, (spans, path_spans) in zip(ranking.chunks, marks, strict=False):
        key, shift = (chunk.source, chunk.source_id), chunk.start_offset
        in_title[key] = path_spans
        in_document[key] += [(start + shift, end + shift) for start, end in spans]
    for hit in hits:
        key = (hit.source, hit.source_id)
        if rows:
            hit.row = rows.get(key)
        if in_title:
            hit.path_highlights = in_title[key]
            hit.highlights = [
                (start - hit.start, end - hit.start)
                for start, end in in_document[key]
                if hit.start <= start and end <= hit.end
            ]
    return hits
