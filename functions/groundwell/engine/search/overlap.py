"""The text that a passage repeats from just before it, so that its start makes sense."""

import re

from groundwell.text.chunking.lines import LINE_END
from groundwell.text.chunking.windows import SENTENCE_END
from groundwell.tokens import estimate_tokens

_WORD_START = re.compile(r"\s+|(?=[^\x00-\u0dff])")


def closing_sentences(text: str, budget: int, *, in_table: bool = False) -> str:
    """The last two sentences, or the last one, or else the last lines or words that fit."""
    end = len(text.rstrip())
    patterns = (LINE_END, SENTENCE_END) if in_table else (SENTENCE_END, LINE_END)
    for pattern in (*patterns, _WORD_START):
        starts = [0, *(match.end() for match in pattern.finditer(text) if match.end() < end)]
        # Try the last 20 words, which are about a sentence, or the last two sentences or lines.
        for start in starts[-20 if pattern is _WORD_START else -2 :]:
            if estimate_tokens(text[start:]) <= budget:
                return text[start:]
    return ""
