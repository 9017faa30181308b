"""Runs a function in a child process, so that a parser that crashes or hangs harms nothing else.

The child is a fresh interpreter, because forking a threaded server is unsafe and `multiprocessing`
needs shared memory that AWS Lambda lacks. It ends when its parent does.
"""

import atexit
import json
import os
import pickle
import resource
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from io import BufferedReader
from typing import Any, cast

from groundwell.errors import ConfigurationError

Reply = tuple[Any, str]
"""A value, which travels as JSON, and a text, which travels as it is because it may be huge."""

# Only what an interpreter needs to start, so the worker's keys stay behind.
_INHERITED = ("PYTHON", "LD_", "DYLD_", "LC_", "LANG")
_idle: deque["subprocess.Popen[bytes]"] = deque()
os.register_at_fork(after_in_child=_idle.clear)


class ChildEndedError(RuntimeError):
    def __init__(self, status: int, exception: str = "") -> None:
        super().__init__(f"The parser's process ended with status {status}. {exception}".strip())
        self.signal = -status


def run_in_child(function: Callable[..., Reply], *arguments: object, reuse: bool = False) -> Reply:
    """With `reuse`, the child stays for later calls, so the function must undo any limit it sets.

    Raises ChildEndedError if the function raised, crashed, or was ended by a timer that it set.
    """
    child = _take_idle() if reuse else _start()
    assert child.stdin is not None
    assert child.stdout is not None
    head: dict[str, Any] = {}
    with suppress(BrokenPipeError):
        pickle.dump((function, arguments), child.stdin)
        child.stdin.flush()
    with suppress(json.JSONDecodeError):
        # The reply is not a pickle, because the child has handled an untrusted file.
        head = json.loads(child.stdout.readline())
    text = child.stdout.read(head.get("size", 0))
    if len(text) != head.get("size"):
        status, exception = _close(child), head.get("exception", "")
        if exception.startswith(("ImportError", "ModuleNotFoundError")):
            raise ConfigurationError(
                f"A parser could not start: {exception}.", "Install Groundwell again."
            )
        raise ChildEndedError(status, exception)
    if reuse:
        _idle.append(child)
    else:
        _close(child)
    return head["value"], text.decode()


def serve() -> None:
    """The child's loop."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    requests = cast("BufferedReader", sys.stdin.buffer)
    # Whatever a library prints must not be taken for a reply.
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    try:
        while requests.peek():
            function, arguments = pickle.load(requests)
            value, text = function(*arguments)
            data = text.encode()
            head = json.dumps({"value": value, "size": len(data)}, default=_fields)
            replies.writelines([head.encode(), b"\n", data])
            replies.flush()
    except Exception as error:
        replies.write(json.dumps({"exception": f"{type(error).__name__}: {error}"}).encode())


def _fields(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in fields(record)}


def _start() -> "subprocess.Popen[bytes]":
    inherited = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
    return subprocess.Popen(
        # -P: import nothing from the working folder.
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # A library's warnings can quote the document, which must stay out of the logs.
        stderr=subprocess.DEVNULL,
        # A cloud runtime extends the path after start-up.
        env=inherited | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )


def _take_idle() -> "subprocess.Popen[bytes]":
    with suppress(IndexError):
        while (child := _idle.pop()).poll() is not None:
            _close(child)
        return child
    return _start()


def _close(child: "subprocess.Popen[bytes]") -> int:
    child.communicate()
    return child.returncode


@atexit.register
def _close_idle() -> None:
    while _idle:
        _close(_idle.pop())
