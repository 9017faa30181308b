"""Finding passages that only repeat a better one, such as a re-upload or a forwarded e-mail."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Generic, TypeVar

from groundwell.engine.store.windows import Window
from groundwell.text.reading.quotes import is_quote

T = TypeVar("T")

# Scripts from Thai onwards may have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[^\W\u0e00-\U0010ffff]+|\w")
_FIGURE = re.compile(r"\d[\d.,:]*\d|(?<=[$€£¥])\d|\d(?= ?%)")
_PHRASE_WORDS = 5
_LEAST_SHARED = 0.85

Phrase = tuple[str, ...]


class DuplicateFinder(Generic[T]):
    """A text is a duplicate when one document has already shown nearly all of its phrases and
    all of its figures: two reports from one template differ in just what the reader needs.
    """

    def __init__(self) -> None:
        self._shown: defaultdict[Phrase, dict[int, T]] = defaultdict(dict)
        self._figures: defaultdict[int, set[str]] = defaultdict(set)

    def add(self, item: T, text: str, document: int) -> None:
        for phrase in _phrases(text):
            self._shown[phrase].setdefault(document, item)
        self._figures[document].update(_FIGURE.findall(text))

    def original_of(self, text: str) -> T | None:
        phrases, figures = _phrases(text), set(_FIGURE.findall(text))
        holders = [self._shown[phrase] for phrase in phrases if phrase in self._shown]
        shared = Counter(document for holder in holders for document in holder)
        for document, count in shared.most_common():
            if count >= _LEAST_SHARED * len(phrases) and figures <= self._figures[document]:
                items = Counter(holder[document] for holder in holders if document in holder)
                return items.most_common(1)[0][0]
        return None


def with_quotes_demoted(windows: Sequence[Window]) -> Sequence[Window]:
    """Score what an e-mail quotes just below the message that it repeats, so that one is shown."""
    if not any(is_quote(window.heading) for window in windows):
        return windows
    originals = DuplicateFinder[float]()
    for window in windows:
        if window.is_match and not is_quote(window.heading):
            originals.add(window.score, window.content, window.document_id)

    def demoted(window: Window) -> Window:
        score = originals.original_of(window.content) if is_quote(window.heading) else None
        if score is None or score > window.score:
            return window
        return window.model_copy(update={"score": math.nextafter(score, -math.inf)})

    return list(map(demoted, windows))


def _phrases(text: str) -> list[Phrase]:
    words = _WORD.findall(text.casefold()) or text.split()
    starts = range(max(len(words) - _PHRASE_WORDS + 1, 1))
    return list(dict.fromkeys(tuple(words[start : start + _PHRASE_WORDS]) for start in starts))
