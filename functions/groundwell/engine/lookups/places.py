"""Lists the lines that hold a name, for references and call traces."""

from collections.abc import Sequence
from itertools import groupby

from groundwell.api.code import Reference
from groundwell.engine.blueprint.paths import letters, name_of, without_suffix
from groundwell.engine.wording import lines
from groundwell.text.labels import one_line, verbatim

MOST_PLACES = 5000
"""The most uses that the database lists in one call."""
NO_USES = "No other line holds the name. A framework or a computed name may still reach it."
_MOST_TEXTS_QUOTED = 10


def has_many_texts(places: Sequence[Reference]) -> bool:
    return sum(place.kind == "text" for place in places) > _MOST_TEXTS_QUOTED


def by_file(places: Sequence[Reference], *, quotes_text: bool = True) -> str:
    """Format lines grouped by file.

    Imports are shown by line number only, and so are comments and strings unless `quotes_text` is
    set.
    """
    rows = []
    bare = ("import",) if quotes_text else ("import", "text")
    for (path, is_bare), group in groupby(places, lambda place: (place.path, place.kind in bare)):
        if is_bare:
            rows.append(f"{verbatim(path)}:{','.join(str(place.line) for place in group)}")
            continue
        rows.append(verbatim(path))
        named = None
        for place in group:
            label = _label(place)
            is_news = place.within != named and label not in place.text
            where = f" ({one_line(label, 80)})" if is_news else ""
            rows.append(f"{place.line}{where}: {one_line(place.text)}")
            named = place.within
    return lines(rows)


def _label(place: Reference) -> str:
    """The name of the definition around a line, or "" if the file's name already says it.

    For a call, it is always given.
    """
    *outer, label = (place.within or "").split(".")
    if place.kind is None and label in place.text:
        label = "".join(outer[-1:])
    is_files_name = letters(label) == letters(without_suffix(name_of(place.path)))
    return "" if is_files_name and place.kind != "call" else label
