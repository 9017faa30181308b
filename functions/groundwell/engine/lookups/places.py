"""Lists the lines that hold a name, for references and call traces."""

from collections.abc import Sequence
from itertools import groupby

from groundwell.api.code import Reference
from groundwell.engine.wording import lines
from groundwell.text.labels import one_line, verbatim

MOST_PLACES = 5000
"""How many uses the database lists in one call."""
NO_USES = "No other line holds the name. A framework or a computed name may still reach it."
_MOST_TEXTS_QUOTED = 10


def has_many_texts(places: Sequence[Reference]) -> bool:
    return sum(place.kind == "text" for place in places) > _MOST_TEXTS_QUOTED


def by_file(places: Sequence[Reference], *, quotes_text: bool = True) -> str:
    """An import gets only its line's number. So do comments and strings, unless `quotes_text`."""
    rows = []
    bare = ("import",) if quotes_text else ("import", "text")
    for (path, is_bare), group in groupby(places, lambda place: (place.path, place.kind in bare)):
        if is_bare:
            rows.append(f"{verbatim(path)}:{','.join(str(place.line) for place in group)}")
            continue
        rows.append(verbatim(path))
        named = None
        for place in group:
            # A use's method is enough to place it, but a definition is told apart by its type.
            label = place.within.rpartition(".")[2] if place.within and place.kind else place.within
            is_news = place.within != named and (label or "") not in place.text
            where = f" ({one_line(label, 80)})" if label and is_news else ""
            rows.append(f"{place.line}{where}: {one_line(place.text)}")
            named = place.within
    return lines(rows)
