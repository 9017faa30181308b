"""Formatting that changes what text means, written out the same way for every format."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

TICKED, UNTICKED = "☒", "☐"

_ORDINAL = re.compile(r"(?:st|nd|rd|th|[eè]re?|[eè]me|e|º|ª)\s*$")
_MARK = re.compile(r"[-−–+]?\w")
_SENTENCE = re.compile(r"\S(?:.*?(?:[.!?](?=\s)|\S(?=[^\S\n]*$)))?", re.MULTILINE)
# An address starts with a scheme, or as a path does.
_SCHEME = r"(?:(?:https?|ftp|file)://|mailto:|tel:|\.{0,2}/)"
# Matches the path of a document, as opposed to another page of the same site or book.
_DOCUMENT_PATH = re.compile(r"(?i)[^:?#]+\.(?:pdf|(?:doc|xls|ppt)x?|od[tsp]|rtf|csv|txt|md|zip)\b")
_ADDRESS = re.compile(rf"(?i){_SCHEME}(?:www\.)?(.+?)/?$")
_SHOWN_ADDRESS = re.compile(rf"(?i) \({_SCHEME}\S+\)")
_LONGEST_ADDRESS = 200


class _Raised(str):
    __slots__ = ()


class _Struck(str):
    __slots__ = ()


class _Address(str):
    __slots__ = ()


class Standalone(str):
    """A run, such as an equation, that `join_runs` keeps from merging with a word beside it."""

    __slots__ = ()


def styled(text: str, *, raised: object = False, struck: object = False) -> str:
    """A run of text that `join_runs` will mark."""
    if struck:
        return _Struck(join_runs([_Raised(text)]) if raised else text)
    return _Raised(text) if raised else text


def link(address: object) -> str:
    """A run to put after a link's text, which `join_runs` writes as ` (address)`.

    A relative address is kept only if it leads to a document, whose name may be searched for. A
    long address loses its query, and then its path, because those hold tracking codes and would
    crowd out the text.
    """
    text = str(address or "").strip().replace(" ", "%20")
    if ":" not in text.partition("/")[0]:
        if not _DOCUMENT_PATH.match(text):
            return ""
        text = text if text.startswith(("/", "./", "../")) else f"./{text}"
    if len(text) > _LONGEST_ADDRESS:
        text = text.partition("?")[0]
    if len(text) > _LONGEST_ADDRESS:
        text = "/".join(text.split("/")[:3])
    return _Address(text) if _ADDRESS.fullmatch(text) else ""


def shows_address(text: str, address: str) -> bool:
    """Whether the text has the address, with or without its scheme and `www.`."""
    return _ADDRESS.sub(r"\1", address) in text


def without_links(text: str) -> str:
    return _SHOWN_ADDRESS.sub("", text)


def join_runs(runs: Iterable[str]) -> str:
    """Join runs of text, marking their styles: 500 with footnote 1 becomes `500^1`, not 5001, and a
    struck-out 900 becomes `~~900~~`.
    """
    runs = list(runs)
    if {str}.issuperset(map(type, runs)):
        return "".join(runs)
    parts: list[str] = []
    needs_space = False
    for style, group in groupby(_with_addresses(list(filter(None, runs))), type):
        text = (" " if style is Standalone else "").join(group)
        before = parts[-1][-1] if parts else ""
        follows_word = style is Standalone and before.isalnum()
        if follows_word or (needs_space and text[0].isalnum()):
            parts.append(" ")
        is_ordinal = before.isdigit() and _ORDINAL.match(text)
        is_mark = style is _Raised and bool(_MARK.match(text)) and not is_ordinal
        needs_space = (is_mark or style is Standalone) and text[-1].isalnum()
        if is_mark:
            text = f"^{text}"
        elif style is _Struck:
            # Each sentence is marked, because a chunk can begin at any of them.
            text = _SENTENCE.sub(r"~~\g<0>~~", text.replace("~~", "")) or " "
        parts.append(text)
    return "".join(parts)


def _with_addresses(runs: list[str]) -> Iterator[str]:
    """Write each link's address once, after its last run, unless its text is the address."""
    for index, run in enumerate(runs):
        if type(run) is not _Address:
            yield run
        elif run not in runs[index + 1 : index + 3]:
            before = runs[max(index - len(run), 0) : index]
            text = "".join(each for each in before if type(each) is not _Address)
            if text.strip() and not shows_address(text, run):
                yield f"({run}) " if text[-1].isspace() else f" ({run})"


def tick(is_ticked: object) -> str:
    return f"{TICKED if is_ticked else UNTICKED} "
