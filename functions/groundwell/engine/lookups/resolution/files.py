"""A parsed file, with its definitions as symbols."""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from groundwell.engine.blueprint.paths import folder_of, plain
from groundwell.engine.lookups.resolution.declarations import (
    Binding,
    bindings_in,
    declared,
    parameters,
)
from groundwell.engine.lookups.resolution.dialects import DIALECTS
from groundwell.engine.lookups.resolution.expressions import code_only
from groundwell.engine.store.code import StoredFile
from groundwell.text.chunking.lines import LINE_END, LineIndex
from groundwell.text.languages import language_named

_IMPORT = re.compile(
    r"^[ \t]*(?:(?:from[ \t]+\S+[ \t]+)?import\b(?![(.])(?:[^\n({]*+(?:\([^()]*+\)|\{[^{}]*+\}))?"
    r"|export\s*(?:type\s*)?\{[^{}]*+\}\s*from\b|(?:pub(?:\(\w+\))?\s+)?(?:use\s[^;=]*+|mod \w+);"
    r"|(?:global\s+)?using\s+(?:static\s+|\w+\s*=\s*)?[\w.]+;).*",
    re.MULTILINE,
)
_CONSTRUCTORS = ("__init__", "constructor", "__construct", "initialize")


@dataclass(eq=False)
class Symbol:
    """A definition, or a variable."""

    file: "File"
    name: str
    parent: str
    """The definitions or namespaces around it in its file, with dots between them."""
    entity_type: str
    """`class`, `function`, `method` or `variable`."""
    line: int
    end_line: int
    kind: str = ""
    signature: str = ""
    trait: str = ""
    decorators: tuple[str, ...] = ()
    bases: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    bindings: list[Binding] = field(default_factory=list)
    """For a field or a local variable: its declarations and assignments."""
    is_local: bool = False
    """Whether it is a function's variable or parameter."""

    @cached_property
    def local_name(self) -> str:
        return f"{self.parent}.{self.name}" if self.parent else self.name

    @cached_property
    def key(self) -> tuple[str, str]:
        """Identifies a definition.

        Overloads share a key, as do a prototype and its body, and the parts of a partial type.
        """
        is_private = self.entity_type == "function" and self.signature.startswith("static ")
        return self.file.path if is_private else self.file.package, self.local_name

    @property
    def qualified_name(self) -> str:
        return f"{self.file.module}.{self.local_name}"

    @property
    def scopes(self) -> list[str]:
        """Its own name and those around it: `a.b.c`, `a.b`, `a`."""
        parts = self.local_name.split(".")
        return [".".join(parts[:count]) for count in range(len(parts), 0, -1)]

    @property
    def offset(self) -> int:
        return self.file.lines.start_of(self.line)

    @property
    def end_offset(self) -> int:
        return self.file.lines.start_of(self.end_line + 1)

    @property
    def is_callable(self) -> bool:
        return self.entity_type in ("function", "method")

    @property
    def is_constructor(self) -> bool:
        return self.kind == "constructor" or (bool(self.parent) and self.name in _CONSTRUCTORS)

    def is_named(self, name: str) -> bool:
        """Whether `name` is a suffix of this symbol's name, qualified by its module, folder or
        namespace.
        """
        file = self.file
        prefixes = (file.module, folder_of(file.path).replace("/", "."), *file.stored.namespaces)
        return any(f".{prefix}.{self.local_name}".endswith(f".{name}") for prefix in prefixes)

    def values(self) -> list[Binding]:
        """The declarations and assignments from which a variable's type is inferred."""
        return self.bindings or self.file.bindings(None).get(self.name, [])

    def written_bases(self) -> list[str]:
        """The base types as written, plus a Go struct's embedded types and a Rust type's traits."""
        embedded = [each for each in self.fields if " " not in each]
        members = (each for each in self.file.definitions if each.parent == self.local_name)
        traits = dict.fromkeys(member.trait for member in members if member.trait)
        return [*self.bases, *embedded * (self.file.language.name == "go"), *traits]

    def field_named(self, name: str) -> "Symbol | None":
        """A type's field: declared, set in its body, or set on `self` by one of its methods."""
        file = self.file
        # Check first that the name occurs in the type's text, since parsing its assignments is
        # slow.
        if file.text.find(name, self.offset, self.end_offset) < 0:
            return None
        found, assigned = self._declared_fields.get(name, []), file.bindings(self)
        in_body = [
            each
            for each in assigned.get(name, ())
            # Skip an assignment to the type's own name, as in `type Cart = …`, which is not a
            # field.
            if each.has_value and name != self.name
            if file.definitions_around(each.offset)[:1] == [self]
        ]
        on_self = [each for own in file.dialect.own for each in assigned.get(f"{own}.{name}", ())]
        return file.variable(self, name, [*found, *in_body, *on_self], is_local=False)

    @cached_property
    def _declared_fields(self) -> dict[str, list[Binding]]:
        file = self.file
        found = [
            each for text in self.fields for each in declared(text, self.offset, file.language)
        ]
        # Add the constructor's parameters, since TypeScript can declare fields there.
        if constructor := file.symbol(self.local_name, "constructor"):
            found += parameters(constructor.signature, constructor.name, self.offset, file.language)
        return {binding.name: [binding] for binding in found}


