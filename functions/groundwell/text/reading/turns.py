"""Speakers' turns in a typed transcript."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice, pairwise

from groundwell.text.reading.document import Block, Document
from groundwell.text.reading.outline import BlockList
from groundwell.text.reading.text import lines_of

CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
_STAMP = rf"[\[(]?(?P<time>{CLOCK})[\])]?"
# `\w` leaves out combining accents, and the vowel signs of Indic scripts and Thai.
_LETTERS = r"\w\u0300-\u036f\u0900-\u0e7f"
_NAME = rf"(?:\*\*)?(?P<name>[^\W\d_][{_LETTERS} .,'’&/@#-]{{0,48}}?(?: \([^\W\d][^:]{{0,80}}\))?)"
_COLON = r"(?:\*\*)? ?(?::(?:\*\*)?(?:\s|$)|：)"
_TURN_FORMS = tuple(
    re.compile(r"\ufeff?[ \t]{0,4}" + form)
    for form in (
        # 10:00:03 From Host to Everyone: words
        rf"(?:[\d-]{{10}} )?{_STAMP}\s+From\s+{_NAME}(?:\s+[Tt]o\s[^:]{{1,80}})?{_COLON}",
        rf"{_STAMP}[ \t–-]{{1,4}}{_NAME}{_COLON}",  # [00:12] Host: words
        rf"{_NAME}(?:\*\*)? {_STAMP}{_COLON}",  # Host (00:12): words
        rf"{_NAME}(?:\*\*)?[ \t]{{1,8}}{_STAMP}\s*$",  # Host  0:12, with the words below
        rf"{_STAMP}[ \t–-]{{1,4}}{_NAME}(?:\*\*)?\s*$",  # 0:12 - Host, with the words below
        rf"\[{_NAME}\] {_STAMP}\s*$",  # [Host] 10:00:03, with the words below
        rf"{_NAME}{_COLON}(?:\s?[\[(](?P<time>{CLOCK})[\])])?",  # Host: words
    )
)
_HAS_CLOCK = re.compile(r":\d\d")
_CUE_TIME = r"\d{1,3}:\d\d?(?::\d\d?)?(?:\.\d{1,3}|,\d{3})?"
# Teams writes each time out for screen readers, and that is copied along with the transcript.
_SPELLED = r"(?P<spelled>(?:\d{1,2} (?:hour|minute|second)s? ?){1,3})"
_SPELLED_LABEL = re.compile(rf"{_NAME} {_SPELLED}\s*$")
_LONE_STAMP = re.compile(
    rf"\ufeff?[ \t]*{_SPELLED}?[\[(]?(?P<time>{_CUE_TIME})[\])]?"
    rf"(?P<end>(?: ?--> ?|,){_CUE_TIME})?\s*$"
)
_LONE_NAME = re.compile(rf"{_NAME}(?<![.,])\s*$")
_SPACES = str.maketrans("\xa0\u2007\u2009\u202f", "    ")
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
    opening = line[:160] if line.isascii() else line[:160].translate(_SPACES)
    if ("second" in opening or "minute" in opening) and (label := _SPELLED_LABEL.match(opening)):
        parts = re.findall(r"(\d+) (\w)", label["spelled"])
        time = sum(int(count) * 60.0 ** "smh".index(unit) for count, unit in parts)
        return Turn(label["name"], time, label.end())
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
    lines = list(islice(_lines(text), _SAMPLE_LINES))
    turns = [
        (turn, line[turn.words_start :].strip() or following.strip())
        for (_, line, turn), (_, following, _) in pairwise([*lines, (0, "", None)])
        if turn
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
    changes = sum(1 for _ in groupby(turn.speaker for turn, _ in turns))
    sentences = sum(words.endswith(_SENTENCE_ENDS) or words.count(" ") > 6 for _, words in turns)
    if sum(turn.time is not None for turn, _ in turns) > 1:
        # An agenda has times too, but each of its items stands once.
        return len(turns) >= 1.3 * speakers or sentences >= 0.8 * len(turns)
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
        yield replace(section, start=start, speaker=speaker, time=time)


def with_typed_turns(document: Document) -> Document:
    """Meeting programs also save their transcripts as Word files, and people print them."""
    speakers = find_speakers(document.text)
    if not speakers:
        return document
    blocks = BlockList(with_turns(document.text, document.blocks, speakers))
    return replace(document, blocks=blocks.finish())


def _turn_blocks(text: str, speakers: frozenset[str]) -> Iterator[Block]:
    """A turn with no time of its own has the last one given: Meet gives one every few minutes."""
    time = None
    for start, _, turn in _lines(text):
        if turn and (turn.speaker in speakers or is_name(turn.speaker)):
            time = time if turn.time is None else turn.time
            yield Block(start, speaker=turn.speaker, time=time)


def _lines(text: str) -> Iterator[tuple[int, str, Turn | None]]:
    """Each line with words, its turn if it opens one, and where that turn's label starts."""
    label_start, stamp = None, None
    filled = ((start, line) for start, line in lines_of(text) if line.strip())
    lines = ((start, line, _LONE_STAMP.match(line)) for start, line in filled)
    for (start, line, lone), (_, _, following) in pairwise(chain(lines, [(0, "", None)])):
        if lone or (following and following["spelled"] and _LONE_NAME.match(line)):
            label_start, stamp = start if label_start is None else label_start, lone
            continue
        turn = parse_turn(line)
        if not turn and stamp and stamp["end"] and not following:
            # Below a cue's times, and above its words.
            name = _LONE_NAME.match(line.translate(_SPACES))
            turn = name and Turn(name["name"], None, len(line))
        if turn and stamp and turn.time is None:
            turn = replace(turn, time=seconds(stamp["time"]))
        yield start if label_start is None or not turn else label_start, line, turn
        label_start, stamp = None, None


def is_name(label: str) -> bool:
    """Tells `Account lead` from `The plan is this`."""
    words = label.partition("(")[0].split()
    return not label[0].islower() and sum(word.islower() for word in words) <= 1
