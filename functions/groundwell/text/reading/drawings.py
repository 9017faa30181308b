"""The text of shapes, charts and SmartArt, which Word, PowerPoint and Excel store alike."""

from groundwell.text.reading.builder import Builder
from groundwell.text.reading.equations import equation_text
from groundwell.text.reading.runs import join_runs, styled
from groundwell.text.reading.tables import add_table
from groundwell.text.reading.xml import Element, Package, find, find_all, name_of


def drawing_text(element: Element | None) -> str:
    """One line for each paragraph below the element."""
    lines = (join_runs(map(_run, paragraph)) for paragraph in find_all(element, "p"))
    return "\n".join(line for line in lines if line.strip())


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
    series = list(find_all(chart, "ser"))
    if not series:
        return
    categories = _points(find(series[0], "cat"))
    columns = [_points(find(one, "val")) for one in series]
    header = ["Category", *(" ".join(_points(find(one, "tx")).values()) for one in series)]
    rows = [
        [name, *(column.get(key, "") for column in columns)] for key, name in categories.items()
    ]
    if rows:
        add_table(builder, [header, *rows])


def _points(values: Element | None) -> dict[str | None, str]:
    return {point.get("idx"): point.findtext("{*}v") or "" for point in find_all(values, "pt")}
