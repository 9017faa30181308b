"""Runs the sweep. Each time is compared with its floor (a barer interface) and across sizes."""

import math
import sys
import time
from collections.abc import Iterator, Mapping
from timeit import timeit

from benchmarks.speed.lab import Lab, open_lab
from benchmarks.speed.projects import project_named
from benchmarks.speed.results import Options, Result, Target
from benchmarks.speed.sweep import data
from benchmarks.speed.sweep.interfaces import Call, build_typescript_client, open_interfaces
from benchmarks.speed.sweep.reads import public_rpcs, routed
from benchmarks.speed.sweep.writes import writes

Times = dict[str, float]
"""Milliseconds, by interface."""

_FLOORS = {
    "rpc": "sql",
    "serve": "sql",
    "python": "serve",
    "typescript": "serve",
    "mcp": "serve",
    "command": "script",
    "indexed": "gin",
}
_LEAST_TURNS = 2
_MOST_TURNS = 15
_SECONDS_A_READ = 15
_WORST = 5
# The most that a time may grow by, if the work stays the same.
_FIXED_GROWTH = 3


def sweep(options: Options) -> Result:
    build_typescript_client()
    times: dict[str, dict[str, Times]] = {size: {} for size in data.SIZES}
    with open_lab(options.cache) as lab:
        for size, scale in data.SIZES.items():
            for name, each in _time_all(lab, scale):
                print(f"Timed {name}, {size}: {each}", file=sys.stderr)
                times[size][name] = each
    small, large = times.values()
    figures = {
        f"{name}, {size}": {f"{interface}Ms": ms for interface, ms in times[size][name].items()}
        for name in small
        for size in times
    }
    ratios = {
        f"{name}, {size}: {interface} / {floor}": each[interface] / each[floor]
        for size in times
        for name, each in times[size].items()
        for interface, floor in _FLOORS.items()
        if interface in each
    }
    for label, value in ratios.items():
        row, _, pair = label.partition(": ")
        figures[row][pair.replace(" ", "")] = round(value, 2)
    for label in sorted(ratios, key=ratios.__getitem__, reverse=True)[:_WORST]:
        figures[f"worst: {label}"] = {"times": round(ratios[label], 1)}
    search = large["search rows"]
    targets = [
        Target("time that /search adds to its RPC", search["serve"] / search["rpc"] - 1, "<=", 0.4),
        Target("search command / script", ratios["search rows, small: command / script"], "<=", 3),
        *_growth(small, large),
    ]
    return Result(f"Every interface, on {data.PACKAGE} at two sizes", targets, figures)


def _time_all(lab: Lab, scale: int) -> Iterator[tuple[str, Times]]:
    database = data.database(lab, scale)
    owner = lab.as_owner(database)
    project = project_named(owner, "sweep")
    with open_interfaces(lab, database) as interfaces:
        for name, read in routed(project).items():
            with interfaces.for_route(read) as calls:
                times = _fastest(calls)
            # Time commands only at the small size: they are slow, and add the same at any size.
            if read.command and scale == 1:
                times |= _fastest(interfaces.for_command(read, read.command))
            yield name, times
        for name, rpc in public_rpcs(project).items():
            with interfaces.for_rpcs([rpc]) as calls:
                yield name, _fastest(calls)
    for name, calls in writes(lab, owner, project):
        yield name, _fastest(calls, least_turns=_MOST_TURNS)
    owner.execute("vacuum analyze")


def _fastest(calls: Mapping[str, Call], least_turns: int = _LEAST_TURNS) -> Times:
    """The best time of each, which other work on the machine disturbs least."""
    best, deadline = dict.fromkeys(calls, math.inf), time.monotonic() + _SECONDS_A_READ
    for turn in range(_MOST_TURNS):
        if turn >= least_turns and time.monotonic() > deadline:
            break
        for name, call in calls.items():
            best[name] = min(best[name], round(1000 * timeit(call, number=1), 2))
    return best


def _growth(small: Mapping[str, Times], large: Mapping[str, Times]) -> Iterator[Target]:
    """Each time's growth with size, at the outermost of `serve`, the RPC and the indexer."""
    fixed = {name for name, read in routed("").items() if not read.reads_scope}
    for name, times in large.items():
        interface = next(each for each in ("serve", "rpc", "indexed") if each in times)
        most = _FIXED_GROWTH if name in fixed or interface == "indexed" else data.SIZES["large"]
        yield Target(
            f"{name}, large / small", times[interface] / small[name][interface], "<=", most
        )
