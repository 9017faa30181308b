"""Reads the variables that code declares or assigns, and the types that it states."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from groundwell.engine.lookups.resolution.expressions import Step, end_of_group
from groundwell.text.languages import Language

_KEYWORDS = re.compile(
    r"^\s*(?:(?:export|if|else|for|switch|var|let|const|val|mut|static|final|pub(?:\(\w+\))?"
    r"|private|public|protected|readonly)\s+)*"
)
_ASSIGNMENT = re.compile(
    r"(?:^|[;{])[ \t]*+(?P<left>[\w$][^=;\n(){}]{0,200}?)(?<=[\w>\]?])[ \t]*:?=(?![=>])",
    re.MULTILINE,
)
_TYPE_FIRST = re.compile(
    r"\b(?P<left>[A-Z][\w.:]*+(?:<[^()\n]{0,80}>)?[*&? ]++\$?[a-z_]\w*+)\s*(?:[;:,)]|in\b)"
)
_WITHOUT_VALUE = re.compile(r"\b(?:var|let)\s+(?P<left>\w+[ :][^=;\n(){}]{1,80});?$", re.MULTILINE)
_WITH_AS = re.compile(r"\bwith\s+(?=[^\n]{1,200}?\sas\s+(?P<name>\w+))")
_GO_LITERAL = re.compile(r"\bfunc\(")
# Matches variables of loops, closures and destructuring. They shadow outer names, and have no known
# type.
_UNTYPED = re.compile(
    r"\bfor(?:each)?\s[\w\s,()\[\]{}]{1,80}?\s(?:in|of)\s|\blambda\s[\w\s,*]{1,80}:"
    r"|\b(?:const|let|var)\s*(?:[{\[]|\w*\()[\w\s,:.()]{1,200}[}\])]\s*=|\([\w, ]{1,80}\)\s*=>"
    r"|\b\w+ [=-]>|(?:[(,{]|\bdo) ?\|[\w, ]{1,80}\|"
)
_WORD = re.compile(r"\w+")
_DOTTED = re.compile(r"[\w$]+(?:(?:\.|::|\\)\w+)*")
_LAST_NAME = re.compile(r"(?:\w+(?:\.|->))*\w+(?=\??$)")
_ANNOTATION = re.compile(r"(?<!:):(?!:)")
_BRACKET_OR_COMMA = re.compile(r"=>|->|[(\[{<>}\]),]")
_TYPE_ARGUMENTS = re.compile(r"<[^<>]*>")
# Matches wrappers before a type's name, such as `Optional[`, `Box<` or `&mut`. They are skipped, so
# that the members of the inner type are found.
_WRAPPER = re.compile(
    r"[\s'\"*&?(]*+(?:(?:(?:\w+(?:\.|::))*"
    r"(?:Optional|[Tt]ype|Promise|Task|ValueTask|Result|Option|Box|Rc|Arc|(?:unique|shared)_ptr)"
    r"[<\[]|(?:mut|dyn|impl|const|struct|public|protected|private)\s|(?<=&)'?\w+\s)[\s'\"*&]*+)*"
)
_UNION = re.compile(r"\|\s*+(?!None\b|null\b|undefined\b)")
_NO_TYPES = ("var", "auto", "any", "Any", "object", "Object", "unknown", "dynamic", "interface")


class Binding(NamedTuple):
    name: str
    """The variable's name, such as `cart` or `self.cart`."""
    offset: int
    """The offset in the file at which to resolve its type and its value."""
    type: str = ""
    has_value: bool = False
    """Whether the expression at `offset` is its value."""
    start: int | None = None
    """The offset at which the left side of its assignment begins."""


def type_chain(written: str) -> list[Step]:
    """Parse a type annotation into the parts of its name.

    Empty for an array or a union, whose members are not those of any one named type.
    """
    wrapper = _WRAPPER.match(written)
    name = _DOTTED.match(written, wrapper.end() if wrapper else 0)
    if name is None or name[0] in _NO_TYPES or _UNION.search(written):
        return []
    if written.startswith("[]", name.end()):
        return []
    return [Step(part) for part in _WORD.findall(name[0])]


