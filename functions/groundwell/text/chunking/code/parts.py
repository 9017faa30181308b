"""The parts of one definition: its comments, decorators, signature, bases and fields."""

from collections.abc import Iterator
from itertools import islice

from groundwell.text.chunking.code.comments import comment_text, docstring_of
from groundwell.text.chunking.code.grammar import Grammar
from groundwell.text.chunking.code.outline import LONGEST_SIGNATURE, condensed
from groundwell.text.chunking.code.syntax import Syntax

_BODIES = ("class_body", "enum_class_body", "field_declaration_list", "function_body", "block")
_MODIFIERS = ("modifiers", "attribute_list")
_BASE_LISTS = ("extends_clause", "implements_clause", "type_list")
_NOT_BASES = ("access_specifier", "keyword_argument", "type_arguments", "lifetime", "argument_list")
_PARAMETER_LISTS = ("formal_parameters", "parameter_list", "primary_constructor")
_FIELD_LISTS = ("class_parameters", "expression_statement", "enum_body_declarations")
_MOST_ITEMS = 200
_LONGEST_ITEM = 160


class Parts:
    def __init__(self, grammar: Grammar, node: Syntax, value: Syntax | None) -> None:
        self._grammar = grammar
        self._node = node
        self._value = value or node
        self._body = self._value.field("body") or next(self._value.find(_BODIES, depth=1), None)
        if self._value.type == "object":
            self._body = self._value
        self._outer = node
        self._decorators = self._decorators_in(node)
        while (wrapper := self._outer.parent) and self._wraps(wrapper):
            self._outer = wrapper
            self._decorators[:0] = self._decorators_in(wrapper)
        self._comments: list[Syntax] = []
        self._read_lines_above()

    @property
    def first(self) -> Syntax:
        """Where the definition starts, counting its decorators."""
        return min([self._outer, *self._decorators], key=lambda part: part.node.start_byte)

    @property
    def comment_line(self) -> int:
        return min(part.line for part in [self.first, *self._comments])

    @property
    def end_line(self) -> int:
        """Where its code ends. Python's grammar also takes in the comments that follow."""
        last = self._node.node
        while last.child_count and self._grammar.has_docstrings:
            code = (child for child in reversed(last.children) if not child.is_extra)
            last = next(code, last.children[-1])
        return Syntax(last, self._node.source).end_line

    @property
    def decorators(self) -> list[str]:
        return [condensed(decorator.text, LONGEST_SIGNATURE) for decorator in self._decorators]

    @property
    def docstring(self) -> str:
        written = docstring_of(self._body) if self._grammar.has_docstrings else ""
        return written or comment_text(comment.text for comment in self._comments)

    @property
    def signature(self) -> str:
        """As written, from after the decorators up to the body."""
        end = self._body.node.start_byte if self._body else self._node.node.end_byte
        starts = (decorator.node.end_byte for decorator in self._decorators)
        start = max([self._outer.node.start_byte, *(at for at in starts if at < end)])
        pieces = []
        for node in dict.fromkeys((self._outer, self._node, self._value)):
            for comment in _header_comments(node, end):
                if comment.node.start_byte >= start:
                    pieces.append(node.between(start, comment.node.start_byte))
                    start = comment.node.end_byte
        text = " ".join([*pieces, self._node.between(start, end)])
        return condensed(text.rstrip(" \t\n{:;"), LONGEST_SIGNATURE)

    @property
    def bases(self) -> list[str]:
        return [
            condensed(base.text, _LONGEST_ITEM)
            for clause in self._value.children(self._grammar.bases)
            for item in clause.operands()
            for base in (item.operands() if item.type in _BASE_LISTS else [item])
            if base.type not in _NOT_BASES
        ]

    @property
    def fields(self) -> list[str]:
        body = self._body or self._node.field("value")
        holders = [*self._value.children(_PARAMETER_LISTS), *filter(None, [body])]
        found = (field for holder in holders for field in self._fields_in(holder))
        return [
            condensed(self._undecorated(field).rstrip(";,"), _LONGEST_ITEM)
            for field in islice(found, _MOST_ITEMS)
        ]

    def _fields_in(self, holder: Syntax) -> Iterator[Syntax]:
        for child in holder.children():
            if child.type in _FIELD_LISTS:
                yield from child.children(self._grammar.fields)
            elif child.type in self._grammar.fields:
                reader = self._grammar.definitions.get(child.type)
                if not (callable(reader) and reader(child)):
                    yield child

    def _undecorated(self, field: Syntax) -> str:
        starts = (decorator.node.end_byte for decorator in self._decorators_in(field))
        return field.between(max(starts, default=field.node.start_byte), field.node.end_byte)

    def _wraps(self, wrapper: Syntax) -> bool:
        """A statement that declares several things belongs to none of them."""
        if wrapper.type not in self._grammar.wrappers:
            return False
        siblings, index = self._outer.siblings, self._outer.index
        neighbours = siblings[max(index - 1, 0) : index + 2]
        return sum(sibling.type == self._outer.type for sibling in neighbours) == 1

    def _decorators_in(self, node: Syntax) -> list[Syntax]:
        types = self._grammar.decorators
        return [
            decorator
            for child in (node.children((*types, *_MODIFIERS)) if types else ())
            for decorator in ([child] if child.type in types else child.children(types))
        ]

    def _read_lines_above(self) -> None:
        below = self._outer
        # A comment that opens a Python or Ruby block is the block's sibling, not its child.
        above = below.parent if below.index == 0 and below.parent else below
        for node in islice(above.preceding(), _MOST_ITEMS):
            if node.type in self._grammar.decorators and above is self._outer:
                self._decorators.insert(0, node)
            elif node.is_comment and node.end_line >= below.line - 1 and _starts_line(node):
                self._comments.insert(0, node)
            else:
                return
            below = node


def _header_comments(node: Syntax, end: int) -> Iterator[Syntax]:
    for child in node.children():
        if child.node.start_byte >= end:
            return
        if child.is_comment:
            yield child
        elif child.node.end_byte <= end:
            yield from (inner for inner in child.children() if inner.is_comment)


def _starts_line(node: Syntax) -> bool:
    start = node.node.start_byte
    return not node.between(start - node.node.start_point[1], start).strip()
