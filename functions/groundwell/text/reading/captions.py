"""WebVTT and SRT. Cues are joined into turns, each with its speaker and start time."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from groundwell.text.labels import one_line
from groundwell.text.reading.builder import Builder
from groundwell.text.reading.text import lines_of
from groundwell.text.reading.turns import find_speakers, is_name, parse_turn, seconds

_CLOCK = r"\d{1,4}:\d{1,2}(?::\d{1,2})?(?:[.,]\d{1,3})?"
_TIMING = re.compile(rf"[ \t]*({_CLOCK})[ \t]*-->[ \t]*({_CLOCK})")
_SRT_START = re.compile(rf"\s*+(?:\d+[ \t]*[\r\n]+)?{_TIMING.pattern}")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]{1,100})>")
_TAG = re.compile(
    rf"</?(?:[biuv]|c|font|lang|ruby|rt)(?:[.\s][^<>]*)?>|<{_CLOCK}>|\{{\\[^{{}}]*\}}",
    re.IGNORECASE,
)
_NOT_SPEECH = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")
# A long turn is divided, so that the time of a hit stays close to its words.
_TURN_CHARACTERS = 400
_PAUSE_SECONDS = 10


@dataclass(frozen=True, slots=True)
class _Speech:
    start: float
    end: float
    speaker: str | None
    words: str


def caption_format(text: str) -> str | None:
    if re.match(r"\s*+WEBVTT(?:\s|$)", text) and _TIMING.search(text[:20_000]):
        return "vtt"
    if not _SRT_START.match(text):
        return None
    # Teams' older transcripts have the same times, with no numbers and a name below each.
    return None if _TIMING.match(text.lstrip()) and find_speakers(text) else "srt"


def read_captions(text: str, builder: Builder) -> None:
    for turn in _turns(_with_typed_speakers(list(_speech(text)))):
        label = f"{turn.speaker}: " if turn.speaker else ""
        builder.paragraph(label + turn.words, turn.speaker, turn.start)


def _cues(text: str) -> Iterator[tuple[float, float, list[str]]]:
    timing: tuple[float, float] | None = None
    lines: list[str] = []
    after_gap = in_comment = False
    maybe_identifier = False
    for _, line in lines_of(text):
        if following := _TIMING.match(line):
            if lines and (maybe_identifier or (not after_gap and lines[-1].isdigit())):
                lines.pop()
            if timing:
                yield *timing, lines
            timing, lines = (seconds(following[1]), seconds(following[2])), []
            after_gap = in_comment = maybe_identifier = False
        elif not line.strip():
            after_gap, in_comment, maybe_identifier = True, False, False
        else:
            in_comment = in_comment or (after_gap and bool(_NOT_SPEECH.match(line)))
            if not in_comment:
                lines.append(line.strip())
            maybe_identifier, after_gap = after_gap and not in_comment, False
    if timing:
        yield *timing, lines


def _speech(text: str) -> Iterator[_Speech]:
    # Automatic captions scroll: with word timings, each cue repeats the line before it.
    scrolling = bool(re.search(rf"<{_CLOCK}><c>", text))
    last_words = ""
    for start, end, lines in _cues(text):
        speaker = None
        for line in lines:
            for index, part in enumerate(_VOICE.split(line)):
                words = one_line(html.unescape(_TAG.sub("", part)))
                if index % 2:
                    speaker = words
                elif words and not (scrolling and words == last_words):
                    last_words = words
                    yield _Speech(start, end, speaker, words)


def _with_typed_speakers(speech: list[_Speech]) -> Iterator[_Speech]:
    """Without voice tags, `Name: words` names the speaker until another is named."""
    if any(part.speaker for part in speech):
        yield from speech
        return
    lines = [part.words.lstrip("->– ") for part in speech]
    turns = [parse_turn(line) for line in lines]
    counts = Counter(turn.speaker for turn in turns if turn)
    # One colon among many cues is punctuation.
    labelled = counts.total() * 20 >= len(speech)
    speaker = None
    for part, line, turn in zip(speech, lines, turns, strict=True):
        if labelled and turn and (counts[turn.speaker] > 1 or is_name(turn.speaker)):
            speaker = turn.speaker
            yield replace(part, speaker=speaker, words=line[turn.words_start :].strip())
        else:
            yield replace(part, speaker=speaker)


def _turns(speech: Iterator[_Speech]) -> Iterator[_Speech]:
    turn = next(speech, None)
    if turn is None:
        return
    for part in speech:
        limit = _TURN_CHARACTERS * (1 if turn.words.endswith(tuple(".?!。")) else 2)
        paused = part.start - turn.end > _PAUSE_SECONDS
        if part.speaker != turn.speaker or paused or len(turn.words) > limit:
            yield turn
            turn = part
        else:
            turn = replace(turn, end=part.end, words=f"{turn.words} {part.words}".strip())
    yield turn
