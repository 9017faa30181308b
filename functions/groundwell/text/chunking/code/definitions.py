"""One walk over a syntax tree that yields a file's outline, for any language in the table."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from groundwell.text.chunking.code.comments import docstring_of, file_comment
from groundwell.text.chunking.code.grammar import (
    CALLABLE_KINDS,
    EXTENSION,
    NAMESPACE,
    Grammar,
    Head,
)
from groundwell.text.chunking.code.heads import named
from groundwell.text.chunking.code.outline import LONGEST_NAME, Definition, Outline
from groundwell.text.chunking.code.parts import Parts
from groundwell.text.chunking.code.routes import RouteReader
from groundwell.text.chunking.code.syntax import Syntax

# Ignore definitions nested deeper than this, since each level lengthens every name below it.
_DEEPEST_DEFINITION = 32
_NOT_REFERENCES = ("self", "cls", "this")
_NAMESPACE_NAME = re.compile(r"\b(?:package|namespace)\s+([\w.\\]{1,200})")
_BLOCKS = ("statement_block", "block", "compound_statement")


@dataclass(frozen=True, slots=True)
class _Scope:
    names: tuple[str, ...] = ()
    definition: Definition | None = None
    holds_methods: bool = False
    is_local: bool = False
    trait: str = ""
    """The trait of the Rust `impl` block that is being read."""
    namespace: str = ""
    """The dotted name of the `namespace … { }` blocks around the node."""


def read_outline(grammar: Grammar, root: Syntax) -> Outline:
    """Read a file's outline. Parts that did not parse are left out, and named in its note."""
    return _Walk(grammar).read(root)


