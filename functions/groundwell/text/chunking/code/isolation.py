"""Parsing in a child process.

Grammars are native code, and some crash or loop for ever on odd input: Python's on 400 levels of
indentation, Ruby's on a long heredoc name, Kotlin's on a file that ends inside an annotation. In
the worker, that would take every other file down too. Children are reused, one for each thread
that is parsing, and end when their parent does.
"""

import atexit
import contextlib
import json
import os
import resource
import signal
import subprocess
import sys
from collections import deque
from dataclasses import fields
from typing import Any

from groundwell.text.chunking.code.outline import Definition, Outline
from groundwell.text.interpreter import child_command, child_environment

# Ordinary code parses at several megabytes a second; error recovery can take quadratic time.
_GRACE_SECONDS = 1
_SECONDS_PER_CHARACTER = 3e-6
_STALLED = "Parsing took too long, so the file is indexed as plain text."
_CRASHED = "The parser crashed on this file, so it is indexed as plain text."
_NOTES: dict[int, str] = {
    signal.SIGPROF: _STALLED,
    **dict.fromkeys((signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGILL), _CRASHED),
}


class _Child:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            child_command(__name__),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=child_environment(),
        )

    def ask(self, language: str, source: str) -> Outline | None:
        """None means that the child has ended."""
        requests, replies = self.process.stdin, self.process.stdout
        assert requests is not None
        assert replies is not None
        try:
            requests.write(_line([language, source]))
            requests.flush()
            outline = json.loads(replies.readline())
        except (BrokenPipeError, json.JSONDecodeError):
            return None
        outline["definitions"] = [
            Definition(**found | {"scope": tuple(found["scope"])})
            for found in outline["definitions"]
        ]
        return Outline(**outline)

    def close(self) -> int:
        self.process.communicate()
        return self.process.wait()


_idle: deque[_Child] = deque()
os.register_at_fork(after_in_child=_idle.clear)


def outline_in_child(language: str, source: str) -> Outline:
    child = _take_child()
    outline = child.ask(language, source)
    if outline is not None:
        _idle.append(child)
        return outline
    status = child.close()
    if -status not in _NOTES:
        # Not the file's fault, so it must be tried again rather than stored without entities.
        raise RuntimeError(f"The parser's process ended with status {status}.")
    return Outline(note=_NOTES[-status])


def serve() -> None:
    """The child's loop."""
    from groundwell.text.chunking.code.definitions import read_outline
    from groundwell.text.chunking.code.languages import GRAMMARS
    from groundwell.text.chunking.code.syntax import parse

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(BrokenPipeError):
        for request in sys.stdin.buffer:
            language, source = json.loads(request)
            grammar = GRAMMARS[language]
            # This timer counts CPU time, so a busy machine does not change the result. Its signal
            # ends the process even inside native code.
            allowed = _GRACE_SECONDS + _SECONDS_PER_CHARACTER * len(source)
            signal.setitimer(signal.ITIMER_PROF, allowed)
            root = parse(grammar.loader, source, grammar.repairs)
            signal.setitimer(signal.ITIMER_PROF, 0)
            sys.stdout.buffer.write(_line(read_outline(grammar, root)))
            sys.stdout.buffer.flush()


def _line(message: object) -> bytes:
    """JSON rather than a pickle, since the child handles untrusted files."""

    def as_object(record: Any) -> dict[str, Any]:
        return {field.name: getattr(record, field.name) for field in fields(record)}

    return json.dumps(message, default=as_object).encode() + b"\n"


def _take_child() -> _Child:
    with contextlib.suppress(IndexError):
        while (child := _idle.pop()).process.poll() is not None:
            child.close()
        return child
    return _Child()


@atexit.register
def _close_children() -> None:
    while _idle:
        _idle.pop().close()
