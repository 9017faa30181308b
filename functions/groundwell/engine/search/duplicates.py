"""Finding passages that only repeat a better one, such as a re-upload or a forwarded e-mail."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, Self, TypeVar

from groundwell.api.search import Hit
from groundwell.text.labels import counted, one_line
from groundwell.text.reading.quotes import is_quote

# Import this for type checks only. The command line uses this module, and importing the database's
# SDK would slow its start.
if TYPE_CHECKING:
    from groundwell.engine.store.search import Window

T = TypeVar("T")

# A document of at most this many characters is treated as a record, such as a fare or a contact. It
# repeats another only if its title and date match too. A longer document's title and date are
# ignored, since a copy often has new ones.
_SHORT_RECORD = 1500
_DUPLICATES_NAMED = 3

# Matches the ">" marks of an e-mail's quotes, except before an amount, where ">" may mean "more
# than".
_QUOTE_MARKS = re.compile(r"^[> \xa0]++(?![\d=$€£])", re.MULTILINE)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s|(?<=[。！？])|\n[^\S\n]*\n")


@dataclass(frozen=True)
class Wording:
    """What a passage says, apart from case, spacing and the marks of an e-mail's quotes."""

    sentences: str
    """The sentences, each between two line breaks, so that only whole sentences can match."""
    setting: tuple[object, ...] | None = None
    """The passage's heading, speaker and table header. None if they do not count, as in a quote."""
    record: tuple[object, ...] | None = None
    """For a short document, its title and date, which tell it from others with the same text."""

    @classmethod
    def of_text(cls, text: str) -> Self:
        parts = _SENTENCE_BREAK.split(_QUOTE_MARKS.sub("", text.casefold()))
        sentences = (" ".join(part.split()) for part in parts if part.strip())
        return cls("\n".join(["", *sentences, ""]))

    @classmethod
    def of_hit(cls, hit: Hit, document_length: int) -> Self:
        bare = cls.of_text(hit.text)
        if is_quote(hit.heading):
            return bare
        title = None if hit.table_if_untitled else hit.path
        record = (title, hit.date, hit.source, hit.scope, hit.source_type)
        setting = (hit.heading, hit.speaker, hit.table_header)
        return cls(bare.sentences, setting, record if document_length <= _SHORT_RECORD else None)

    def repeats(self, original: "Wording") -> bool:
        """Whether `original` has all of these sentences, word for word and in the same order.

        Near matches do not count, because one word such as "not" can reverse the meaning.
        """
        if self.record:
            return self == original
        return self.setting in (None, original.setting) and self.sentences in original.sentences


class DuplicateFinder(Generic[T]):
    def __init__(self) -> None:
        self._by_sentence: defaultdict[str, list[tuple[T, Wording]]] = defaultdict(list)

    def add(self, item: T, wording: Wording) -> None:
        for sentence in set(wording.sentences.split("\n")):
            self._by_sentence[sentence].append((item, wording))

    def original_of(self, wording: Wording) -> T | None:
        """The first item that this wording repeats, among those that hold its rarest sentence."""
        holders = (self._by_sentence.get(each, []) for each in wording.sentences.split("\n"))
        return next((item for item, said in min(holders, key=len) if wording.repeats(said)), None)


def name_duplicates(hit: Hit) -> str | None:
    """The rows that were collapsed into a hit, in a short line: how many, and the first few."""
    names = [
        one_line(f"{row.source} {row.path}" if row.path == row.source_id else row.path, 50)
        for row in hit.duplicates[:_DUPLICATES_NAMED]
    ]
    more = ", …" * (len(hit.duplicates) > len(names))
    rows = counted(len(hit.duplicates), "other row")
    return f"{rows}: {', '.join(names)}{more}" if names else None


def with_quotes_demoted(windows: Sequence["Window"]) -> Sequence["Window"]:
    """Score what an e-mail quotes just below the message that it repeats, so that one is shown."""
    if not any(is_quote(window.heading) for window in windows):
        return windows
    originals = DuplicateFinder[float]()
    for score, text in sorted(_unquoted_matches(windows), reverse=True):
        originals.add(score, Wording.of_text(text))

    def demoted(window: "Window") -> "Window":
        if not is_quote(window.heading):
            return window
        score = originals.original_of(Wording.of_text(window.content))
        if score is None or score > window.score:
            return window
        return window.model_copy(update={"score": math.nextafter(score, -math.inf)})

    return list(map(demoted, windows))


def _unquoted_matches(windows: Sequence["Window"]) -> Iterator[tuple[float, str]]:
    """Each unquoted match's score, and its text joined with that of the chunks beside it.

    The neighbours are included because a quote of the text is cut into chunks at other places.
    """
    own = [window for window in windows if not is_quote(window.heading)]
    for index, window in enumerate(own):
        if window.place:
            near = own[max(index - 1, 0) : index + 2]
            same_row = (each.content for each in near if each.document == window.document)
            yield window.score, "".join(same_row)
