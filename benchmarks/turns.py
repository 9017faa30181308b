"""Times contenders in turn, so that other work on the machine slows all of them alike."""

import itertools
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

QuestionT = TypeVar("QuestionT")

# Warm up with six calls, since PostgreSQL settles on a routine's plans at the sixth.
_WARM_UP = 6


@dataclass(frozen=True)
class Run:
    """One contender's hits and time for each question."""

    found: list[list[str]] = field(default_factory=list)
    milliseconds: list[float] = field(default_factory=list)

    def percentiles(self) -> dict[str, float]:
        return {f"p{p}Ms": round(float(np.percentile(self.milliseconds, p)), 2) for p in (50, 95)}


def take_turns(
    contenders: Mapping[str, Callable[[QuestionT], list[str]]], asked: Sequence[QuestionT]
) -> dict[str, Run]:
    """Put each question to every contender, and reverse their order for the next question."""
    for search, question in itertools.product(contenders.values(), asked[:_WARM_UP]):
        search(question)
    runs = {name: Run() for name in contenders}
    for turn, question in enumerate(asked):
        for name in list(contenders)[:: 1 if turn % 2 else -1]:
            started = time.perf_counter()
            runs[name].found.append(contenders[name](question))
            runs[name].milliseconds.append(1000 * (time.perf_counter() - started))
    return runs
