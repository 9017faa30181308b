"""Takes a server's own reason from its error reply, without the keys or input that it may quote."""

from collections.abc import Sequence

from groundwell.text.labels import one_line, verbatim

_LONGEST_REASON = 300
# A run of this many characters that is also in the request is taken for a quotation.
_QUOTE_CHARACTERS = 20
_FIELDS = ("error", "message", "detail", "msg")


def reason_in(body: object, private: Sequence[str]) -> str:
    """The message in an error's JSON or text, up to where it first quotes a `private` text.

    All that follows is dropped, since the rest of a quotation may be escaped or reformatted.
    """
    reason = one_line(_message(body), _LONGEST_REASON)
    texts = [line for line in map(one_line, private) if line]
    for start in range(len(reason)):
        run = reason[start : start + _QUOTE_CHARACTERS]
        is_whole = len(run) == _QUOTE_CHARACTERS
        if any(run.startswith(text) or (is_whole and run in text) for text in texts):
            return verbatim(reason[:start] + "…")
    return verbatim(reason)


def _message(body: object) -> str:
    if isinstance(body, dict):
        return next(filter(None, (_message(body.get(name)) for name in _FIELDS)), "")
    if isinstance(body, list):
        return next(filter(None, map(_message, body)), "")
    # A proxy answers with a web page, which gives no reason.
    return body if isinstance(body, str) and not body.lstrip().startswith("<") else ""