class _Walk:
    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._outline = Outline()
        self._routes = RouteReader(self._outline, is_ruby=grammar.loader == "tree_sitter_ruby")
        self._uses: list[tuple[int, str]] = []
        self._extents: list[tuple[int, int, Definition]] = []
        self._exported: set[str] = set()
        self._notable = {*grammar.definitions, *grammar.imports, *grammar.routes}
        self._notable |= {*grammar.variables, *grammar.exports, *grammar.namespaces, *_BLOCKS}
        self._file_namespace = ""

    def read(self, root: Syntax) -> Outline:
        outline, names = self._outline, self._grammar.names
        has_error = root.node.has_error
        # Walk with a stack and not by recursion, since generated code can exceed Python's depth
        # limit.
        stack = [(root, _Scope())]
        while stack:
            node, scope = stack.pop()
            if has_error and node.node.has_error:
                self._note_error(node)
            if node.type in self._notable:
                scope = self._visit(node, scope)
            if node.node.named_child_count and node.type not in names:
                stack.extend([(child, scope) for child in reversed(node.children())])
            elif node.type.endswith(("identifier", "identifier_pattern")) or node.type in names:
                self._uses.append((node.node.start_byte, node.text))
        self._assign_references()
        for definition in outline.definitions:
            if not definition.scope and definition.name in self._exported:
                definition.details["exported"] = True
        first_line = outline.definitions[0].comment_line if outline.definitions else None
        docstring = docstring_of(root) if self._grammar.has_docstrings else ""
        outline.docstring = docstring or file_comment(root, first_line)
        return outline

    def _visit(self, node: Syntax, scope: _Scope) -> _Scope:
        """Record what the node declares, and return the scope of its children."""
        grammar, outline = self._grammar, self._outline
        if node.type in grammar.namespaces:
            return self._enter_namespace(node, scope)
        read_imports = grammar.imports.get(node.type)
        if read_imports and (imports := list(read_imports(node))):
            outline.imports += imports
            # Mark these lines as imports, which rank lower. A re-export is not marked, since it
            # says what the file offers.
            if not node.text.startswith(("export", "pub ")):
                outline.import_lines += range(node.line, node.end_line + 1)
        if read_exports := grammar.exports.get(node.type):
            self._exported.update(read_exports(node))
        if node.type in grammar.routes:
            self._routes.visit(node)
        rule = grammar.definitions.get(node.type)
        head = named(rule, node.field("name")) if isinstance(rule, str) else rule and rule(node)
        is_entity = head is not None and head.kind not in (NAMESPACE, EXTENSION)
        read_variables = grammar.variables.get(node.type)
        if read_variables and not (is_entity or scope.definition or scope.is_local):
            for name in read_variables(node):
                self._add_variable(name, node)
        if head and len(scope.names) < _DEEPEST_DEFINITION and len(head.name) <= LONGEST_NAME:
            return self._enter(node, head, scope)
        if node.type in _BLOCKS and not scope.is_local and _is_callback(node.parent):
            return replace(scope, holds_methods=False, is_local=True)
        return scope

    def _add_variable(self, name: str, node: Syntax) -> None:
        if name not in self._outline.variables:
            self._outline.variables[name] = node.line
            if node.end_line > node.line:
                self._outline.variable_ends[name] = node.end_line

    def _enter_namespace(self, node: Syntax, scope: _Scope) -> _Scope:
        written = _NAMESPACE_NAME.search(node.text.partition("{")[0])
        if written is None:
            return scope
        name = f"{scope.namespace}.{written[1]}".replace("\\", ".").strip(".")[:LONGEST_NAME]
        if name not in self._outline.namespaces:
            self._outline.namespaces.append(name)
        if node.field("body"):
            return replace(scope, namespace=name)
        self._file_namespace = name
        return scope

    def _enter(self, node: Syntax, head: Head, scope: _Scope) -> _Scope:
        if head.kind == EXTENSION:
            trait = named(EXTENSION, node.field("trait"))
            names = (*scope.names, head.name)
            return replace(
                scope, names=names, holds_methods=True, trait=trait.name if trait else ""
            )
        names = (*scope.names, *head.owner, head.name)
        if head.kind == NAMESPACE:
            return replace(scope, names=names, holds_methods=False)
        definition = self._define(node, head, scope)
        is_type = definition.entity_type == "class"
        is_local = scope.is_local or not is_type
        return _Scope(names, definition, is_type, is_local, namespace=scope.namespace)

    def _define(self, node: Syntax, head: Head, scope: _Scope) -> Definition:
        parts = Parts(self._grammar, node, head.value)
        entity_type = _entity_type(head, scope)
        definition = Definition(
            entity_type=entity_type,
            kind=entity_type if head.kind == "function" else head.kind,
            name=head.name,
            scope=(*scope.names, *head.owner),
            comment_line=parts.comment_line,
            line=head.line,
            end_line=max(parts.end_line, head.line),
            signature=parts.signature,
            docstring=parts.docstring,
            depth=scope.definition.depth + 1 if scope.definition else 0,
            is_local=scope.is_local,
        )
        definition.details = {
            "firstLine": parts.first.line,
            "decorators": parts.decorators,
            "exported": self._is_exported(definition, scope),
            "trait": scope.trait,
            "namespace": scope.namespace or self._file_namespace,
        }
        if entity_type == "class":
            definition.details |= {"bases": parts.bases, "fields": parts.fields}
        self._outline.definitions.append(definition)
        self._extents.append((parts.first.node.start_byte, node.node.end_byte, definition))
        return definition

    def _is_exported(self, definition: Definition, scope: _Scope) -> bool:
        if scope.is_local or (scope.definition and not scope.definition.details["exported"]):
            return False
        pattern = self._grammar.public
        if scope.definition and self._grammar.public_member is not None:
            pattern = self._grammar.public_member
        return bool(re.match(pattern, f"{definition.name} {definition.signature}"))

    def _assign_references(self) -> None:
        """Give each name to the innermost definition around it, decorators included."""
        upcoming = sorted(self._extents, key=lambda extent: extent[0])[::-1]
        around: list[tuple[int, int, Definition]] = []
        named_already: set[Definition] = set()
        for offset, name in self._uses:
            while upcoming and upcoming[-1][0] <= offset:
                around.append(upcoming.pop())
            while around and around[-1][1] <= offset:
                around.pop()
            user = around[-1][2] if around else None
            if user and name == user.name and user not in named_already:
                named_already.add(user)
            elif 1 < len(name) <= LONGEST_NAME and name not in _NOT_REFERENCES:
                (user or self._outline).references[name] = None

    def _note_error(self, node: Syntax) -> None:
        children = node.node.children
        if node.node.is_error or any(child.is_missing for child in children):
            self._outline.errors += 1
            line = next((c.start_point[0] + 1 for c in children if c.is_missing), node.line)
            self._outline.note = self._outline.note or (
                "There is a syntax error, or syntax that the parser does not know, at or after "
                f"line {line}. All text is searchable, but definitions there may be missing."
            )


def _entity_type(head: Head, scope: _Scope) -> Literal["class", "function", "method"]:
    if head.kind not in CALLABLE_KINDS:
        return "class"
    is_member = scope.holds_methods or head.owner or head.kind in ("method", "constructor")
    return "method" if is_member else "function"


def _is_callback(node: Syntax | None) -> bool:
    return node is not None and ("func" in node.type or "lambda" in node.type)
