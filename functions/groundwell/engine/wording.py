"""Short phrases for the blueprint and the look-ups, and fitting them to a budget."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence

from pydantic import JsonValue
from pydantic_core import to_json

from groundwell.text.labels import one_line, verbatim
from groundwell.tokens import estimate_tokens, longest_prefix

_LONGEST_COLUMN = 500
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\betc)(?<!\bvs)[.!?](?=\s)|[。！？]")
_DOC_TAG = re.compile(r"^\s*(@\w+|:param|:return|[-=~^*]{3,}\s*$)", re.MULTILINE)
_LINK = re.compile(
    r"\[([^\[\]]*)\](?:\([^()]*\)|\[[^\[\]]*\])|\{@link(?:code)?\s+([^{}\s|]+)[^{}]*\}"
)
_IMAGE_OR_TAG = re.compile(r"!\[[^\[\]]*\](?:\([^()]*\)|\[[^\[\]]*\])?|</?[a-zA-Z][^<>]*>")
_NOT_PROSE = re.compile(
    r"\A---\n.*?\n---\n|^```.*?(?:^```|\Z)|<!--.*?(?:-->|\Z)|<h\d.*?(?:</h\d>|\Z)"
    r"|^#[^\n]*|^[^\n]*\n[-=~]{3,} *$",
    re.DOTALL | re.MULTILINE,
)
_NOT_A_PARAGRAPH = re.compile(
    r"\s*(\.\. |[|:]|[-*+=] |\[[^\]]*\]:|>?\s*\[!|> \*\*(?:Note|Warning|Important))| {4}|\t"
)


def some_of(names: Sequence[str], most: int, total: int | None = None) -> str:
    """List the first `most` names and count the rest, as in `a, b, +3 more`."""
    rest = (len(names) if total is None else total) - len(names[:most])
    return ", ".join([*map(verbatim, names[:most]), *([f"+{rest:,} more"] if rest else [])])


def value_as_text(value: JsonValue, limit: int = _LONGEST_COLUMN) -> str:
    """JSON on one line. A long value is cut short, and ends in an ellipsis."""
    return verbatim(to_json(value).decode(), limit)


def row_part(row: Mapping[str, JsonValue] | None) -> list[tuple[str, str]]:
    """A passage's selected columns as a label and a text, to follow it. Empty if it has none."""
    text = lines(f"{verbatim(name)}: {value_as_text(value)}" for name, value in (row or {}).items())
    return [("Its row now:", text)] if text else []


def first_sentence(docstring: str, limit: int) -> str:
    paragraph = _DOC_TAG.split(docstring.strip().partition("\n\n")[0], maxsplit=1)[0]
    text = _without_links(" ".join(paragraph.split())) + " "
    end = _SENTENCE_END.search(text)
    sentence = (text[: end.end()] if end else text).strip()
    if len(sentence) <= limit:
        return sentence
    return (sentence[:limit].rpartition(" ")[0] or sentence[: limit - 1]).rstrip(",;:") + "…"


def first_prose(markup: str, limit: int) -> str:
    """The opening paragraph of a README or the like, past its title, badges and front matter."""
    text = _NOT_PROSE.sub("\n\n", re.sub(r"\r\n?", "\n", markup.lstrip("\ufeff")))
    for paragraph in re.split(r"\n\s*\n", text):
        if _NOT_A_PARAGRAPH.match(paragraph.strip("\n")):
            continue
        bare = _IMAGE_OR_TAG.sub("", paragraph)
        # Skip navigation: paragraphs with under ten letters outside links.
        if sum(map(str.isalpha, _LINK.sub("", bare))) >= 10:
            return one_line(_without_links(bare).replace("**", "").lstrip("> \n"), limit)
    return ""


def lines(parts: Iterable[str]) -> str:
    return "\n".join(filter(None, parts))


def most_that_fit(most: int, render: Callable[[int], str], budget: int) -> int:
    """How many of `most` items fit, or 0. `render` gives the whole text with that many."""
    if estimate_tokens(render(most)) <= budget:
        return most
    # With items left out, the text grows with each item kept, so a binary search works.
    fitting = bisect_right(range(most), budget, key=lambda count: estimate_tokens(render(count)))
    return max(0, fitting - 1)


def within(text: str, budget: int) -> str:
    """Cut a text that is still over the budget, as when its heading alone is too long."""
    if estimate_tokens(text) <= budget:
        return text
    mark = "… [cut: raise the budget]"
    return longest_prefix(text, budget - estimate_tokens(mark)) + mark


def _without_links(text: str) -> str:
    return _LINK.sub(lambda link: link[1] or link[2] or "", text)
