"""Finds who was speaking, and when, in the part of a transcript's passage that matched."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from groundwell.engine.store.search import Window

# Takes a word's first five letters as its stem. Scripts from Thai (U+0E00) onwards may have no
# spaces, so each of their characters counts as a word.
_STEM = re.compile(r"([^\W\u0e00-\U0010ffff]{1,5})[^\W\u0e00-\U0010ffff]*|(\w)")

_Label = tuple[str | None, float | None]


@dataclass
class _Turn:
    label: _Label
    matched: set[str] = field(default_factory=set)
    length_in_best: int = 0


def matched_turn(windows: Sequence[Window], best: Window, query: str | None) -> _Label:
    """The speaker and time of the speech with the most of the query's longer and rarer words.

    When only a vector matched, it is the speech that fills most of the best chunk.
    """
    if not any(w.turns or w.speaker or w.seconds is not None for w in windows):
        return None, None
    wanted = _stems(query or "")
    turns: list[_Turn] = []
    for window in windows:
        starts = [(0, window.speaker, window.seconds), *(window.turns or ())]
        ends = [*(start for start, _, _ in starts[1:]), len(window.content)]
        for (start, speaker, seconds), end in zip(starts, ends, strict=True):
            if not turns or turns[-1].label != (speaker, seconds):
                turns.append(_Turn((speaker, seconds)))
            turns[-1].matched |= wanted & _stems(window.content[start:end])
            turns[-1].length_in_best += end - start if window is best else 0
    holders = Counter(stem for turn in turns for stem in turn.matched)

    def rank(turn: _Turn) -> tuple[float, int]:
        weight = math.fsum(len(stem) ** 2 / holders[stem] for stem in turn.matched)
        return weight, turn.length_in_best

    return max(turns, key=rank).label


def _stems(text: str) -> set[str]:
    return {stem or character for stem, character in _STEM.findall(text.casefold())}
