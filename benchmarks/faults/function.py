"""`python -m benchmarks.faults.function NAME...` serves those functions until its input closes."""

import os
import signal
import sys
from functools import partial

from groundwell.errors import NotFoundError
from groundwell.local import functions
from groundwell.local.processes import answer_parent
from groundwell.local.web import WebServer
from groundwell.resources import resource_path


def main(names: list[str]) -> None:
    entry_points = {name: resource_path("functions", name, "main.py") for name in names}
    apps = {
        name: functions.LazyFunction(partial(functions.load_function, path))
        for name, path in entry_points.items()
    }
    for app in apps.values():
        app.warm()
    elsewhere = functions.refusal(NotFoundError("This port serves only functions."))
    answer_parent(WebServer(functions.mount(apps, elsewhere)).url)
    os.read(sys.stdin.fileno(), 1)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(sys.argv[1:])
