"""A message with its neighbours, as a model or a person reads it."""

from collections.abc import Iterable, Sequence

from groundwell.api.search import Hit, Neighbour
from groundwell.text.labels import one_line


def as_line(message: Neighbour) -> str:
    """The message on one line, so that its text cannot imitate a second message."""
    return one_line(f"{message.speaker}: {message.text}" if message.speaker else message.text)


def labelled_parts(hit: Hit, text: str) -> list[tuple[str, str]]:
    """The hit's text between its neighbours. Without neighbours it needs no label."""
    if not (hit.before or hit.after):
        return [("", text)]
    parts = [
        ("Before it:", "\n".join(map(as_line, hit.before or ()))),
        ("The message:", text),
        ("After it:", "\n".join(map(as_line, hit.after or ()))),
    ]
    return [part for part in parts if part[1]]


def is_shown_beside(hit: Hit, others: Iterable[Hit]) -> bool:
    return any(
        (other.source, message.source_id) == (hit.source, hit.source_id)
        and hit.text in message.text
        for other in others
        for message in (*(other.before or ()), *(other.after or ()))
    )


def without_shown_neighbours(hits: Sequence[Hit]) -> list[Hit]:
    """Leaves out each message that a better hit has among its neighbours."""
    kept: list[Hit] = []
    for hit in hits:
        if not is_shown_beside(hit, kept):
            kept.append(hit)
    return kept
