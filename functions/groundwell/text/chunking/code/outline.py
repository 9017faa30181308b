"""What a file defines, imports and serves, and the entities made from that."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, Literal, NotRequired, TypedDict

from groundwell.text.chunking.pieces import Entity
from groundwell.text.labels import one_line, shorten

LONGEST_NAME = 200
LONGEST_SIGNATURE = 400
LONGEST_DOCSTRING = 2000
_MOST_KEYWORDS = 40

# A file with one of these names stands for its folder.
_FOLDER_MODULES = ("__init__.py", "index.js", "index.jsx", "index.ts", "index.tsx", "mod.rs")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_FILLER = frozenset(
    {"an", "and", "are", "as", "be", "by", "for", "from", "if", "in", "is", "it", "its", "of"}
    | {"on", "or", "that", "the", "this", "to", "with"}
)


class Import(TypedDict):
    module: str
    names: list[str]
    aliases: NotRequired[dict[str, str]]
    """Maps each local alias to the name that it imports, or to "" for the module itself."""
    is_global: NotRequired[bool]
    """Whether it holds for every file of the project, as C#'s `global using` does."""
    is_private: NotRequired[bool]
    """Whether other files cannot reach its names through this one: Rust's `use` without `pub`."""


class Route(TypedDict):
    method: str
    path: str
    handler: str
    line: int
    router: NotRequired[str]
    """The router that the path is relative to, unless that is the application itself."""
    base: NotRequired[str]
    """The part of `path` that came from the prefix in the router's constructor."""


class Mount(TypedDict):
    """A call that mounts a router under a path prefix, such as `app.use("/users", users)`."""

    router: str
    """The router that it is mounted on; empty for the application."""
    path: str
    target: str
    is_module: bool
    """Whether the target is a module, as in `require("./users")`, rather than a variable."""
    replaces_base: NotRequired[bool]
    """Whether its path takes the place of the router's own prefix, as in Flask."""


class SchemaChange(TypedDict):
    """One step of a SQL file. The blueprint replays these."""

    action: str
    """`create`, `create if absent`, `drop` or `rename`; for a table also `add column`,
    `drop column`, `rename column`, and `link` and `unlink` for a foreign key, and `add policy`,
    `drop policy` and `rename policy`."""
    kind: str
    name: str
    column: NotRequired[str]
    """The column's name or, for a policy action, the policy's name."""
    to: NotRequired[str]
    """The new name, the table that a foreign key refers to, or a policy's command."""
    constraint: NotRequired[str]
    is_part_of_create: NotRequired[bool]


@dataclass(slots=True, eq=False)
class Definition:
    entity_type: Literal["class", "function", "method"]
    kind: str
    name: str
    scope: tuple[str, ...]
    """The names of the definitions, namespaces or receiver type that it belongs to."""
    comment_line: int
    """Where it starts, counting the comments and decorators above it."""
    line: int
    end_line: int
    signature: str
    docstring: str
    depth: int = 0
    is_local: bool = False
    """Whether it stands inside a function."""
    references: dict[str, None] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def local_name(self) -> str:
        return ".".join((*self.scope, self.name))


@dataclass(slots=True)
class Outline:
    definitions: list[Definition] = field(default_factory=list)
    """The definitions, in order of appearance."""
    docstring: str = ""
    imports: list[Import] = field(default_factory=list)
    import_lines: list[int] = field(default_factory=list)
    """The lines that those imports take up, except for re-exports."""
    namespaces: list[str] = field(default_factory=list)
    """The packages or namespaces that it declares, with dots between their parts."""
    routes: list[Route] = field(default_factory=list)
    mounts: list[Mount] = field(default_factory=list)
    schema_changes: list[SchemaChange] = field(default_factory=list)
    variables: dict[str, int] = field(default_factory=dict)
    """The line on which each top-level variable is first set."""
    variable_ends: dict[str, int] = field(default_factory=dict)
    """The line on which that statement ends, for one that spans several lines."""
    references: dict[str, None] = field(default_factory=dict)
    errors: int = 0
    note: str | None = None


def entities_of(outline: Outline, path: str, line_count: int) -> tuple[Entity, ...]:
    """Turn an outline into entities: one for the module, then one for each definition."""
    parts = module_path(path)
    module = ".".join(parts)
    extras = {
        "namespaces": outline.namespaces,
        "routes": outline.routes,
        "mounts": outline.mounts,
        "schemaChanges": outline.schema_changes,
        "variables": outline.variables,
        "variableEnds": outline.variable_ends,
    }
    head = Entity(
        entity_type="module",
        name=parts[-1],
        qualified_name=module,
        line_number=1,
        end_line=line_count,
        docstring=outline.docstring,
        keywords=_keywords(parts[-1], outline.docstring),
        references=tuple(outline.references),
        details={"imports": outline.imports} | _present(extras),
    )
    return head, *(_entity(definition, module) for definition in outline.definitions)


def module_path(path: str) -> tuple[str, ...]:
    """The parts of a file's module name.

    `shop/cart.py` and `shop/cart/__init__.py` give the same.
    """
    file = PurePosixPath(path.replace("\\", "/").lstrip("/"))
    folders = file.parent.parts
    return folders if folders and file.name in _FOLDER_MODULES else (*folders, file.stem)


def condensed(text: str, limit: int) -> str:
    """Source text without its line breaks, shortened with an ellipsis if need be."""
    text = one_line(text).replace("( ", "(").replace(", )", ")").replace(" )", ")")
    return shorten(text, limit)


def _entity(definition: Definition, module: str) -> Entity:
    details = {"kind": definition.kind, "parent": ".".join(definition.scope), **definition.details}
    return Entity(
        entity_type=definition.entity_type,
        name=definition.name,
        qualified_name=f"{module}.{definition.local_name}",
        line_number=definition.line,
        end_line=definition.end_line,
        signature=definition.signature,
        docstring=definition.docstring,
        keywords=_keywords(definition.local_name, definition.docstring),
        references=tuple(definition.references),
        details=_present(details),
    )


def _keywords(name: str, docstring: str) -> tuple[str, ...]:
    """The words of the name and of the docstring's first paragraph."""
    summary = docstring.partition("\n\n")[0]
    words = dict.fromkeys(word.lower() for word in _WORD.findall(f"{name} {summary}"))
    return tuple(word for word in words if len(word) > 1 and word not in _FILLER)[:_MOST_KEYWORDS]


def _present(details: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in details.items() if value or value is False}
