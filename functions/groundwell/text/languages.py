"""The language table, which the chunker, the mirror and the blueprint all read.

A language needs only a row here to be detected and searched. To have its definitions and imports
read as well, it needs a tree-sitter grammar: see "Adding a language" in the development guide.
"""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

Content = Literal["code", "data", "config", "docs", "generated"]
ImportStyle = Literal["python", "script", "go", "rust", "namespace", "swift", "ruby", "path"]


@dataclass(frozen=True, slots=True)
class Language:
    """Lists of file names are in lower case, with spaces between them."""

    name: str
    suffixes: str = ""
    content: Content = "code"
    """What its files hold. `data` stands for templates and style sheets too."""
    file_names: str = ""
    interpreters: str = ""
    """The programs that a `#!` line may name."""
    lock_files: str = ""
    installed_folders: str = ""
    """Where its tools put packages and bytecode."""
    imports: ImportStyle = "path"
    """Which rules take an import to a file."""
    has_global_names: bool = False
    """Whether a file can use a name of any other file without importing it. Such a use counts
    towards a name's rank, but is too uncertain to be called a dependency."""
    is_type_first: bool = False
    """Whether a field is written `int count`, rather than `count: int`."""
    gets_minified: bool = False


LANGUAGES = (
    Language("astro", "astro", imports="script"),
    Language("bash", "sh bash zsh", interpreters="bash sh zsh"),
    Language("c", "c h", has_global_names=True, is_type_first=True),
    Language("clojure", "clj cljs cljc"),
    Language("cmake", content="config", file_names="cmakelists.txt"),
    Language("cpp", "cc cpp cxx c++ hh hpp hxx ino cu", has_global_names=True, is_type_first=True),
    Language(
        "csharp",
        "cs",
        lock_files="packages.lock.json",
        imports="namespace",
        is_type_first=True,
    ),
    Language("css", "css scss sass less", "data", gets_minified=True),
    Language("csv", "csv tsv", "data"),
    Language("dart", "dart"),
    Language("dockerfile", content="config", file_names="dockerfile"),
    Language("elixir", "ex exs"),
    Language("erlang", "erl hrl"),
    Language("fsharp", "fs fsx"),
    Language("gettext", "po pot", "generated"),
    Language("go", "go", lock_files="go.sum go.work.sum", imports="go"),
    Language("graphql", "graphql gql"),
    Language("groovy", "groovy"),
    Language("haskell", "hs"),
    Language("hcl", "tf tfvars hcl tofu", lock_files=".terraform.lock.hcl"),
    Language("html", "html htm", "data"),
    Language("ini", "ini cfg conf properties", "config"),
    Language("java", "java", imports="namespace", is_type_first=True),
    Language(
        "javascript",
        "js jsx mjs cjs",
        interpreters="node",
        lock_files="package-lock.json npm-shrinkwrap.json pnpm-lock.yaml",
        installed_folders="node_modules",
        imports="script",
        gets_minified=True,
    ),
    Language("json", "json jsonc json5 jsonl", "config"),
    Language("julia", "jl"),
    Language("kotlin", "kt kts", imports="namespace"),
    Language("lua", "lua"),
    Language("make", content="config", file_names="makefile"),
    Language("markdown", "md mdx markdown", "docs"),
    Language("notebook", "ipynb"),
    Language("objective-c", "m mm"),
    Language("ocaml", "ml mli"),
    Language("perl", "pl pm"),
    Language(
        "php",
        "php",
        interpreters="php",
        imports="namespace",
        has_global_names=True,
        is_type_first=True,
    ),
    Language("powershell", "ps1 psm1"),
    Language("prisma", "prisma"),
    Language("protobuf", "proto"),
    Language(
        "python",
        "py pyi pyw",
        interpreters="python",
        lock_files="pylock.toml",
        installed_folders="__pycache__ .venv",
        imports="python",
    ),
    Language("r", "r"),
    Language("razor", "cshtml razor"),
    Language("restructuredtext", "rst", "docs"),
    Language(
        "ruby",
        "rb rake gemspec",
        file_names="gemfile rakefile",
        interpreters="ruby",
        imports="ruby",
        has_global_names=True,
    ),
    Language("rust", "rs", imports="rust"),
    Language("scala", "scala"),
    Language("solidity", "sol"),
    Language("sql", "sql psql pgsql", has_global_names=True),
    Language("svelte", "svelte", imports="script"),
    Language("swift", "swift", lock_files="package.resolved", imports="swift"),
    Language("text", "txt adoc", "docs", "changelog copying licence license notice readme"),
    Language("toml", "toml", "config"),
    Language("typescript", "ts tsx mts cts", imports="script"),
    Language("vb.net", "vb"),
    Language("vue", "vue", imports="script"),
    Language("xml", "xml csproj plist", "config"),
    Language("yaml", "yaml yml", "config"),
    Language("zig", "zig"),
)

LOCK_FILES = frozenset(name for each in LANGUAGES for name in each.lock_files.split())
INSTALLED_FOLDERS = frozenset(name for each in LANGUAGES for name in each.installed_folders.split())

_BY_NAME = {each.name: each for each in LANGUAGES}
_BY_SUFFIX = {f".{suffix}": each.name for each in LANGUAGES for suffix in each.suffixes.split()}
_BY_FILE_NAME = {name: each.name for each in LANGUAGES for name in each.file_names.split()}
_BY_INTERPRETER = {name: each.name for each in LANGUAGES for name in each.interpreters.split()}
_SHEBANG = re.compile(rf"\ufeff?#![^\r\n]{{0,80}}?\b({'|'.join(_BY_INTERPRETER)})[\d.]*\s")


def language_of(path: str, text: str = "") -> str | None:
    file = PurePosixPath(path.lower())
    language = _BY_FILE_NAME.get(file.name) or _BY_SUFFIX.get(file.suffix)
    if language is None and (shebang := _SHEBANG.match(text)):
        return _BY_INTERPRETER[shebang[1]]
    return language


def language_named(name: str | None) -> Language:
    """A file of no language counts as data. A notebook may name a language that has no row."""
    if name is None:
        return Language("", content="data")
    return _BY_NAME.get(name) or Language(name)
