"""The order in which a person reads the shapes on a slide, found by recursive XY-cut."""

from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")

# Text boxes are larger than their text, so neighbours often overlap a little.
_INSET = 0.1


class Placed(NamedTuple, Generic[T]):
    shape: T
    left: float
    top: float
    width: float
    height: float


def in_reading_order(shapes: list[Placed[T]]) -> list[T]:
    """From top to bottom. Columns are read one by one, unless they make a table's rows."""
    bands, columns = _cut(shapes, across=False), _cut(shapes, across=True)
    is_table = len(bands) > max(2, len(columns)) and all(len(b) == len(columns) for b in bands)
    parts = bands if is_table else columns if len(columns) > 1 else _with_columns_joined(bands)
    if len(parts) < 2:
        return [placed.shape for placed in sorted(shapes, key=lambda p: (p.top, p.left))]
    return [shape for part in parts for shape in in_reading_order(part)]


def _cut(shapes: list[Placed[T]], *, across: bool) -> list[list[Placed[T]]]:
    """Divide the shapes at every gap that runs the whole way between them."""

    def extent(placed: Placed[T]) -> tuple[float, float]:
        start, size = (placed.left, placed.width) if across else (placed.top, placed.height)
        return start + _INSET * size, start + (1 - _INSET) * size

    parts: list[list[Placed[T]]] = []
    reach = float("-inf")
    for placed in sorted(shapes, key=extent):
        start, end = extent(placed)
        if start > reach:
            parts.append([])
        parts[-1].append(placed)
        reach = max(reach, end)
    return parts


def _with_columns_joined(bands: list[list[Placed[T]]]) -> list[list[Placed[T]]]:
    """Neighbouring bands that share their columns, such as headings and the lists below them."""
    joined = bands[:1]
    for band in bands[1:]:
        if all(len(_cut(part, across=True)) > 1 for part in (joined[-1], joined[-1] + band)):
            joined[-1] = joined[-1] + band
        else:
            joined.append(band)
    return joined
