"""Draws a report's search times as bars. Each measure has a scale of its own."""

from collections.abc import Iterator
from typing import Any
from xml.sax.saxutils import escape

_DRAWN = ("rows", "million-rows", "row-hybrid", "million-hybrid", "hybrid", "long-query", "vector")
_WIDTH, _ROW, _BARS_AT, _LONGEST_BAR = 720, 24, 170, 380


def draw(report: dict[str, Any]) -> str:
    rows = [row for name in _DRAWN for row in _rows(report["measures"].get(name))]
    height = _ROW * (len(rows) + 1)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}"'
        ' font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">',
        "<title>Median search times</title>",
        '<rect width="100%" height="100%" fill="white"/>',
        *(f'<g transform="translate(16 {_ROW * n})">{row}</g>' for n, row in enumerate(rows, 1)),
        "</svg>\n",
    ]
    return "\n".join(lines)


def _rows(measure: dict[str, Any] | None) -> Iterator[str]:
    if measure is None:
        return
    yield f'<text y="4" font-weight="600">{escape(measure["title"])}: median time</text>'
    slowest = max(figures["p50Ms"] for figures in measure["figures"].values())
    for name, figures in measure["figures"].items():
        length = _LONGEST_BAR * figures["p50Ms"] / slowest
        colour = "#0b7a75" if name.startswith("Groundwell") else "#aab2bb"
        recall = f", recall {figures['recall']:.2f}" if "recall" in figures else ""
        yield (
            f"<text>{escape(name)}</text>"
            f'<rect x="{_BARS_AT}" y="-13" width="{length:.0f}" height="17" fill="{colour}"/>'
            f'<text x="{_BARS_AT + length + 6:.0f}">{figures["p50Ms"]:,.0f} ms{recall}</text>'
        )
