"""The text of shapes, charts and SmartArt, which Word, PowerPoint and Excel store alike."""

from collections.abc import Iterator
from itertools import chain

from groundwell.text.reading.builder import Builder
from groundwell.text.reading.equations import equation_text
from groundwell.text.reading.runs import join_runs, link, styled
from groundwell.text.reading.tables import add_table
from groundwell.text.reading.xml import Element, Package, find, find_all, name_of


def drawing_text(element: Element | None) -> str:
    """One line for each paragraph below the element."""
    lines = (join_runs(_runs(paragraph)) for paragraph in find_all(element, "p"))
    return "\n".join(line for line in lines if line.strip())


def _runs(paragraph: Element) -> Iterator[str]:
    for run in paragraph:
        yield _run(run)
        if (target := find(run, "rPr", "hlinkClick")) is not None:
            yield link(target.get("address"))


def _run(run: Element) -> str:
    if name_of(run) == "br":
        return "\n"
    if (equation := next(find_all(run, "oMath"), None)) is not None:
        return equation_text(equation)
    properties = find(run, "rPr")
    style = {} if properties is None else dict(properties.items())
    return styled(
        run.findtext("{*}t") or "",
        raised=float(style.get("baseline", "0").rstrip("%")) > 0,
        struck=style.get("strike", "noStrike") != "noStrike",
    )


def add_linked_drawings(package: Package, part: str, builder: Builder) -> None:
    for diagram in package.links(part, "diagramData").values():
        builder.paragraph(drawing_text(package.parse(diagram)))
    for chart in package.links(part, "chart").values():
        _add_chart(package.parse(chart), builder)


def _add_chart(chart: Element, builder: Builder) -> None:
    """A chart is read as the table of values that it draws."""
    builder.paragraph(drawing_text(chart))
    from_1904 = any(flag.get("val") not in ("0", "false") for flag in find_all(chart, "date1904"))

    def points(series: Element, *parts: str) -> dict[int, str]:
        values = next(series.iterchildren(*(f"{{*}}{part}" for part in parts)), None)
        return _points(values, from_1904=from_1904)

    # Group the series by their x values, one table for each, since a scatter chart's may differ.
    tables: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = {}
    for series in find_all(chart, "ser"):
        column = " ".join(points(series, "tx").values()), points(series, "val", "yVal")
        tables.setdefault(tuple(points(series, "cat", "xVal").items()), []).append(column)
    for labelled, columns in tables.items():
        labels = dict(labelled)
        places = sorted({place for _, values in columns for place in values})
        rows = [
            [labels.get(place, ""), *(values.get(place, "") for _, values in columns)]
            for place in places
        ]
        if rows:
            add_table(builder, [["Category", *(name for name, _ in columns)], *rows])


def _points(values: Element | None, *, from_1904: bool) -> dict[int, str]:
    """A chart series' displayed values, by index. Nested categories are joined, as in `2026 Q1`."""
    if levels := list(find_all(values, "lvl")):
        return _nested([_points(level, from_1904=from_1904) for level in levels])
    texts = {int(pt.get("idx", 0)): pt.findtext("{*}v") or "" for pt in find_all(values, "pt")}
    numbers = next(chain(find_all(values, "numCache"), find_all(values, "numLit")), None)
    if numbers is None:
        return texts
    code = numbers.findtext("{*}formatCode") or "General"
    return {place: _displayed(text, code, from_1904=from_1904) for place, text in texts.items()}


def _nested(levels: list[dict[int, str]]) -> dict[int, str]:
    """Join nested category labels.

    The file gives an outer label only at the start of its group, so it is carried forward.
    """
    current, joined = [""] * len(levels), {}
    for place in sorted(set().union(*levels)):
        current = [level.get(place, label) for level, label in zip(levels, current, strict=True)]
        joined[place] = " ".join(reversed(current)).strip()
    return joined


def _displayed(text: str, code: str, *, from_1904: bool) -> str:
    from openpyxl.styles.numbers import is_date_format

    from groundwell.text.reading.cell_formats import show_date, show_number

    try:
        value = float(text)
    except ValueError:  # Such as #N/A.
        return text
    if is_date_format(code):
        return show_date(value, code, from_1904=from_1904)
    return show_number(value, code)
