"""Short texts, as readers, chunkers, tools and commands all need them."""

import re

_LINE_BREAKS_AND_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def one_line(text: str, limit: int | None = None) -> str:
    """With each run of white space as one space."""
    line = " ".join(text.split())
    return line if limit is None else shorten(line, limit)


def verbatim(name: str, limit: int = 500) -> str:
    """A path or name that can be typed back as shown, but cannot start a line of its own."""
    return _LINE_BREAKS_AND_CONTROLS.sub(lambda found: ascii(found[0])[1:-1], shorten(name, limit))


def clock(seconds: float) -> str:
    """A time in a recording, such as `1:02:03`."""
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def ordinal(number: int) -> str:
    """Such as `1st`, `12th` or `1,022nd`."""
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:,}{'th' if 11 <= number % 100 <= 13 else suffix}"
