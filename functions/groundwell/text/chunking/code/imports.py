"""Reading each language's imports, as they are written."""

import re
from collections.abc import Iterator

from groundwell.text.chunking.code.grammar import ImportReader
from groundwell.text.chunking.code.outline import Import
from groundwell.text.chunking.code.syntax import Syntax

_DOTTED = re.compile(r"(?:import|using)\s+(?:(?:static|class|struct|func)\s+|\w+\s*=\s*)?([\w.*]+)")
_ALIAS = re.compile(r"\s+as\s+\w+")
_COMMENT = re.compile(r"//.*")


def python(node: Syntax) -> Iterator[Import]:
    module = node.field("module_name")
    names = [(child.field("name") or child).text for child in node.operands()]
    if module:
        yield Import(module=module.text, names=names[1:])
    else:
        yield from (Import(module=name, names=[]) for name in names)


def script(node: Syntax) -> Iterator[Import]:
    """`import … from` and `export … from`."""
    clauses = node.children(("import_clause", "export_clause", "import_require_clause"))
    source = node.field("source") or (clauses[0].field("source") if clauses else None)
    if source is None:
        return
    parts = ("identifier", "import_specifier", "export_specifier", "namespace_import")
    names = [
        "*" if part.type == "namespace_import" else (part.field("name") or part).text
        for clause in clauses
        for part in clause.find(parts)
    ]
    is_star = not clauses and node.type == "export_statement"
    yield Import(module=source.unquoted, names=["*"] if is_star else names)


def script_call(node: Syntax) -> Iterator[Import]:
    """`require("x")` and `import("x")`."""
    for found in call_of("function", "require", "import")(node):
        target = node.parent and node.parent.field("name")
        names = target.children(("shorthand_property_identifier_pattern",)) if target else []
        yield Import(module=found["module"], names=[name.text for name in names])


def call_of(field: str, *functions: str) -> ImportReader:
    """A call of one of these functions whose first argument is the module."""

    def read(node: Syntax) -> Iterator[Import]:
        callee = node.field(field)
        if callee is None or callee.text not in functions:
            return
        arguments = node.field("arguments")
        first = next(iter(arguments.operands()), None) if arguments else node.field("argument")
        if first and (first.type == "string" or not arguments):
            relative = callee.text == "require_relative" and not first.unquoted.startswith(".")
            yield Import(module="./" * relative + first.unquoted, names=[])

    return read


def quoted_path(node: Syntax) -> Iterator[Import]:
    """Go's imports, C's includes and PHP's `require`."""
    path = node.field("path") or next(node.find(("string", "encapsed_string"), depth=2), None)
    if path:
        yield Import(module=path.unquoted.strip("<>"), names=[])


def dotted(node: Syntax) -> Iterator[Import]:
    """Java, Kotlin, C# and Swift."""
    if match := _DOTTED.search(node.text):
        module = match[1].removesuffix(".*")
        yield Import(module=module, names=["*"] if module != match[1] else [])


def use_tree(separator: str) -> ImportReader:
    """Rust's and PHP's `use a::b::{c, d as e}`."""

    def read(node: Syntax) -> Iterator[Import]:
        text = _ALIAS.sub("", _COMMENT.sub("", node.text)).partition("use")[2]
        text = "".join(text.removeprefix(" function ").removeprefix(" const ").split())
        found: dict[str, list[str]] = {}
        prefixes = [""]
        for path, mark in re.findall(r"([^{},;]*)([{},;])", text):
            if mark == "{":
                prefixes.append((prefixes[-1] + path)[:500])
            elif path:
                module, _, name = (prefixes[-1] + path).rpartition(separator)
                found.setdefault(module or name, []).extend([name] if module else [])
            if mark == "}" and len(prefixes) > 1:
                prefixes.pop()
        yield from (Import(module=module, names=names) for module, names in found.items())

    return read


def rust_module(node: Syntax) -> Iterator[Import]:
    name = node.field("name")
    if name and not node.field("body"):
        yield Import(module=f"self::{name.text}", names=[])
