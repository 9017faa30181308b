"""Parsing with tree-sitter, and a convenient view of its nodes."""

import importlib
import re
from collections.abc import Container, Iterator, Sequence
from functools import cache

from tree_sitter import Language, Node, Parser

_LONGEST_TEXT = 8000
_MOST_ANCESTORS = 200


class Syntax:
    """A named node that knows its place. Tree-sitter finds a parent by searching from the root."""

    __slots__ = ("index", "node", "parent", "siblings", "source", "type")

    def __init__(
        self,
        node: Node,
        source: bytes,
        parent: "Syntax | None" = None,
        siblings: list[Node] | None = None,
        index: int = 0,
    ) -> None:
        self.node = node
        self.type = node.type
        self.source = source
        self.parent = parent
        self.siblings = siblings or []
        self.index = index

    @property
    def text(self) -> str:
        return self.between(self.node.start_byte, self.node.end_byte)

    @property
    def unquoted(self) -> str:
        return self.text.strip("'\"`")

    @property
    def line(self) -> int:
        return self.node.start_point[0] + 1

    @property
    def end_line(self) -> int:
        row, column = self.node.end_point
        return max(self.line, row + 1 if column else row)

    @property
    def is_comment(self) -> bool:
        return self.type.endswith("comment")

    def between(self, start: int, end: int) -> str:
        """Source text, bounded so that nested nodes cannot take quadratic time."""
        return self.source[start : min(end, start + _LONGEST_TEXT)].decode(errors="ignore")

    def field(self, *names: str) -> "Syntax | None":
        """The child in the first of these fields that is present."""
        for name in names:
            if child := self.node.child_by_field_name(name):
                return Syntax(child, self.source, self)
        return None

    def children(self, types: Container[str] | None = None) -> list["Syntax"]:
        nodes = self.node.named_children
        return [
            Syntax(node, self.source, self, nodes, index)
            for index, node in enumerate(nodes)
            if types is None or node.type in types
        ]

    def operands(self) -> list["Syntax"]:
        return [child for child in self.children() if not child.is_comment]

    def ancestors(self) -> Iterator["Syntax"]:
        """The nearest first, and bounded so that nested nodes cannot take quadratic time."""
        node = self.parent
        for _ in range(_MOST_ANCESTORS):
            if node is None:
                return
            yield node
            node = node.parent

    def preceding(self) -> Iterator["Syntax"]:
        """Earlier siblings, nearest first."""
        for index in range(self.index - 1, -1, -1):
            yield Syntax(self.siblings[index], self.source, self.parent, self.siblings, index)

    def find(self, types: Container[str], depth: int = 3) -> Iterator["Syntax"]:
        """The outermost descendants of these types, down to `depth` levels."""
        for child in self.children():
            if child.type in types:
                yield child
            elif depth > 1:
                yield from child.find(types, depth - 1)


def parse(loader: str, text: str, repairs: Sequence[tuple[str, str]]) -> Syntax:
    """Parse with the grammar that `module:function` returns, trying the repairs if that fails."""
    parser = Parser(_language(loader))
    # Some grammars need the last line to end.
    source = f"{text}\n".encode()
    root = parser.parse(source).root_node
    if root.has_error and repairs:
        for pattern, replacement in repairs:
            text = re.sub(pattern, replacement, text)
        repaired = f"{text}\n".encode()
        if repaired != source and not (retried := parser.parse(repaired).root_node).has_error:
            return Syntax(retried, repaired)
    return Syntax(root, source)


@cache
def _language(loader: str) -> Language:
    module, _, function = loader.partition(":")
    return Language(getattr(importlib.import_module(module), function or "language")())
