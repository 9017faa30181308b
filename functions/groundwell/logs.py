"""Structured logs: one JSON line per event. Events hold ids, counts and times, never content."""

import json
import logging
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

_logger = logging.getLogger("groundwell")


@dataclass
class Trace:
    """One request, and the milliseconds that it spent in each stage."""

    request_id: str
    stages: dict[str, float] = field(default_factory=dict)


_trace: ContextVar[Trace | None] = ContextVar("trace", default=None)


def log_to_stderr() -> None:
    """Cloud Logging and CloudWatch both parse a line of JSON."""
    if not _logger.handlers:
        _logger.addHandler(logging.StreamHandler(sys.stderr))
        _logger.setLevel(logging.INFO)
        _logger.propagate = False


@contextmanager
def traced(trace: Trace) -> Iterator[None]:
    token = _trace.set(trace)
    try:
        yield
    finally:
        _trace.reset(token)


@contextmanager
def stage(name: str) -> Iterator[None]:
    # Read now: a stream whose reader has gone is closed from outside its request's context.
    trace, started = _trace.get(), time.perf_counter()
    try:
        yield
    finally:
        if trace:
            spent = (time.perf_counter() - started) * 1000
            trace.stages[name] = round(trace.stages.get(name, 0) + spent, 1)


def log_event(event: str, level: int = logging.INFO, **fields: object) -> None:
    trace = _trace.get()
    head = {"severity": logging.getLevelName(level), "event": event}
    _logger.log(level, json.dumps({**head, "requestId": trace and trace.request_id, **fields}))


def log_failure(event: str, error: BaseException) -> None:
    """Log where an unexpected error arose. Its message may quote a document, so it stays out."""
    frames = traceback.extract_tb(error.__traceback__)
    stack = [f"{'/'.join(Path(f.filename).parts[-2:])}:{f.lineno} {f.name}" for f in frames]
    log_event(event, logging.ERROR, error=type(error).__name__, stack=stack[-12:])
