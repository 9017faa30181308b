"""Times contenders in turn, so that other work on the machine slows all of them alike."""

import itertools
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from timeit import timeit
from typing import TypeVar

import numpy as np

QuestionT = TypeVar("QuestionT")

# Warm up with six calls, since PostgreSQL settles on a routine's plans at the sixth.
_WARM_UP = 6
MOST_TURNS = 15
_SECONDS_FOR_TURNS = 15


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


def fastest(calls: Mapping[str, Callable[[], object]], least_turns: int = 2) -> dict[str, float]:
    """Each call's best time in milliseconds, which other work on the machine disturbs least."""
    best, deadline = dict.fromkeys(calls, math.inf), time.monotonic() + _SECONDS_FOR_TURNS
    for turn in range(MOST_TURNS):
        if turn >= least_turns and time.monotonic() > deadline:
            break
        for name, call in calls.items():
            best[name] = min(best[name], round(1000 * timeit(call, number=1), 2))
    return best
