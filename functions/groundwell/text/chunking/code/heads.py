"""Finding the kind and name of definitions that have no plain `name` field."""

import re
from collections.abc import Iterator

from groundwell.text.chunking.code.grammar import EXTENSION, Head, HeadReader, NameReader
from groundwell.text.chunking.code.syntax import Syntax

_FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_TRANSPARENT = ("parenthesized_expression", "as_expression", "satisfies_expression")
# Matches functions that take a callback and return data. A variable set by one is not a function,
# unlike one set by a wrapper such as `memo` or `debounce`.
_RETURNS_DATA = re.compile(
    r"(\.(map|flatMap|filter|reduce|find\w*|some|every|sort|then|catch|from|replace\w*|listen)"
    r"|\b(set(Timeout|Interval)|useMemo))$"
)
# Matches Drizzle's table builders: `pgTable`, `schema.table` and `createTable`.
_TABLE = re.compile(r"(pg|mysql|sqlite|singlestore|create)Table|\w+[sS]chema\.table")
_GENERICS = re.compile(r"<[^<>]*>|\[[^\[\]]+\]")
_DEEPEST_DECLARATOR = 12


def named(kind: str, name: Syntax | None, value: Syntax | None = None) -> Head | None:
    """Splits a name such as `Cart<T>::total` into its owner and the name proper."""
    if name is None:
        return None
    text = name.unquoted[:500]
    owner, operator, symbol = text.partition("operator") if "::operator" in text else (text, "", "")
    if not text.startswith(("operator", "[")):
        owner = _GENERICS.sub("", _GENERICS.sub("", owner))
    *owners, last = (part.strip(" \n&*") for part in owner.split("::"))
    last = text if text.startswith("operator") and not owners else last + operator + symbol
    return Head(kind, last, name.line, tuple(filter(None, owners)), value) if last else None


def in_field(kind: str, field: str) -> HeadReader:
    return lambda node: named(kind, node.field(field))


def with_body(kind: str) -> HeadReader:
    """A reader that accepts a node only if it has a body, so that `struct cart;` is not a
    definition.
    """
    return lambda node: named(kind, node.field("name")) if node.field("body") else None


def called(kind: str, name: str) -> HeadReader:
    return lambda node: Head(kind, name, node.line)


def by_keyword(node: Syntax) -> Head | None:
    """Take the kind from the keyword, since Kotlin and Swift use one node type for all kinds of
    type.
    """
    name = node.field("name")
    if name is None:
        return None
    words = node.between(node.node.start_byte, name.node.start_byte).split()[-2:]
    kinds = ("enum", "interface", "struct", "actor", EXTENSION)
    return named(next((word for word in words if word in kinds), "class"), name)


def script_binding(node: Syntax) -> Head | None:
    """A JavaScript variable, property or assignment whose value is a function or a class."""
    name, value = node.field("name", "property", "key", "left"), node.field("value", "right")
    while value and value.type in _TRANSPARENT:
        value = next(iter(value.operands()), None)
    if name is None or value is None:
        return None
    owner: tuple[str, ...] = ()
    if name.type == "member_expression":
        *owners, _ = name.text.split(".")
        if not all(map(str.isidentifier, owners)):
            return None
        owner = tuple(o for o in owners if o not in ("module", "exports", "prototype", "this"))
        name = value.field("name") if name.text == "module.exports" else name.field("property")
    if name is None or not name.type.endswith(("identifier", "string")):
        return None
    found = _bound_value(node, value)
    return found and Head(found[0], name.unquoted, name.line, owner, found[1])


def _bound_value(binding: Syntax, value: Syntax) -> tuple[str, Syntax] | None:
    if value.type in _FUNCTIONS:
        return "function", value
    if value.type == "class":
        return "class", value
    if binding.type != "variable_declarator" or value.type not in ("object", "call_expression"):
        return None
    if columns := _table_columns(value):
        return "model", columns
    callee, arguments = value.field("function"), value.field("arguments")
    if callee and arguments and not _RETURNS_DATA.search(callee.text[-40:]):
        for function in arguments.children(_FUNCTIONS):
            return "function", function
    return EXTENSION, value


def _table_columns(value: Syntax) -> Syntax | None:
    """For a Drizzle table such as `pgTable("posts", {…})`, the object that holds its columns."""
    callee = value.field("function")
    if callee and (inner := callee.field("object")) and inner.type == "call_expression":
        value, callee = inner, inner.field("function")
    arguments = value.field("arguments")
    if callee is None or arguments is None or not _TABLE.fullmatch(callee.text):
        return None
    return next(arguments.find(("object",), depth=3), None)


def default_export(node: Syntax) -> Head | None:
    value = node.field("value")
    if value is None or value.type not in (*_FUNCTIONS, "class"):
        return None
    return Head("class" if value.type == "class" else "function", "default", node.line, (), value)


def go_type(node: Syntax) -> Head | None:
    value = node.field("type")
    kinds = {"struct_type": "struct", "interface_type": "interface"}
    return named(kinds.get(value.type, "type"), node.field("name"), value) if value else None


def go_method(node: Syntax) -> Head | None:
    name, receiver = node.field("name"), node.field("receiver")
    owner = receiver and next(receiver.find(("type_identifier",), depth=5), None)
    return Head("method", name.text, name.line, (owner.text,) if owner else ()) if name else None


def ruby_method(kind: str) -> HeadReader:
    """A reader for Ruby methods.

    It names the setter `title=` as `title`, as its callers write it.
    """

    def read(node: Syntax) -> Head | None:
        name = node.field("name")
        return named(kind, name and (name.field("name") or name))

    return read


def ruby_constant(node: Syntax) -> Iterator[str]:
    """Yield only constants, since other files cannot see a Ruby file's other variables."""
    return (name for name in variable_in("left")(node) if name[0].isupper())


def c_function(node: Syntax) -> Head | None:
    return named("function", _declared(node)[0])


def c_prototype(node: Syntax) -> Head | None:
    name, is_function = _declared(node)
    # Ignore a declaration inside a block, where `Lock guard(mutex);` is a variable, not a
    # prototype.
    in_block = node.parent is not None and node.parent.type == "compound_statement"
    return named("function", name) if is_function and not in_block else None


def c_typedef(node: Syntax) -> Head | None:
    name, value = _declared(node)[0], node.field("type")
    if name is None or value is None or not value.field("body"):
        return named("type", name)
    tag = value.field("name")
    if tag and tag.text == name.text:
        return None
    return named("type" if tag else value.type.removesuffix("_specifier"), name, value)


def _declared(node: Syntax) -> tuple[Syntax | None, bool]:
    """The innermost name of a C declarator, and whether it names a function."""
    inner, around = node.field("declarator"), ""
    for _ in range(_DEEPEST_DECLARATOR):
        if inner is None or not inner.type.endswith("declarator"):
            return inner, around == "function_declarator"
        around = inner.type
        inner = inner.field("declarator") or next(iter(inner.operands()), None)
    return None, False


def variable_in(field: str) -> NameReader:
    def read(node: Syntax) -> Iterator[str]:
        name = node.field(field)
        if name and name.text.isidentifier():
            yield name.text

    return read


def script_exports(node: Syntax) -> Iterator[str]:
    """The names that `export { a }`, `export default a` or `module.exports = { a }` exports."""
    target, value = node.field("left"), node.field("name", "value", "right")
    if value is None or (target and not target.text.startswith(("module.exports", "exports."))):
        return
    if value.type == "identifier":
        yield value.text
    elif value.type == "object":
        names = value.find(("identifier", "shorthand_property_identifier"), depth=2)
        yield from (name.text for name in names)
