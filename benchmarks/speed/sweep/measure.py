"""Runs the sweep. Each time is compared with its floor (a barer interface) and across sizes."""

import sys
from collections.abc import Iterator, Mapping
from functools import partial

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
from benchmarks.speed.sweep.reads import (
    FIXED_WORK,
    QUESTION,
    Read,
    public_rpcs,
    routed,
    routed_with_models,
)
from benchmarks.speed.sweep.writes import writes
from benchmarks.speed.tickets import TEAM
from benchmarks.turns import MOST_TURNS, fastest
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
        *_growth(small, large),
    ]
    return Result(f"Every interface, on {data.PACKAGE} at two sizes", targets, figures)


def _time_all(lab: Lab, scale: int) -> Iterator[tuple[str, Times]]:
    # Time the writes and the reads with models first. Each copies the plain database, and a
    # database in use cannot be copied.
    with lab.scratch_database(lambda: data.database(lab, scale)) as owner:
        project = project_named(owner, "sweep")
        for name, calls in writes(lab, owner, project):
            yield name, fastest(calls, least_turns=MOST_TURNS)
    yield from _time_with_models(lab, scale)
    database = data.database(lab, scale)
    with open_interfaces(lab, database) as interfaces:
        for name, read in routed(project).items():
            yield name, _time_read(interfaces, read, scale)
        for name, rpc in public_rpcs(project).items():
            with interfaces.for_rpcs([rpc]) as calls:
                yield name, fastest(calls)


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
            yield "match_knowledge", fastest(calls)


def _time_read(interfaces: Interfaces, read: Read, scale: int, **floors: Call) -> Times:
    with interfaces.for_route(read) as calls:
        times = fastest(floors | calls)
    # Time commands only at the small size: they are slow, and add the same at any size.
    if read.command and scale == 1:
        times |= fastest(interfaces.for_command(read, read.command))
    return times


def _growth(small: Mapping[str, Times], large: Mapping[str, Times]) -> Iterator[Target]:
    """The most that each time grows with size, in the database alone or with its Python."""
    for name, times in large.items():
        growth = max(
            times[interface] / small[name][interface]
            for interface in times.keys() & {"sql", "serve", "indexed"}
        )
        is_fixed = name in FIXED_WORK or "indexed" in times
        most = _FIXED_GROWTH if is_fixed else data.SIZES["large"]
        yield Target(f"{name}, large / small", growth, "<=", most)
