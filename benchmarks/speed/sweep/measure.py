"""Runs the sweep. Each time is compared with its floor (a barer interface) and across sizes."""

import math
import sys
import time
from collections.abc import Iterator, Mapping
from functools import partial
from timeit import timeit

from benchmarks.speed.lab import Lab, open_lab
from benchmarks.speed.projects import project_named
from benchmarks.speed.results import Options, Result, Target
from benchmarks.speed.sweep import data
from benchmarks.speed.sweep.interfaces import (
    Call,
    Interfaces,
    build_typescript_client,
    open_interfaces,
)
from benchmarks.speed.sweep.reads import QUESTION, Read, public_rpcs, routed, routed_with_models
from benchmarks.speed.sweep.writes import writes
from benchmarks.speed.tickets import TEAM
from groundwell.engine.models.registry import embedder_for
from groundwell.engine.store.rpc import vector_literal
from groundwell.settings import Settings

Times = dict[str, float]
"""Milliseconds, by interface."""

# The floor of `serve` includes the bare model's time too, if the route embeds a query.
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
        f"{name}, {size}: {interface} / {floor}": each[interface]
        / (each[floor] + (each.get("model", 0) if interface == "serve" else 0))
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
    # This comes first, because it may have to copy the other database, which must not be in use.
    yield from _time_with_models(lab, scale)
    database = data.database(lab, scale)
    owner = lab.as_owner(database)
    project = project_named(owner, "sweep")
    with open_interfaces(lab, database) as interfaces:
        for name, read in routed(project).items():
            yield name, _time_read(interfaces, read, scale)
        for name, rpc in public_rpcs(project).items():
            with interfaces.for_rpcs([rpc]) as calls:
                yield name, _fastest(calls)
    for name, calls in writes(lab, owner, project):
        yield name, _fastest(calls, least_turns=_MOST_TURNS)
    owner.execute("vacuum analyze")


def _time_with_models(lab: Lab, scale: int) -> Iterator[tuple[str, Times]]:
    embed = partial(embedder_for(data.MODEL, Settings()).embed_query, QUESTION, "knowledge")
    with open_interfaces(lab, data.with_vectors(lab, scale)) as interfaces:
        for name, read in routed_with_models().items():
            yield name, _time_read(interfaces, read, scale, model=embed)
        nearest = {
            "query_embedding": vector_literal(embed()),
            "match_threshold": 0,
            "match_count": 10,
            "p_contract_id": TEAM,
        }
        with interfaces.for_rpcs([("match_knowledge", nearest)]) as calls:
            yield "match_knowledge", _fastest(calls)


def _time_read(interfaces: Interfaces, read: Read, scale: int, **floors: Call) -> Times:
    with interfaces.for_route(read) as calls:
        times = _fastest(floors | calls)
    # Time commands only at the small size: they are slow, and add the same at any size.
    if read.command and scale == 1:
        times |= _fastest(interfaces.for_command(read, read.command))
    return times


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
