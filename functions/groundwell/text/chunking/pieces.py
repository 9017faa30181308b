"""What chunking returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from groundwell.text.roles import Role

# Raise a version when the same input would be read or cut differently. That collection's
# documents are then indexed again in the background, while their old chunks go on serving.
CHUNKER_VERSIONS = {
    # `reading/` and `prose.py`
    "knowledge": 3,
    # `code/`
    "code": 5,
}

Turn = tuple[int, str | None, float | None]
"""Where a speaker's turn begins in a chunk, the speaker, and the time."""

COMMAND = "COMMAND"
"""The method of a module's route that is a command line's; its path is the command's name."""
PROCEDURES = ("QUERY", "MUTATION", "SUBSCRIPTION")
"""The methods of the routes that are tRPC procedures."""
ACTION = "ACTION"
"""The method of a route that is a React server action; its path is the function's name."""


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
    """More words to find it by. They are not embedded, so they can change at no cost."""
    labels: tuple[tuple[int, int], ...] = ()
    """The ranges of its text, counted from its own start, that keywords do not match."""
    page: int | None = None
    speaker: str | None = None
    time: float | None = None
    turns: tuple[Turn, ...] | None = None
    """The turns that begin after its start."""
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
    """What a user should know although the document was indexed."""