class File:
    def __init__(self, stored: StoredFile) -> None:
        self.stored = stored
        self.path = plain(stored.path)
        self.module = stored.module
        self.language = language_named(stored.language)
        self.dialect = DIALECTS[stored.language]
        self.text = LINE_END.sub("\n", stored.text)
        self._locals: dict[Symbol | None, dict[str, list[Binding]]] = {}

    @cached_property
    def code(self) -> str:
        return code_only(self.text, self.dialect)

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.text)

    @cached_property
    def package(self) -> str:
        """The namespace in which this file's top-level names are unique: a package, the file, or
        "".
        """
        if self.language.imports == "go":
            return f"{folder_of(self.path)}/"
        if self.stored.namespaces:
            return self.stored.namespaces[0]
        return "" if self.language.has_global_names else self.path

    @cached_property
    def definitions(self) -> list[Symbol]:
        """The file's classes, functions and methods, in order of appearance."""
        return [Symbol(self, *entity) for entity in self.stored.entities]

    @cached_property
    def symbols(self) -> dict[str, list[Symbol]]:
        """The file's definitions and top-level variables, by name."""
        found = defaultdict(list)
        for symbol in self.definitions:
            found[symbol.name].append(symbol)
        for name, line in self.stored.variables.items():
            found[name].append(Symbol(self, name, "", "variable", line, line))
        return dict(found)

    def symbol(self, parent: str, name: str) -> Symbol | None:
        return next((s for s in self.symbols.get(name, ()) if s.parent == parent), None)

    def definitions_around(self, offset: int) -> list[Symbol]:
        """The definitions that contain `offset`, innermost first."""
        line = self.lines.line_of(offset)
        begun = bisect_right(self.definitions, line, key=lambda symbol: symbol.line)
        return [symbol for symbol in self.definitions[:begun] if symbol.end_line >= line][::-1]

    def bindings(self, owner: Symbol | None) -> dict[str, list[Binding]]:
        """The variable bindings inside `owner`, or at the top level if it is None, by name and in
        order.
        """
        if owner not in self._locals:
            named = self._locals.setdefault(owner, {})
            for binding in self._read_bindings(owner):
                named.setdefault(binding.name, []).append(binding)
        return self._locals[owner]

    def local_variable(self, owner: Symbol | None, name: str, offset: int) -> Symbol | None:
        """The variable that `name` refers to at `offset`, from the bindings before it.

        In `cart = cart()`, the right side does not see the new variable.
        """
        line_start = self.lines.start_of(self.lines.line_of(offset))
        earlier = [
            each
            for each in self.bindings(owner).get(name, ())
            if (each.offset if each.start is None else each.start) <= offset
            if each.start is None or not line_start <= each.offset <= offset
        ]
        # Ignore the bindings before the last one that has no type or value, such as a loop
        # variable, which shadows them.
        silent = (n for n, each in enumerate(earlier) if not (each.type or each.has_value))
        return self.variable(owner, name, earlier[max(silent, default=0) :][::-1], is_local=True)

    def variable(
        self, owner: Symbol | None, name: str, bindings: list[Binding], *, is_local: bool
    ) -> Symbol | None:
        if not bindings:
            return None
        parent, line = owner.local_name if owner else "", self.lines.line_of(bindings[0].offset)
        return Symbol(
            self, name, parent, "variable", line, line, bindings=bindings, is_local=is_local
        )

    def spellings(self, name: str) -> list[str]:
        """The name, and the aliases under which the file imports it."""
        imports = self.stored.imports
        aliases = (alias for i in imports for alias, real in i.aliases.items() if real == name)
        return list(dict.fromkeys([name, *aliases]))

    def is_in_import(self, offset: int) -> bool:
        return bisect_right(self._import_edges, offset) % 2 == 1

    @cached_property
    def _import_edges(self) -> list[int]:
        return [edge for statement in _IMPORT.finditer(self.code) for edge in statement.span()]

    def _read_bindings(self, owner: Symbol | None) -> list[Binding]:
        if owner:
            given = parameters(owner.signature, owner.name, owner.offset, self.language)
            return given + bindings_in(self.code, owner.offset, owner.end_offset, self.language)
        found, start = [], 0
        for symbol in self.definitions:
            if symbol.offset >= start:
                found += bindings_in(self.code, start, symbol.offset, self.language)
                start = symbol.end_offset
        return found + bindings_in(self.code, start, len(self.code), self.language)
