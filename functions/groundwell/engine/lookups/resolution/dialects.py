"""How each parsed language writes comments, strings and members."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

_SLASHES = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_HASH = r"#[^\n]*"
_DOUBLE = r'"(?:[^"\\\n]|\\.)*+"'
_SINGLE = r"'(?:[^'\\\n]|\\.)*+'"
_LONG_DOUBLE = r'"(?:[^"\\]|\\.)*+"'
_TRIPLE = r'"""(?:[^"\\]|\\.|"(?!""))*+"""'
_TEMPLATE = r"`(?:[^`\\]|\\.)*+`"
_CHARACTER = r"'(?:[^'\\\n]|\\[^'\n]*|\\')'"
_REGEX = r"/(?:(?<=[(,=:]/)|(?<=[(,=:] /))(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*+\])++/"


@dataclass(frozen=True)
class Dialect:
    family: str
    """Languages of one family use each other's definitions."""
    comments: str = _SLASHES
    strings: tuple[str, ...] = (_DOUBLE, _SINGLE)
    interpolated: str | None = None
    """Matches the prefix and opening quote of a string that has code between braces."""
    separators: tuple[str, ...] = ("?.", "!.", ".")
    """The operators between a value and its member, longest first."""
    own: tuple[str, ...] = ("this",)
    """The words that refer to the enclosing type or its instance."""
    inherited: tuple[str, ...] = ("super",)
    has_implicit_this: bool = False
    """Whether a method names the other members of its type without a receiver."""
    has_open_types: bool = True
    """Whether a type can have members in other files."""
    has_extensions: bool = False
    """Whether a project can add methods to a type from outside it."""
    calls_need_parentheses: bool = True
    can_call_variables: bool = True
    """If not, a method and a variable may share a name, and only parentheses tell them apart."""
    name_suffix: str = ""
    """Matches what may follow a word as part of the name."""
    sigils: tuple[str, ...] = ()
    """Prefixes that make a name something other than a variable, such as Ruby's `:symbol`."""
    transparent: tuple[str, ...] = ()
    """Methods that are treated as returning their receiver's type, such as Rust's `unwrap`."""

    @cached_property
    def not_code(self) -> re.Pattern[str]:
        return re.compile("|".join([f"(?P<comment>{self.comments})", *self.strings]), re.DOTALL)


_SCRIPT = Dialect(
    "script", strings=(_DOUBLE, _SINGLE, _TEMPLATE, _REGEX), interpolated="`$", has_open_types=False
)
_C = Dialect(
    "c", strings=(_DOUBLE, _CHARACTER), separators=("::", "->", "."), has_implicit_this=True
)
_JAVA = Dialect(
    "java",
    strings=(_TRIPLE, _DOUBLE, _CHARACTER),
    separators=("::", "?.", "!!.", "!.", "."),
    has_implicit_this=True,
    has_open_types=False,
)

DIALECTS = {
    "python": Dialect(
        "python",
        comments=_HASH,
        strings=(_TRIPLE, _TRIPLE.replace('"', "'"), _DOUBLE, _SINGLE),
        interpolated=r"(?i)\b(fr?|rf)['\"]$",
        own=("self", "cls"),
        has_open_types=False,
    ),
    **dict.fromkeys(("javascript", "typescript", "vue", "svelte", "astro"), _SCRIPT),
    "go": Dialect("go", strings=(_DOUBLE, _CHARACTER, "`[^`]*`"), own=(), inherited=()),
    "rust": Dialect(
        "rust",
        strings=(r'r(?<!\wr)(?P<fence>#*)".*?"(?P=fence)', _LONG_DOUBLE, _CHARACTER),
        separators=("::", "?.", "."),
        own=("self", "Self"),
        inherited=(),
        has_extensions=True,
        transparent=("unwrap", "expect", "clone", "await", "as_ref", "as_mut"),
    ),
    "java": replace(_JAVA, can_call_variables=False),
    "kotlin": replace(_JAVA, interpolated='"$', has_extensions=True),
    "swift": replace(
        _JAVA, family="swift", own=("self", "Self"), has_open_types=True, has_extensions=True
    ),
    "csharp": replace(
        _JAVA,
        family="csharp",
        strings=(r'@"(?:[^"]|"")*+"', *_JAVA.strings),
        interpolated=r'\$["@]$',
        inherited=("base",),
        has_open_types=True,
        has_extensions=True,
    ),
    "c": _C,
    "cpp": _C,
    "php": Dialect(
        "php",
        comments=rf"{_SLASHES}|#(?!\[)[^\n]*",
        separators=("?->", "::", "->", "\\"),
        own=("this", "self", "static"),
        inherited=("parent",),
        can_call_variables=False,
        has_open_types=False,
    ),
    "ruby": Dialect(
        "ruby",
        comments=_HASH,
        # A here-document is a string up to the line that repeats its label.
        strings=(r"<<[~-]['\"]?(?P<label>[A-Z_]+)\b.*?\n[ \t]*(?P=label)\b", _DOUBLE, _SINGLE),
        interpolated='"$',
        separators=("::", "&.", "."),
        own=("self",),
        has_implicit_this=True,
        has_extensions=True,
        calls_need_parentheses=False,
        name_suffix=r"(?:[?!](?!=))?",
        sigils=("@", "$", ":"),
        transparent=("new",),
    ),
    "bash": Dialect(
        "bash",
        comments=r"(?<![^\s])#[^\n]*",
        strings=(_SINGLE,),
        separators=(),
        calls_need_parentheses=False,
    ),
    "sql": Dialect("sql", comments=r"--[^\n]*|/\*.*?(?:\*/|\Z)", strings=(r"'[^']*'",)),
}
