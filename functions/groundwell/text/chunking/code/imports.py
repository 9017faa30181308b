"""Reading each language's imports, as they are written."""

import re
from collections.abc import Iterator

from groundwell.text.chunking.code.grammar import ImportReader
from groundwell.text.chunking.code.outline import Import
from groundwell.text.chunking.code.syntax import Syntax

_DOTTED = re.compile(
    r"(?:import|using)\s+(?:(?:static|class|struct|func)\s+|(?P<before>\w+)\s*=\s*)?"
    r"(?P<module>[\w.*]+)(?:\s+as\s+(?P<after>\w+))?"
)
_ALIAS = re.compile(r"(\w+)\s+as\s+(\w+)")
_COMMENT = re.compile(r"//.*")


def python(node: Syntax) -> Iterator[Import]:
    module = node.field("module_name")
    named = [((c.field("name") or c).text, c.field("alias")) for c in node.operands()]
    if module:
        aliases = {alias.text: name for name, alias in named if alias}
        yield _import(module.text, [name for name, _ in named[1:]], aliases)
    else:
        yield from (_import(name, [], {alias.text: ""} if alias else {}) for name, alias in named)


def script(node: Syntax) -> Iterator[Import]:
    """`import … from` and `export … from`."""
    clauses = node.children(("import_clause", "export_clause", "import_require_clause"))
    source = node.field("source") or (clauses[0].field("source") if clauses else None)
    if source is None:
        return
    kinds = ("identifier", "import_specifier", "export_specifier", "namespace_import")
    parts = [part for clause in clauses for part in clause.find(kinds)]
    names = [
        "*" if part.type == "namespace_import" else (part.field("name") or part).text
        for part in parts
    ]
    is_star = not clauses and node.type == "export_statement"
    aliases = dict(filter(None, map(_script_alias, parts)))
    yield _import(source.unquoted, ["*"] if is_star else names, aliases)


def _script_alias(part: Syntax) -> tuple[str, str] | None:
    if part.type == "namespace_import":
        return part.text.split()[-1], ""
    if part.type == "identifier":
        return part.text, "default"
    name, alias = part.field("name"), part.field("alias")
    return (alias.text, name.text) if name and alias else None


def script_call(node: Syntax) -> Iterator[Import]:
    """`require("x")` and `import("x")`."""
    for found in call_of("function", "require", "import")(node):
        target = node.parent and node.parent.field("name")
        names = target.children(("shorthand_property_identifier_pattern",)) if target else []
        aliases = {target.text: ""} if target and target.type == "identifier" else {}
        yield _import(found["module"], [name.text for name in names], aliases)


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
        alias = node.field("name")
        yield _import(path.unquoted.strip("<>"), [], {alias.text: ""} if alias else {})


def dotted(node: Syntax) -> Iterator[Import]:
    """Java, Kotlin, C# and Swift."""
    if match := _DOTTED.search(node.text):
        module, alias = match["module"].removesuffix(".*"), match["before"] or match["after"]
        names = ["*"] if module != match["module"] else []
        imported = _import(module, names, {alias: ""} if alias else {})
        if node.text.startswith("global "):
            imported["is_global"] = True
        yield imported


def use_tree(separator: str) -> ImportReader:
    """Rust's and PHP's `use a::b::{c, d as e}`."""

    def read(node: Syntax) -> Iterator[Import]:
        written = _COMMENT.sub("", node.text)
        renamed = _ALIAS.findall(written)
        text = _ALIAS.sub(r"\1", written).partition("use")[2]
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
        for module, names in found.items():
            yield _import(module, names, {alias: name for name, alias in renamed if name in names})

    return read


def rust_use(node: Syntax) -> Iterator[Import]:
    """Paths are made relative to the file: in `mod tests { … }`, `super` is the file itself."""
    for imported in use_tree("::")(node):
        parts, inside = imported["module"].split("::"), _inline_modules(node)
        if parts[0] in ("self", "super") and inside:
            while inside and parts[:1] == ["super"]:
                parts, inside = parts[1:], inside[:-1]
            if parts[:1] != ["super"]:
                parts = ["self", *inside, *(part for part in parts if part != "self")]
            imported["module"] = "::".join(parts)
        imported["is_private"] = not node.text.startswith("pub")
        yield imported


def rust_module(node: Syntax) -> Iterator[Import]:
    name = node.field("name")
    if name and not node.field("body"):
        module = "::".join(["self", *_inline_modules(node), name.text])
        yield Import(module=module, names=[], is_private=not node.text.startswith("pub"))


def _inline_modules(node: Syntax) -> list[str]:
    names = (outer.field("name") for outer in node.ancestors() if outer.type == "mod_item")
    return [name.text for name in names if name][::-1]


def _import(module: str, names: list[str], aliases: dict[str, str]) -> Import:
    imported = Import(module=module, names=names)
    if aliases:
        imported["aliases"] = aliases
    return imported
