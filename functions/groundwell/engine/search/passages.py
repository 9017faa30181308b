"""Builds knowledge hits: passages grown around the best-ranked chunks, here called windows.

A passage takes in the windows next to it while they score nearly as well as its best. Given an
`aim`, a target size in tokens, it also grows to that size whatever they score, and starts by
repeating the sentences just before it. A small aim lowers the greatest size in proportion.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from groundwell.api.search import Hit
from groundwell.engine.search.duplicates import DuplicateFinder, Wording, with_quotes_demoted
from groundwell.engine.search.overlap import closing_sentences
from groundwell.engine.search.turns import matched_turn
from groundwell.engine.store.search import Exchange, Window
from groundwell.text.chunking.lines import LINE_END
from groundwell.text.chunking.prose import table_header
from groundwell.tokens import estimate_tokens

MOST_TOKENS = 1000
# The usual target size of a passage. The estimate is high: a real tokenizer counts about 500.
_FULL_AIM = 580
OVERLAP_TOKENS = 80
# The tokens that a hit's other fields take as JSON. Other layouts take fewer.
_LABEL_TOKENS = 230
# The share of a passage's best score that a neighbouring chunk needs to join it. Every chunk has
# some similarity to the query, so scores fall away more slowly with vectors.
_WORTH_ADDING = 0.75
_WORTH_ADDING_WITH_VECTORS = 0.9


def passage_tokens_within(budget: int, searches: int = 1) -> int:
    """The target size, in tokens, for passages that a model will read.

    The longest passage fits the budget, and a usual one fits its search's equal share.
    """
    for_longest = (budget - _LABEL_TOKENS) * _FULL_AIM // MOST_TOKENS
    for_usual = budget // searches - _LABEL_TOKENS - OVERLAP_TOKENS
    return max(1, min(_FULL_AIM, for_longest, for_usual))


@dataclass(eq=False)
class _Passage:
    """A run of windows (chunks), as indexes into the page's list; `last` is included."""

    best: int
    first: int
    last: int

    def including(self, index: int) -> "_Passage":
        return _Passage(self.best, min(self.first, index), max(self.last, index))


