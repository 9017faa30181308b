"""What the stack tells whoever waits for it to start."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    message: str
    """What is going on. Events with the same message belong to one bar."""
    completed: int = 0
    total: int | None = None
    """None when the step cannot be measured."""
    warning: bool = False
    """The message should stay on the screen: the stack starts, but not yet as it was asked to."""


Report = Callable[[Progress], None]


def ignore(progress: Progress) -> None:
    """The report of a caller that shows nothing."""
