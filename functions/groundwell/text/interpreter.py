"""How to start a Python child that handles untrusted files.

It is a fresh interpreter, because forking a threaded server is unsafe and `multiprocessing` needs
shared memory that AWS Lambda lacks.
"""

import os
import sys

_INHERITED = ("PYTHON", "LD_", "DYLD_", "LC_", "LANG", "SYSTEMROOT")


def child_command(module: str) -> list[str]:
    """Calls the module's `serve`, importing nothing from the working folder."""
    return [sys.executable, "-P", "-c", f"from {module} import serve; serve()"]


def child_environment() -> dict[str, str]:
    """Only what an interpreter needs to start, so the worker's keys stay behind."""
    inherited = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
    # A cloud runtime extends the path after start-up.
    return inherited | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
