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
    """Text from elsewhere that is needed to understand the block, such as a table's header row."""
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
    """Maps a word of the text to another spelling by which it should also be found."""
    labels: tuple[tuple[int, int], ...] = ()
    """The range of each column's name in the text.

    Search ignores them, since every row has them.
    """
