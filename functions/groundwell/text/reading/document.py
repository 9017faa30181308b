"""What every reader returns."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Block:
    """A paragraph, heading, table row or speaker's turn. It runs until the next block starts."""

    start: int
    """Offset in the document's text, in code points."""
    headings: tuple[str, ...] = ()
    """The path of headings above it; a heading's own block ends this path with itself."""
    context: str = ""
    """Words needed to understand it that stand elsewhere, such as a table's header row."""
    page: int | None = None
    speaker: str | None = None
    time: float | None = None
    """Seconds from the start of a recording."""


@dataclass(frozen=True, slots=True)
class Document:
    text: str
    """Free of NUL and lone surrogates. Markdown and plain text are otherwise unchanged."""
    format: str
    """Such as `markdown`, `text`, `transcript` or `pdf`."""
    blocks: tuple[Block, ...]
    """In order; the first starts at 0."""
    note: str | None = None
    """What could not be read, such as pages without text."""
    spellings: dict[str, str] = field(default_factory=dict)
    """Another way to write a word of the text, by which it should also be found."""
    labels: tuple[tuple[int, int], ...] = ()
    """The start and end of each column's name. Every row has those, so none is found by them."""
