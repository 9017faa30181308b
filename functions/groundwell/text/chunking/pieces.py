"""What chunking returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from groundwell.text.roles import Role

# Raise a version when the same input would be read or cut differently. That collection's
# documents are then indexed again in the background, while their old chunks go on serving.
CHUNKER_VERSIONS = {
    # Covers `reading/` and `prose.py`.
    "knowledge": 3,
    # Covers `code/`.
    "code": 5,
}

Turn = tuple[int, str | None, float | None]
"""Where a speaker's turn begins in a chunk, the speaker, and the time."""

COMMAND = "COMMAND"
"""The `method` of a route entry that stands for a CLI command. Its `path` is the command's name."""
PROCEDURES = ("QUERY", "MUTATION", "SUBSCRIPTION")
"""The `method` values of route entries that stand for tRPC procedures."""
ACTION = "ACTION"
"""The `method` of a route entry that stands for a React server action. Its `path` is the name."""


@dataclass(frozen=True, slots=True)
class Chunk:
    """A slice of a document. A document's chunks tile its text, with no gap and no overlap."""

    start: int
    end: int
    start_line: int
    end_line: int
    """The line of the last character. Lines count from 1 and end at LF, CRLF or CR."""
    heading: str | None = None
    """Shown with a hit: a heading path or the enclosing definition."""
    context: str = ""
    """Put before the text for keywords and vectors, and never shown."""
    keywords: str = ""
    """Extra words for keyword search.

    They are not embedded, so changing them costs no embedding.
    """
    labels: tuple[tuple[int, int], ...] = ()
    """Ranges of the chunk's text, such as column names, that keyword search ignores."""
    page: int | None = None
    speaker: str | None = None
    time: float | None = None
    turns: tuple[Turn, ...] | None = None
    """The speakers' turns that begin inside the chunk, after its start."""
    windows_before: int = 0
    """How many windows of the same section and page come before it; 0 for code."""
    windows_after: int = 0


@dataclass(frozen=True, slots=True)
class Entity:
    entity_type: Literal["module", "class", "function", "method"]
    name: str
    qualified_name: str
    line_number: int
    end_line: int
    signature: str = ""
    docstring: str = ""
    keywords: tuple[str, ...] = ()
    references: tuple[str, ...] = ()
    """Names that it uses, outside the definitions nested in it."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """JSON; a key with nothing to say is left out. For a module: `imports`, `namespaces`, `routes`,
    `mounts`, `schemaChanges` and top-level `variables`, as `Outline` describes them.
    Otherwise: `kind` (such as `interface` or `table`), `parent` (dotted, without the module),
    `namespace` (of Java, Kotlin, C# or PHP), `firstLine` (of its decorators), `exported`, the
    `trait` that a Rust method implements, and lists of source text: `decorators`
    (`@app.get("/x")`), `bases` and `fields` (`owner: str`)."""


@dataclass(frozen=True, slots=True)
class ChunkedDocument:
    text: str
    chunks: tuple[Chunk, ...]
    entities: tuple[Entity, ...] = ()
    language: str | None = None
    """For code, its language; for knowledge, the format that was read."""
    role: Role = "source"
    note: str | None = None
    """A warning about a document that was indexed, such as a part that was not read."""
