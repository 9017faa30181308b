"""One view of a call for every grammar."""

import re
from dataclasses import dataclass
from functools import cached_property

from groundwell.text.chunking.code.outline import LONGEST_NAME
from groundwell.text.chunking.code.syntax import Syntax

_LITERAL = re.compile(r"""[r@]?(["'`])((?:(?!\1|[$#]\{|\$\w).)*)\1""")
_ASSIGNMENTS = ("assignment", "assignment_expression", "short_var_declaration", "let_declaration")
_LONGEST_CHAIN = 200


@dataclass(frozen=True)
class Call:
    node: Syntax
    name: str
    receiver: Syntax | None

    @cached_property
    def arguments(self) -> list[Syntax]:
        written = self.node.field("arguments")
        found = written.operands() if written else []
        # C# and PHP put each in a node of its own.
        return [(a.operands() or [a])[-1] if a.type == "argument" else a for a in found]

    @property
    def line(self) -> int:
        return (self.node.field("arguments") or self.node).line

    @cached_property
    def chain(self) -> list["Call"]:
        """For `a.b().c()`, the calls of `b` and `c`."""
        calls = [self]
        while len(calls) < _LONGEST_CHAIN and (earlier := call_at(calls[-1].receiver)):
            calls.append(earlier)
        return calls[::-1]

    @property
    def subject(self) -> str:
        """The name that its chain starts from: `router` in `this.router.get().post()`."""
        receiver = self.chain[0].receiver
        return "".join(re.findall(r"[\w$]+", receiver.text[-80:])[-1:]) if receiver else ""

    @cached_property
    def holder(self) -> Syntax | None:
        """The node that receives the result of its whole chain."""
        inner = self.node
        for outer in self.node.ancestors():
            is_link = outer.node.start_byte == inner.node.start_byte and (
                outer.field("arguments", "property", "attribute", "field")
                or outer.type == "member_access_expression"
            )
            if not (is_link or outer.type == "expression_list"):
                return outer
            inner = outer
        return None

    @property
    def variable(self) -> str:
        """The name that the result of its chain is given, if any."""
        holder = self.holder
        if holder is None or holder.type not in (*_ASSIGNMENTS, "variable_declarator"):
            return ""
        target = holder.field("name", "left", "pattern")
        return "".join(re.findall(r"[\w$]+", target.text[-80:])[-1:]) if target else ""


def call_at(node: Syntax | None) -> Call | None:
    if node is None or not node.field("arguments", "block"):
        return None
    if callee := node.field("function", "constructor"):
        name = callee.field("property", "attribute", "field", "name") or callee
        receiver = callee.field("object", "operand", "expression", "value", "path")
    else:
        name, receiver = (
            node.field("name", "method") or node,
            node.field("object", "scope", "receiver"),
        )
    is_named = not name.node.named_child_count
    return Call(node, name.text if is_named else "", receiver)


def literal(node: Syntax | None) -> str | None:
    """The value of a string that has nothing filled in at run time."""
    match = _LITERAL.fullmatch(node.text) if node and "string" in node.type else None
    return match[2][:LONGEST_NAME] if match else None


def is_function(node: Syntax) -> bool:
    return any(word in node.type for word in ("func", "lambda", "closure"))
