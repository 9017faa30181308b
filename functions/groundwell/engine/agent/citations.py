"""Checks the `[n]` marks in an answer while it streams."""

import re
from collections.abc import Container, Iterable

from groundwell.api.conversation import Part

_MARK = r"\[[1-9][0-9]{0,5}(?: ?[,;–-] ?[1-9][0-9]{0,5}){0,20}\]"
_TOKEN = re.compile(rf"(?P<quote>`+|~{{3,}})|(?P<line>\n)|(?P<space> ?)(?P<mark>{_MARK})")
_OPEN_BRACKET = r"\[[0-9,; –-]{0,200}\Z"
# Matches the end of a streamed fragment if the next one could complete it, as part of a citation
# mark or a code fence.
_UNFINISHED = re.compile(rf"(?:`+|~+| )\Z| ?{_OPEN_BRACKET}")
_YEAR = re.compile(r"\[(19|20)[0-9]{2}\]")
_HIGHEST_FIRST_NUMBER = 900
# A bracketed number that is this far above the last citation's is not a citation, since no request
# shows so many passages.
_LONGEST_JUMP = 200


def next_number(earlier_answers: Iterable[str]) -> int:
    """The number for this request's first passage.

    It is above every `[n]` in earlier answers, so that a mark that the model copies from the
    history cannot match a new passage.
    """
    highest = 0
    for answer in earlier_answers:
        plausible = range(1, min(highest + _LONGEST_JUMP, _HIGHEST_FIRST_NUMBER))
        highest = max([highest, *_checked(answer, plausible).cited])
    return highest + 1


def without_invented_marks(part: Part, shown: Container[int]) -> Part:
    """Remove the `[n]` marks that cite no shown passage, before a part is stored in the history.

    A part that its provider signed is left as it is, since it must be sent back unchanged.
    """
    checker = _checked(part.text or "", shown)
    if checker.removed and not (part.thought or part.thought_signature):
        return Part(text=checker.text)
    return part


def _checked(text: str, shown: Container[int]) -> "CitationChecker":
    checker = CitationChecker(shown)
    checker.feed(text)
    checker.flush()
    return checker


class CitationChecker:
    """Passes text through, without marks for passages that were not shown. Code is left alone."""

    def __init__(self, shown: Container[int]) -> None:
        self._shown = shown
        self.text = ""
        self.cited: set[int] = set()
        self.removed = 0
        self._held = ""
        self._quote = ""
        self._after_name = False

    def feed(self, fragment: str) -> str:
        """Return the text that is now safe to show."""
        text = self._held + fragment
        cut = unfinished.start() if (unfinished := _UNFINISHED.search(text)) else len(text)
        self._held = text[cut:]
        return self._check(text[:cut])

    def flush(self) -> str:
        """End a turn, and with it any code block that the turn left open."""
        rest = self._check(self._held)
        self._held = self._quote = ""
        return rest

    def _check(self, text: str) -> str:
        begun, position = len(self.text), 0
        for token in _TOKEN.finditer(text):
            self._write(text[position : token.start()])
            position = token.end()
            if token["mark"] and not self._quote:
                self._write_mark(token["space"], token["mark"])
            else:
                self._follow_quotes(token)
                self._write(token[0])
        self._write(text[position:])
        return self.text[begun:]

    def _write(self, text: str) -> None:
        if text:
            self.text += text
            self._after_name = bool(re.match(r"[\w\]]", text[-1], re.ASCII))

    def _follow_quotes(self, token: re.Match[str]) -> None:
        run, is_fence = token["quote"], len(self._quote) >= 3
        if run and not self._quote:
            self._quote = run
        elif (
            run == self._quote
            or (run and is_fence and run.startswith(self._quote))
            or (token["line"] and not is_fence)
        ):
            self._quote = ""

    def _write_mark(self, space: str, mark: str) -> None:
        numbers = [int(number) for number in re.findall("[0-9]+", mark)]
        invented = sum(number not in self._shown for number in numbers)
        if invented and (_YEAR.fullmatch(mark) or (self._after_name and not space)):
            self._write(space + mark)  # A year, or a subscript such as argv[7].
            return
        if len(numbers) == 2 and not invented and re.search("[–-]", mark):
            numbers = [*range(min(numbers), max(numbers) + 1)]
        real = [number for number in numbers if number in self._shown]
        self.cited.update(real)
        self.removed += invented
        if real:
            self.text += space + "".join(f"[{number}]" for number in real)
        elif re.search(_OPEN_BRACKET, self.text[-202:]):  # Otherwise "[[9]7]" would become "[7]".
            self.text += "?"
        self._after_name = False