def declared(text: str, offset: int, language: Language) -> list[Binding]:
    """The names in one parameter, field or left side of an assignment."""
    text = _KEYWORDS.sub("", re.split(r"=|\{\s*(?:get|set|init)\b", text)[0]).strip()
    names, *annotation = _ANNOTATION.split(text, maxsplit=1)
    written = annotation[0] if annotation else ""
    if language.name == "go" and (split := re.match(r"([\w.]+(?:,\s*[\w.]+)*)\s*(.*)", text)):
        names, written = split.groups()
    elif language.is_type_first and (last := _LAST_NAME.search(text)):
        names, written = last[0], _last_type(text[: last.start()])
    if "," in names or names.startswith(("{", "[", "(")):
        written = written if language.name == "go" else ""
        return [Binding(name, offset, written) for name in _WORD.findall(names)]
    name = _LAST_NAME.search(names.rstrip())
    return [Binding(name[0].replace("->", "."), offset, written)] if name else []


def parameters(signature: str, name: str, offset: int, language: Language) -> list[Binding]:
    """The parameters in a function's signature, including a Go method's receiver."""
    starts = [_opening_of_parameters(signature, name)]
    if language.name == "go" and signature.startswith("func ("):
        starts.append(len("func "))
    return [
        binding
        for start in starts
        if start >= 0
        for binding in _in_group(signature, start, offset, language)
    ]


def return_type(signature: str, name: str, language: Language) -> str:
    opening = _opening_of_parameters(signature, name)
    if opening < 0:
        return ""
    after = signature[end_of_group(signature, opening) :].strip()
    if stated := re.search(r"^:|->", after):
        return after[stated.end() :]
    if language.is_type_first and language.name != "php":
        return _last_type(signature[:opening].rpartition(name)[0])
    # Skip the name of a named Go result, as in `(cart *Cart, err error)`.
    return re.sub(r"^\(\w+ ", "", after) if language.name == "go" else ""


def bindings_in(code: str, start: int, end: int, language: Language) -> list[Binding]:
    """The variables that the code between the two offsets declares or assigns, in order."""
    found = list(_assignments(code, start, end, language))
    for statement in (_TYPE_FIRST if language.is_type_first else _WITHOUT_VALUE).finditer(
        code, start, end
    ):
        found += declared(statement["left"], statement.start(), language)
    for statement in _UNTYPED.finditer(code, start, end):
        found += [Binding(name, statement.start()) for name in _WORD.findall(statement[0])]
    found += [Binding(m["name"], m.end(), "", True) for m in _WITH_AS.finditer(code, start, end)]
    for literal in _GO_LITERAL.finditer(code, start, end) if language.name == "go" else ():
        found += _in_group(code, literal.end() - 1, literal.start(), language)
    return sorted(found, key=lambda binding: binding.offset)


def _assignments(code: str, start: int, end: int, language: Language) -> Iterator[Binding]:
    for statement in _ASSIGNMENT.finditer(code, start, end):
        before = code[max(statement.start() - 200, 0) : statement.start()].rstrip()
        if before.endswith(("(", ",")) and language.name != "go":
            continue  # A keyword argument or a parameter, on a line of its own.
        names = declared(statement["left"], statement.end(), language)
        for place, binding in enumerate(names):
            # Of several names, only Go's first gets the value: in `cart, err := load()`, that is
            # `cart`.
            has_value = len(names) == 1 or (place == 0 and language.name == "go")
            yield binding._replace(has_value=has_value, start=statement.start("left"))


def _opening_of_parameters(signature: str, name: str) -> int:
    named = re.search(rf"(?<!\w){re.escape(name)}(?!\w)(?=\s*[(<\[=:?])", signature)
    return signature.find("(", named.end() if named else 0)


def _in_group(text: str, opening: int, offset: int, language: Language) -> Iterator[Binding]:
    inside = text[opening + 1 : end_of_group(text, opening)].removesuffix(")") + ","
    depth = start = 0
    for mark in _BRACKET_OR_COMMA.finditer(inside):
        depth += (mark[0] in ("(", "[", "{", "<")) - (mark[0] in (")", "]", "}", ">"))
        if mark[0] == "," and depth == 0:
            yield from declared(inside[start : mark.start()], offset, language)
            start = mark.end()


def _last_type(text: str) -> str:
    """The last type in a declaration, without modifiers: `Task<Cart>` in `public static
    Task<Cart>`.
    """
    text = outline = text.rstrip(" *&$")
    while (hidden := _TYPE_ARGUMENTS.sub(lambda m: "_" * len(m[0]), outline)) != outline:
        outline = hidden
    return text[outline.rfind(" ") + 1 :]
