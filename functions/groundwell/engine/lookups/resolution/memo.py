"""Remembers answers that may depend on each other in a circle, as imports and variables can."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Answer = TypeVar("Answer")

# Keeps a long chain of assignments well inside Python's recursion limit.
_DEEPEST = 25


class Memo(Generic[Answer]):
    def __init__(self, unknown: Answer) -> None:
        """`unknown` answers a question that is already being worked on, or that lies too deep."""
        self._unknown = unknown
        self._answers: dict[Hashable, Answer] = {}
        self._open: set[Hashable] = set()

    def get(self, question: Hashable, work_out: Callable[[], Answer]) -> Answer:
        if question not in self._answers:
            if question in self._open or len(self._open) == _DEEPEST:
                return self._unknown
            self._open.add(question)
            try:
                self._answers[question] = work_out()
            finally:
                self._open.remove(question)
        return self._answers[question]
