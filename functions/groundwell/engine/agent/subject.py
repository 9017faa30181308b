"""Chooses what to search for when a message depends on earlier ones, without using a model."""

import re
from collections.abc import Sequence

# Words that point back at something already said.
_REFERRING = re.compile(
    r"\b(it|its|they|them|their|these|those|that|this|there|same|above)\b", re.I
)
# Words that keep a conversation going and name no subject.
_FILLER = re.compile(
    r"a|about|again|also|an|and|another|any|anything|are|be|bit|but|can|clarify|continue|could"
    r"|deeper|detail|details|did|do|does|elaborate|else|example|examples|expand|explain|for"
    r"|further|give|go|going|has|have|how|i|in|is|just|keep|little|me|mean|more|next|no|now|of"
    r"|ok|okay|on|one|ones|other|others|please|rest|s|see|show|so|some|summari[sz]e|sure|tell"
    r"|thanks?|the|then|to|was|we|were|what|when|where|which|who|why|with|works?|would|yes|you",
    re.I,
)
# Only English words are listed, so a short message in any language counts as a follow-up.
_WORDS_OF_A_WHOLE_QUESTION = 5
_EARLIER_PROMPTS = 3
_EARLIER_CHARACTERS = 500


def queries_for(prompts: Sequence[str]) -> list[str]:
    """The searches for the last of the user's messages, the more promising first."""
    *earlier, prompt = prompts
    words = _subject_words(prompt)
    subject = _subject(earlier)
    if not subject or (words >= _WORDS_OF_A_WHOLE_QUESTION and not _REFERRING.search(prompt)):
        return [prompt]
    if not words:
        return [subject]
    # The message may continue the earlier subject or change it, so search both with and without
    # that subject.
    in_context = f"{subject}\n{prompt}"
    return [in_context, prompt] if _REFERRING.search(prompt) else [prompt, in_context]


def _subject(prompts: Sequence[str]) -> str:
    """The latest messages that name a subject, back to one that is a whole question by itself."""
    found: list[str] = []
    for whole in reversed(prompts):
        prompt = whole[:_EARLIER_CHARACTERS]
        if not _subject_words(prompt):
            continue
        found.insert(0, prompt)
        in_english = any(map(_FILLER.fullmatch, prompt.split()))
        if (in_english and not _REFERRING.search(prompt)) or len(found) == _EARLIER_PROMPTS:
            break
    return "\n".join(found)


def _subject_words(prompt: str) -> int:
    words = re.findall(r"\w+", prompt)
    return sum(not (_FILLER.fullmatch(word) or _REFERRING.fullmatch(word)) for word in words)
