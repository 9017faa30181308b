"""Fits texts to a model's window and to a request's limits. Pure functions of sizes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from groundwell.tokens import estimate_tokens


@dataclass(frozen=True)
class RequestLimits:
    window_bytes: int
    """The longest input. No token is shorter than a byte, so a window's size in tokens is safe."""
    inputs: int
    tokens: int


def split_to_window(text: str, window_bytes: int) -> list[str]:
    """Cut a text into pieces of similar length, at white space if possible. None is blank."""
    rest = text.encode("utf-8", "replace")
    pieces = []
    while len(rest) > window_bytes:
        even = math.ceil(len(rest) / math.ceil(len(rest) / window_bytes))
        cut = _boundary_before(rest, min(window_bytes, even + even // 8))
        pieces.append(rest[:cut].decode())
        rest = rest[cut:]
    return [piece for piece in (*pieces, rest.decode()) if piece.strip()]


def _boundary_before(data: bytes, end: int) -> int:
    for separator in (b"\n", b" "):
        if (found := data.rfind(separator, end * 3 // 4, end)) >= 0:
            return found + 1
    while data[end] & 0xC0 == 0x80:  # Inside a character.
        end -= 1
    return end


def plan_requests(groups: Sequence[Sequence[str]], limits: RequestLimits) -> list[range]:
    """Runs of groups whose inputs fit one request. A group that is too large stands alone."""
    runs = []
    start = inputs = tokens = 0
    for index, group in enumerate(groups):
        size = sum(map(_request_tokens, group))
        overflows = inputs + len(group) > limits.inputs or tokens + size > limits.tokens
        if overflows and index > start:
            runs.append(range(start, index))
            start, inputs, tokens = index, 0, 0
        inputs += len(group)
        tokens += size
    return [*runs, range(start, len(groups))] if groups else []


def _request_tokens(text: str) -> int:
    # A provider may check a request's size by its bytes, before it tokenizes anything.
    return max(estimate_tokens(text), len(text.encode()) // 4)
