"""The interface to a chat model."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from groundwell.api.conversation import Part, ToolDeclaration, Turn

Ending = Literal["stop", "length", "blocked", "malformed"]

INVALID_JSON = "invalidJson"
"""If a call's arguments are not a JSON object, their start is passed on under this one key."""


@dataclass(frozen=True)
class Completion:
    parts: list[Part]
    """The model's reply, to be sent back unchanged in later requests."""
    ending: Ending
    input_tokens: int
    output_tokens: int


def texts_of(system: str, turns: Sequence[Turn]) -> list[str]:
    """Every text of a chat request, so that quotations can be cut from a provider's error."""
    results = (response.text for turn in turns for response in turn.responses)
    return [system, *(turn.text for turn in turns), *results]


class ChatModel(Protocol):
    @property
    def name(self) -> str: ...

    def stream(
        self, system: str, turns: Sequence[Turn], tools: Sequence[ToolDeclaration]
    ) -> Generator[str | Completion, None, None]:
        """Yield the text as it comes ("" for other progress) and then the completion.

        The turn after one with calls answers them all, in order. Closing the generator ends the
        request. Raises `ProviderError`, and does not retry.
        """
