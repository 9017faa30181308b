"""Speakers' turns in a typed transcript."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice, pairwise

from groundwell.text.reading.document import Block
from groundwell.text.reading.text import lines_of

_CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
_STAMP = rf"[\[(]?(?P<time>{_CLOCK})[\])]?"
_NAME = r"(?:\*\*)?(?P<name>[^\W\d_][\w .,'’&/@#-]{0,48}?(?: \([^\W\d][^:]{0,80}\))?)"
_COLON = r"(?:\*\*)? ?(?::(?:\*\*)?(?:\s|$)|：)"
_TURN_FORMS = tuple(
    re.compile(r"\ufeff?[ \t]{0,4}" + form)
    for form in (
        rf"{_STAMP}[ \t–-]{{1,4}}{_NAME}{_COLON}",  # [00:12] Host: words
        rf"{_NAME}(?:\*\*)? {_STAMP}{_COLON}",  # Host (00:12): words
        rf"{_NAME}(?:\*\*)?[ \t]{{1,8}}{_STAMP}\s*$",  # Host  0:12, with the words below
        rf"{_STAMP}[ \t–-]{{1,4}}{_NAME}(?:\*\*)?\s*$",  # 0:12 - Host, with the words below
        rf"{_NAME}{_COLON}(?:\s?[\[(](?P<time>{_CLOCK})[\])])?",  # Host: words
    )
)
_HAS_CLOCK = re.compile(r":\d\d")
_LONE_STAMP = re.compile(rf"[ \t]*{_STAMP}(?: ?--> ?{_CLOCK})?\s*$")
# Labels of forms, minutes and mail headers, which look like speakers but are not.
_FIELD = re.compile(
    r"(?:action(?: item)?|address|agenda|args|attendee|author|cc|date|deadline|decision|default"
    r"|description|due|duration|e-?mail|error|example|from|id|input|location|name|next step|note"
    r"|output|owner|parameter|participant|phone|present|priority|raise|re|result|return|sent"
    r"|source|status|step \d+|subject|summary|tag|time|tip|title|to|todo|topic|transcript|type"
    r"|url|usage|version|warning)s?",
    re.IGNORECASE,
)
_SENTENCE_ENDS = tuple(".?!…。？！")
_SAMPLE_LINES = 20_000


@dataclass(frozen=True, slots=True)
class Turn:
    speaker: str
    time: float | None
    words_start: int
    """Where the words begin in the line."""


def parse_turn(line: str) -> Turn | None:
    """The speaker's label that opens a line, if it could be one."""
    opening = line[:160]
    if ":" not in opening and "：" not in opening:
        return None
    for form in _TURN_FORMS if _HAS_CLOCK.search(opening) else _TURN_FORMS[-1:]:
        if match := form.match(opening):
            name = match["name"].strip()
            if len(name.partition("(")[0].split()) > 6 or _FIELD.fullmatch(name):
                return None
            return Turn(name, seconds(match["time"]) if match["time"] else None, match.end())
    return None


def seconds(clock: str) -> float:
    """`1:02:03.5` or `02:03,500` in seconds."""
    parts = reversed(clock.replace(",", ".").split(":"))
    return round(sum(float(part) * 60.0**place for place, part in enumerate(parts)), 3)


def find_speakers(text: str) -> frozenset[str]:
    """Who speaks, or nobody if the text is not a conversation."""
    filled = (line for _, line in lines_of(text) if line.strip() and not _LONE_STAMP.match(line))
    lines = list(islice(filled, _SAMPLE_LINES))
    turns = [
        (turn, line[turn.words_start :].strip() or following.strip())
        for line, following in pairwise([*lines, ""])
        if (turn := parse_turn(line))
    ]
    counts = Counter(turn.speaker for turn, _ in turns)
    # Labels that do not look like names, such as chat handles, must open most of the lines.
    handles = len(turns) * 3 >= len(lines) * 2
    speakers = {name for name, count in counts.items() if is_name(name) or (handles and count > 1)}
    spoken = [(turn, words) for turn, words in turns if turn.speaker in speakers]
    is_conversation = len(spoken) * 8 >= len(lines) and _is_conversation(spoken, len(speakers))
    return frozenset(speakers if is_conversation else ())


def _is_conversation(turns: list[tuple[Turn, str]], speakers: int) -> bool:
    """People speak again, and in sentences. A form's labels stand once, or before bare values."""
    if sum(turn.time is not None for turn, _ in turns) > 1:
        return True
    changes = sum(1 for _ in groupby(turn.speaker for turn, _ in turns))
    sentences = sum(words.endswith(_SENTENCE_ENDS) or words.count(" ") > 6 for _, words in turns)
    returning = changes > speakers > 1 and len(turns) >= 1.3 * speakers
    return returning and sentences >= 0.4 * len(turns)


def with_turns(text: str, blocks: Iterable[Block], speakers: frozenset[str]) -> Iterator[Block]:
    """Add a block for each turn. Later paragraphs stay with the speaker until a new heading."""
    if not speakers:
        yield from blocks
        return
    section = Block(0)
    speaker, time = None, None
    merged = heapq.merge(blocks, _turn_blocks(text, speakers), key=lambda block: block.start)
    for start, together in groupby(merged, key=lambda block: block.start):
        for block in together:
            if block.speaker:
                speaker, time = block.speaker, block.time
            else:
                if block.headings != section.headings:
                    speaker, time = None, None
                section = block
        yield Block(start, section.headings, section.context, speaker=speaker, time=time)


def _turn_blocks(text: str, speakers: frozenset[str]) -> Iterator[Block]:
    stamp_start, stamp = None, None
    for start, line in lines_of(text):
        if lone := _LONE_STAMP.match(line):
            stamp_start, stamp = start, seconds(lone["time"])
        elif line.strip():
            turn = parse_turn(line)
            if turn and (turn.speaker in speakers or is_name(turn.speaker)):
                yield Block(
                    start if stamp_start is None else stamp_start,
                    speaker=turn.speaker,
                    time=stamp if turn.time is None else turn.time,
                )
            stamp_start, stamp = None, None


def is_name(label: str) -> bool:
    """Tells `Account lead` from `The plan is this`."""
    words = label.partition("(")[0].split()
    return not label[0].islower() and sum(word.islower() for word in words) <= 1
