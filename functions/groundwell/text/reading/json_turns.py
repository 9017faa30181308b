"""A JSON list of turns, as transcription services and chat programs export them.

Their field names differ, so a turn is any object with words, and a speaker or a start and an end.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from statistics import median

from groundwell.text.labels import one_line
from groundwell.text.reading.builder import Builder
from groundwell.text.reading.editor_trees import fields_of
from groundwell.text.reading.turns import CLOCK, seconds

_PERSON = "(?:speaker|author|sender|from|user|participant)"
# Patterns for a field's path, in lower case and without underscores. The first that fits is used.
_WORDS = ("text|sentence|utterance|transcript|message|content|body", r"body\.content")
_SPEAKER = (
    rf"{_PERSON}[a-z.]*(?:real|full)name",
    rf"{_PERSON}[a-z.]*name",
    rf"{_PERSON}(?:label)?",
    "role|speakerid",
)
_START = ("start(?:time|offset)?(?:ms|seconds)?|begin",)
_END = ("end(?:time|offset)?(?:ms|seconds)?",)
_SENT = ("ts|timestamp(?:ms)?|date|time|sent(?:at)?|created(?:at|datetime)?",)
_BOOKKEEPING = re.compile("ts|type|user|.*team")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_LEAST_SHARE = 0.6
_LONGEST_NAME = 100

_Leaf = tuple[str, object]


@dataclass(frozen=True, slots=True)
class _Turn:
    words: str
    speaker: str | None
    start: float | None
    end: float | None
    sent: str | None
    others: list[_Leaf]


def is_turn_list(value: object) -> bool:
    if not isinstance(value, list):
        return False
    # Most lists are ruled out by their keys, which is far quicker.
    if not any(_fits(_WORDS[0], key.lower()) for item in value[:5] for key in fields_of(item)):
        return False
    turns = [_turn(item) for item in value[:200]]
    fitting = sum(bool(t.words and (t.speaker or None not in (t.start, t.end))) for t in turns)
    return fitting >= _LEAST_SHARE * len(turns)


def is_word_list(value: object) -> bool:
    """Whether this gives the time of each single word."""
    first = value[:20] if isinstance(value, list) else []
    turns = [_turn(item, ("word|text",)) for item in first]
    timed = sum(turn.start is not None for turn in turns)
    return 2 * timed > len(turns) and all(len(turn.words.split()) == 1 for turn in turns)


def add_turns(items: list[object], builder: Builder) -> None:
    paces = [
        (turn.end - turn.start) / len(turn.words)
        for turn in map(_turn, items[:200])
        if turn.words and turn.start is not None and turn.end is not None
    ]
    # Nobody takes five seconds over each letter, so such times are in milliseconds.
    unit = 1000 if paces and median(paces) > 5 else 1
    left_out: set[str] = set()
    for turn in map(_turn, items):
        label = " ".join(filter(None, (turn.speaker, turn.sent and f"({turn.sent})")))
        lines = [f"{label}: {turn.words}" if label else turn.words]
        for path, value in turn.others:
            if _is_worth_keeping(turn, path, value):
                lines.append(f"{path}: {value}" if path else str(value))
            else:
                left_out.add(path.partition(".")[0])
        time = None if turn.start is None else turn.start / unit
        builder.paragraph("\n".join(lines), turn.speaker, time)
    if left_out:
        fields = one_line(", ".join(sorted(left_out)), 200)
        builder.note(f"Only the prose was read from these fields of its turns: {fields}.")


def _is_worth_keeping(turn: _Turn, path: str, value: object) -> bool:
    """Prose that the turn does not repeat, and the plain fields of a message, such as a rating."""
    if isinstance(value, str) and value.strip() in turn.words:
        return False
    is_prose = isinstance(value, str) and (" " in value.strip() or not value.isascii())
    is_noise = "." in path or _BOOKKEEPING.fullmatch(path) or _UUID.fullmatch(str(value))
    return is_prose or (turn.start is None and not is_noise)


def _turn(item: object, word_fields: tuple[str, ...] = _WORDS) -> _Turn:
    leaves = list(_leaves(item, ""))
    keys = [path.lower().replace("_", "") for path, _ in leaves]

    def take(patterns: tuple[str, ...], *, is_offset: bool = False) -> object:
        for pattern in patterns:
            for index, key in enumerate(keys):
                if _fits(pattern, key) and not (is_offset and _offset(leaves[index][1]) is None):
                    del keys[index]
                    return leaves.pop(index)[1]
        return None

    words, speaker, sent = take(word_fields), take(_SPEAKER), take(_SENT)
    if isinstance(speaker, int):
        speaker = f"Speaker {speaker}"
    name = None if speaker is None else one_line(str(speaker), _LONGEST_NAME)
    text = "" if words is None else str(words).strip()
    start, end = (_offset(take(patterns, is_offset=True)) for patterns in (_START, _END))
    return _Turn(text, name, start, end, _date(sent), leaves)


@lru_cache(maxsize=4096)
def _fits(pattern: str, key: str) -> bool:
    return bool(re.fullmatch(pattern, key))


def _leaves(value: object, path: str) -> Iterator[_Leaf]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _leaves(member, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for member in value:
            yield from _leaves(member, path)
    elif value is not None and value != "":
        yield path, value


def _offset(value: object) -> float | None:
    """A number, or a text such as `1:03` or `63.5s`."""
    text = str(value).removesuffix("s")
    return seconds(text) if re.fullmatch(rf"{CLOCK}|\d{{1,9}}(?:\.\d+)?", text) else None


def _date(value: object) -> str | None:
    if epoch := re.fullmatch(r"(\d{10})(?:\d{3}|\.\d+)?", str(value)):
        return f"{datetime.fromtimestamp(int(epoch[1]), UTC):%Y-%m-%d %H:%M} UTC"
    return None if value is None else one_line(str(value), _LONGEST_NAME)
