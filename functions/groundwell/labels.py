"""Short texts, as readers, chunkers, tools and commands all need them."""


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def one_line(text: str, limit: int | None = None) -> str:
    """With each run of white space as one space."""
    line = " ".join(text.split())
    return line if limit is None else shorten(line, limit)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
