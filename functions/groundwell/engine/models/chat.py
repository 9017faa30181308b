"""The interface to a chat model."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from groundwell.api.conversation import Part, ToolDeclaration, Turn

Ending = Literal["stop", "length", "blocked", "malformed"]

INVALID_JSON = "invalidJson"
"""The only argument of a call whose arguments were not a JSON object; it holds their start."""


@dataclass(frozen=True)
class Completion:
    parts: list[Part]
    """To be replayed as they are."""
    ending: Ending
    input_tokens: int
    output_tokens: int


def texts_of(system: str, turns: Sequence[Turn]) -> list[str]:
    """What a provider's error must not quote."""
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
