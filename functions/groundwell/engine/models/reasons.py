"""Takes a server's own reason from its error reply, without the keys or input that it may quote."""

import re
from collections.abc import Sequence

from groundwell.text.labels import one_line, verbatim

_LONGEST_REASON = 300
# A run of this many characters that is also in the request is taken for a quotation.
_QUOTE_CHARACTERS = 20
# The shortest private text that counts as quoted when it appears as a whole word of the reason, and
# when it appears inside a word. Shorter texts appear there by chance.
_RARE_AS_A_WORD = 4
_RARE_INSIDE_A_WORD = 8
_FIELDS = ("error", "message", "detail", "msg")


def reason_in(body: object, private: Sequence[str]) -> str:
    """The message in an error's JSON or text, cut where it first quotes one of the `private` texts.

    Everything after that is dropped, since the rest of a quotation may be escaped or reformatted.
    """
    reason = one_line(_message(body), _LONGEST_REASON)
    texts = [line for line in map(one_line, private) if line]
    whole = [_quotation_of(text) for text in texts if text in reason]
    for start in range(len(reason)):
        run = reason[start : start + _QUOTE_CHARACTERS]
        is_part = len(run) == _QUOTE_CHARACTERS and any(run in text for text in texts)
        if is_part or any(pattern.match(reason, start) for pattern in whole):
            return verbatim(reason[:start] + "…")
    return verbatim(reason)


def _quotation_of(text: str) -> re.Pattern[str]:
    """A pattern that finds the whole of `text` quoted in a reason.

    A long text matches anywhere, a shorter one only as a word, and the shortest only in quotation
    marks, since short texts also appear by chance.
    """
    literal = re.escape(text)
    if len(text) >= _RARE_INSIDE_A_WORD or not text.isascii():
        return re.compile(literal)
    if len(text) >= _RARE_AS_A_WORD:
        # The letter of an escape such as \n is not part of the word after it.
        return re.compile(rf"(?:(?<![A-Za-z])|(?<=\\[nrt])){literal}(?![A-Za-z])")
    return re.compile(rf"(?<=['\"`]){literal}(?=\\?['\"`])")


def _message(body: object) -> str:
    if isinstance(body, dict):
        return next(filter(None, (_message(body.get(name)) for name in _FIELDS)), "")
    if isinstance(body, list):
        return next(filter(None, map(_message, body)), "")
    # Ignore an HTML body: it is a proxy's error page, with no useful reason.
    return body if isinstance(body, str) and not body.lstrip().startswith("<") else ""
