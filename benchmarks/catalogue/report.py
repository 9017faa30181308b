"""Scores each contender by its share of right first hits."""

import statistics
from collections import defaultdict
from collections.abc import Sequence

from benchmarks.labelled import Json, LabelledSet, Query
from benchmarks.turns import Run


def is_right(query: Query, found: Sequence[str]) -> bool:
    """Whether the first hit is an expected row. A query that expects none must have no hits."""
    right = {expected.row for expected in query.expected}
    return found[0] in right if found else not right


def summarise(catalogue: LabelledSet, run: Run, with_misses: bool) -> Json:
    """The share of right first hits for each kind of query, the mean of those shares, and the
    times.
    """
    titles = {row.id: row.title for row in catalogue.rows}
    outcomes, misses = defaultdict(list), []
    for query, found in zip(catalogue.queries, run.found, strict=True):
        outcomes[query.group].append(right := is_right(query, found))
        if not right:
            expected = titles[str(query.expected[0].row)] if query.expected else None
            first = titles[found[0]] if found else None
            misses.append(
                {"kind": query.group, "query": query.query, "expected": expected, "first": first}
            )
    kinds = {kind: statistics.fmean(outcomes[kind]) for kind in sorted(outcomes)}
    report = {"kinds": kinds, "mean": statistics.fmean(kinds.values()), **run.percentiles()}
    return report | (
        {"misses": sorted(misses, key=lambda m: str(m["kind"]))} if with_misses else {}
    )


def as_text(reports: dict[str, Json]) -> str:
    """A column for each contender, followed by the misses of those that list them."""
    columns = list(reports.values())
    rows = {"": list(reports)}
    for kind in columns[0]["kinds"]:
        rows[kind] = [f"{column['kinds'][kind]:.3f}" for column in columns]
    rows["mean"] = [f"{column['mean']:.3f}" for column in columns]
    for label, key in (("median, ms", "p50Ms"), ("p95, ms", "p95Ms")):
        rows[label] = [f"{column[key]:.1f}" for column in columns]
    lines = [f"{label:24}" + "".join(f"{cell:>14}" for cell in row) for label, row in rows.items()]
    lines += [
        f"{miss['kind']}: {miss['query']!r} gave {miss['first']!r}, not {miss['expected']!r}"
        for column in columns
        for miss in column.get("misses", ())
    ]
    return "\n".join(lines)
