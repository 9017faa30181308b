"""A function's start, against the two libraries that any such function imports."""

import statistics
import subprocess
import sys
import time

from benchmarks.speed.results import Options, Result, Target
from groundwell.local.functions import INDEXERS, READERS
from groundwell.resources import resource_path

_STARTS = 11
_SDKS = ("openai", "google.genai")
_BASELINE = "functions-framework, supabase"
_IMPORTS = "import functions_framework, supabase"


def cold_start(options: Options) -> Result:
    functions = (*INDEXERS.values(), *READERS)
    # Also time the SDKs, since a function imports one of them when it first calls a model.
    programs = {_BASELINE: _IMPORTS} | {f"with {sdk}": f"{_IMPORTS}, {sdk}" for sdk in _SDKS}
    for name in functions:
        entry_point = str(resource_path("functions", name, "main.py"))
        programs[name] = f"{_IMPORTS}; functions_framework.create_app('handle', {entry_point!r})"
    # Bytecode is written by the first turn, as a cloud's build would write it.
    environment = {"PYTHONPYCACHEPREFIX": str(options.cache / "bytecode")}
    times: dict[str, list[float]] = {name: [] for name in programs}
    for turn in range(1 + _STARTS):
        for name in list(programs)[:: 1 if turn % 2 else -1]:
            started = time.perf_counter()
            # Exit at once, so that the interpreter's shutdown is not timed.
            program = f"{programs[name]}; import os; os._exit(0)"
            subprocess.run([sys.executable, "-P", "-c", program], env=environment, check=True)
            times[name].append(1000 * (time.perf_counter() - started))
    medians = {name: round(statistics.median(ms[1:])) for name, ms in times.items()}
    return Result(
        "From a new interpreter until the function is loaded",
        [
            Target(f"{name} / the two libraries", medians[name] / medians[_BASELINE], "<=", 1.3)
            for name in functions
        ],
        {name: {"p50Ms": ms} for name, ms in medians.items()},
    )
