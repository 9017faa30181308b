"""Paths as plain strings with forward slashes. The root folder is the empty string."""

import posixpath
from collections.abc import Iterable, Iterator

# A file with one of these names stands for its folder.
_FOLDER_STEMS = ("__init__", "index", "mod", "lib", "doc")


def plain(path: str) -> str:
    return join("", path.replace("\\", "/").lstrip("/")) or path


def join(folder: str, relative: str) -> str:
    joined = f"{folder}/{relative}" if folder else relative
    # Most paths are plain already, and a large project joins tens of thousands.
    if "/." in joined or "//" in joined or joined.startswith(".") or joined.endswith("/"):
        joined = posixpath.normpath(joined)
    return "" if joined == "." else joined


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def without_suffix(path: str) -> str:
    return posixpath.splitext(path)[0]


def letters(name: str) -> str:
    """For comparing names across conventions: `add_tax` and `AddTax` have the same."""
    return "".join(filter(str.isalpha, name.lower()))


def stands_for_folder(path: str) -> bool:
    return without_suffix(name_of(path)) in _FOLDER_STEMS


def folders_above(path: str) -> Iterator[str]:
    """From its own folder up to the root."""
    while path:
        path = folder_of(path)
        yield path


def tails(path: str) -> Iterator[str]:
    """`a/b/c`, `b/c`, `c`."""
    while path:
        yield path
        path = path.partition("/")[2]


def below(folder: str, path: str) -> str:
    return path.removeprefix(f"{folder}/") if folder else path


def is_below(folder: str, path: str) -> bool:
    return not folder or path.startswith(f"{folder}/")


def branch(folder: str, path: str) -> str:
    """The first step towards `path` that is not also a step towards `folder`."""
    shared = shared_folder([f"{folder}/", path])
    return join(shared, below(shared, path).partition("/")[0])


def nearest(path: str, files: Iterable[str]) -> list[str]:
    """The other files that share the most folders with `path`."""
    shared = {file: len(shared_folder([path, file])) for file in files if file != path}
    most = max(shared.values(), default=0)
    return [file for file, length in shared.items() if length == most]


def shared_folder(paths: list[str]) -> str:
    return folder_of(posixpath.commonprefix(paths))
