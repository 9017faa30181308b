"""How a tree-sitter grammar is described."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from groundwell.text.chunking.code.outline import Import
from groundwell.text.chunking.code.syntax import Syntax

NAMESPACE = "namespace"
"""A kind that is no entity, but qualifies the names inside it."""
EXTENSION = "extension"
"""Like a namespace, but its functions are methods: Rust's `impl`, or an object literal."""
CALLABLE_KINDS = ("function", "method", "constructor", "macro")
"""Every other kind is an entity of type `class`."""


@dataclass(frozen=True, slots=True)
class Head:
    """What a node defines."""

    kind: str
    name: str
    line: int
    owner: tuple[str, ...] = ()
    """The type that a method belongs to, when it is written outside that type."""
    value: Syntax | None = None
    """The node that has the body, if that is not the defining node itself."""


HeadReader = Callable[[Syntax], Head | None]
ImportReader = Callable[[Syntax], Iterable[Import]]
NameReader = Callable[[Syntax], Iterable[str]]


@dataclass(frozen=True, slots=True)
class Grammar:
    """Keys and plain strings are the grammar's node types."""

    loader: str
    """The Python module with the grammar, and `:function` unless that is `language`."""
    definitions: Mapping[str, str | HeadReader]
    """The kind of a node with a `name` field, or a function that finds both."""
    imports: Mapping[str, ImportReader]
    public: str
    """A pattern that matches the start of `NAME SIGNATURE` if other files can use it."""
    public_member: str | None = None
    """The same for the members of a type, where that differs."""
    namespaces: tuple[str, ...] = ()
    """Nodes that declare the package or namespace by which other files import its names."""
    wrappers: tuple[str, ...] = ()
    """Nodes around a definition that belong to it, such as `export`."""
    decorators: tuple[str, ...] = ()
    bases: tuple[str, ...] = ()
    """Children of a type that list what it extends."""
    fields: tuple[str, ...] = ()
    routes: tuple[str, ...] = ()
    """Calls, and other nodes that may register a route."""
    variables: Mapping[str, NameReader] = field(default_factory=dict)
    exports: Mapping[str, NameReader] = field(default_factory=dict)
    """Statements that export names defined elsewhere in the file."""
    names: tuple[str, ...] = ()
    """Leaves that hold a name, besides those whose type ends in `identifier`."""
    has_docstrings: bool = False
    repairs: tuple[tuple[str, str], ...] = ()
    """Substitutions that keep line numbers and turn valid code that the grammar rejects into code
    that it accepts."""