class HitPage:
    """Turns scored windows (chunks), given in reading order, into one page of hits."""

    def __init__(
        self,
        windows: Sequence[Window],
        query: str | None = None,
        *,
        exchanges: Sequence[Exchange] = (),
        aim: int | None = None,
        collapse: bool = True,
        by_row: bool = False,
    ) -> None:
        self._windows = windows = with_quotes_demoted(windows)
        self._query = query
        self._exchanges = {exchange.document: exchange for exchange in exchanges}
        self._aim = aim
        self._most_tokens = MOST_TOKENS * min(aim or _FULL_AIM, _FULL_AIM) // _FULL_AIM
        self._collapse = collapse
        self._by_row = by_row
        # Each document's length, as far as these chunks show. An underestimate is safe: it only
        # makes fewer passages count as duplicates.
        self._lengths = {window.document: window.end_offset for window in windows}
        self._owners: dict[int, _Passage] = {}
        self._kept: dict[_Passage, list[Window]] = {}
        self._window_tokens = cache(lambda index: estimate_tokens(windows[index].content))
        self._overlap = cache(self._find_overlap)
        self._wording_of = cache(self._find_wording)

    def __len__(self) -> int:
        return len(self._kept)

    def fill(self, limit: int, first: int = 0) -> list[Hit]:
        """Choose up to `limit` passages, and return them from number `first` on."""
        windows, finder = self._windows, DuplicateFinder[_Passage]()
        matches = [index for index, window in enumerate(windows) if window.place]
        matches.sort(key=lambda index: (-windows[index].score, windows[index].place))
        shown: set[int] = set()
        for index in matches:
            document = windows[index].document
            if index in self._owners or (self._by_row and document in shown):
                continue
            passage = self._grow(index)
            # Never treat a message in a thread as a duplicate: "Yes" means something else in each
            # one.
            may_collapse = self._collapse and document not in self._exchanges
            if may_collapse and (original := finder.original_of(self._wording(passage))):
                self._kept[original].append(windows[index])
            elif len(self._kept) == limit:
                break
            elif joined := self._join_neighbour(passage):
                if may_collapse:
                    finder.add(joined, self._wording(joined))
                continue
            else:
                self._take_from_neighbours(passage)
                if may_collapse:
                    finder.add(passage, self._wording(passage))
                shown.add(document)
                self._kept[passage] = []
            self._claim(passage)
        return [self._hit(passage, copies) for passage, copies in [*self._kept.items()][first:]]

    def _grow(self, best: int) -> _Passage:
        passage = _Passage(best, best, best)
        has_vectors = self._windows[best].similarity is not None
        share = _WORTH_ADDING_WITH_VECTORS if has_vectors else _WORTH_ADDING
        worthwhile = share * self._windows[best].relevance
        while free := [index for index in self._next_to(passage) if index not in self._owners]:
            index = max(free, key=lambda index: self._windows[index].relevance)
            if not self._is_short(passage) and self._windows[index].relevance < worthwhile:
                break
            passage = passage.including(index)
        return passage

    def _join_neighbour(self, stub: _Passage) -> _Passage | None:
        """Merge a short passage into an adjacent earlier one that has room, and return that one."""
        if not self._is_short(stub):
            return None
        for index in self._next_to(stub):
            if (owner := self._owners.get(index)) in self._kept:
                joined = owner.including(stub.first).including(stub.last)
                if self._tokens(joined) <= self._most_tokens:
                    owner.first, owner.last = joined.first, joined.last
                    self._claim(owner)
                    return owner
        return None

    def _take_from_neighbours(self, stub: _Passage) -> None:
        """Lengthen a short passage with windows (chunks) from the earlier passages next to it.

        A window moves if its passage stays long enough without it. Otherwise both show it.
        """
        while self._is_short(stub) and (options := self._next_to(stub)):
            index = options[0]
            if (owner := self._owners.get(index)) and index != owner.best:
                first, last = owner.first + (index > stub.last), owner.last - (index < stub.first)
                if not self._is_short(_Passage(owner.best, first, last)):
                    owner.first, owner.last = first, last
            stub.first, stub.last = min(stub.first, index), max(stub.last, index)

    def _claim(self, passage: _Passage) -> None:
        self._owners.update(dict.fromkeys(range(passage.first, passage.last + 1), passage))

    def _next_to(self, passage: _Passage) -> list[int]:
        """The chunks on either side of a passage that are in its section and would fit."""
        before, after = passage.first - 1, passage.last + 1
        options = [after] if self._continues(after) else []
        # Grow backwards only if the new first chunk starts its section, or if the database also
        # sent the chunk before it, whose last sentences the passage will repeat.
        if self._continues(passage.first) and (
            self._continues(before) or not self._windows[before].windows_before
        ):
            options.append(before)
        return [i for i in options if self._tokens(passage.including(i)) <= self._most_tokens]

    def _continues(self, index: int) -> bool:
        """Whether this chunk follows on from the one listed before it, in the same section."""
        if not 0 < index < len(self._windows):
            return False
        before, window = self._windows[index - 1], self._windows[index]
        follows = (before.document, before.ordinal + 1) == (window.document, window.ordinal)
        return follows and window.windows_before > 0

    def _find_overlap(self, index: int) -> str:
        if self._aim is None or not self._continues(index):
            return ""
        return closing_sentences(
            self._windows[index - 1].content,
            min(OVERLAP_TOKENS, self._most_tokens - self._window_tokens(index)),
            in_table=table_header(self._windows[index].context) is not None,
        )

    def _is_short(self, passage: _Passage) -> bool:
        return self._aim is not None and self._tokens(passage) < self._aim

    def _tokens(self, passage: _Passage) -> int:
        own = sum(map(self._window_tokens, range(passage.first, passage.last + 1)))
        return own + estimate_tokens(self._overlap(passage.first))

    def _text(self, passage: _Passage) -> str:
        return "".join(window.content for window in self._windows[passage.first : passage.last + 1])

    def _wording(self, passage: _Passage) -> Wording:
        return self._wording_of(passage.first, passage.last)

    def _find_wording(self, start: int, last: int) -> Wording:
        first = self._windows[start]
        hit = first.as_hit()
        hit.text = self._text(_Passage(start, start, last))
        hit.table_header = table_header(first.context)
        return Wording.of_hit(hit, self._lengths[first.document])

    def _hit(self, passage: _Passage, copies: list[Window]) -> Hit:
        first, last = self._windows[passage.first], self._windows[passage.last]
        overlap = self._overlap(passage.first)
        text = overlap + self._text(passage)
        header = table_header(first.context)
        others = {(copy.source, copy.source_id): copy for copy in copies}
        others.pop((first.source, first.source_id), None)
        own = self._windows[passage.first : passage.last + 1]
        speaker, time = matched_turn(own, self._windows[passage.best], self._query)
        exchange = self._exchanges.get(first.document)
        return first.as_hit().model_copy(
            update={
                "text": text,
                "start": first.start_offset - len(overlap),
                "end": last.end_offset,
                "start_line": first.start_line - len(LINE_END.findall(overlap)),
                "end_line": last.end_line,
                "score": self._windows[passage.best].score,
                "speaker": speaker,
                "time": time,
                "scope": self._windows[passage.best].scope,
                "similarity": self._windows[passage.best].similarity,
                "language": None,
                "table_header": header if header and header not in text else None,
                "before": exchange and exchange.before,
                "after": exchange and exchange.after,
                "duplicates": [copy.as_duplicate() for copy in others.values()],
            }
        )
