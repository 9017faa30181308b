"""`scripts/bench tiers`: index a Python package, then look up its names and draw its blueprint."""

import ast
import json
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from benchmarks.product import Product, working_folder
from groundwell.client import Client
from groundwell.engine.store.rpc import Rpc
from groundwell.errors import InvalidRequestError

T = TypeVar("T")
Place = tuple[str, int]

_REPEATS = 5


def run(
    folder: Annotated[Path, typer.Argument(help="A Python package, such as Django's.")],
    names: Annotated[int, typer.Option(min=1, help="The most names to try, by seeded lot.")] = 1000,
    keep: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep the stack's home here.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Measure `match_code_entities`, the blueprint and the look-ups, with no model."""
    unique = _defined_once(folder)
    if not unique:
        raise InvalidRequestError(f"{folder} defines nothing in Python.", "Give a package.")
    tried = random.Random(0).sample(sorted(unique), min(names, len(unique)))
    with working_folder(keep) as workspace:
        product = Product(workspace / "home-no-vectors", "none")
        with product.running() as client:
            project_id = product.command("index", folder)["projectId"]
            stack = product.command("status")
            rpc = Rpc(stack["apiUrl"], stack["anonKey"], stack["serviceKey"])
            figures = {
                "namesDefinedOnce": len(unique),
                **_ranking(rpc, project_id, {name: unique[name] for name in tried}),
                **_blueprint(client, project_id, folder),
                **_look_ups(client, project_id, {name: unique[name] for name in tried[:20]}),
            }
    if as_json:
        print(json.dumps(figures))
        return
    for name, value in figures.items():
        print(f"{name:24} {value}")


def _defined_once(folder: Path) -> dict[str, Place]:
    """By Python's own parser, so that a definition that the index lacks counts as a miss."""
    places = defaultdict(list)
    for file in sorted(folder.rglob("*.py")):
        try:
            tree = ast.parse(file.read_bytes())
        except (SyntaxError, ValueError):
            continue
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
                places[node.name].append((file.relative_to(folder).as_posix(), node.lineno))
    return {name: found[0] for name, found in places.items() if len(found) == 1}


def _ranking(rpc: Rpc, project_id: str, places: dict[str, Place]) -> dict[str, Any]:
    times: list[float] = []
    misses = []
    for name, place in places.items():
        match = partial(rpc.call, "match_code_entities", p_project_id=project_id, p_query=name)
        rows = _timed(match, times)
        if not rows or (rows[0]["file_path"], rows[0]["line_number"]) != place:
            misses.append(name)
    return {
        "namesTried": len(places),
        "rankedFirst": round(1 - len(misses) / len(places), 4),
        "firstMisses": misses[:10],
        "entitiesMs": _median(times),
    }


def _blueprint(client: Client, project_id: str, folder: Path) -> dict[str, Any]:
    times: list[float] = []
    draw = partial(client.architecture, project_id=project_id)
    replies = [_timed(draw, times) for _ in range(_REPEATS)]
    subpackages = sorted(file.parent.name for file in folder.glob("*/__init__.py"))
    return {
        "blueprintTokens": replies[0].tokens,
        "blueprintIsStable": len({reply.text for reply in replies}) == 1,
        "subpackages": len(subpackages),
        "subpackagesNotDescribed": [
            name
            for name in subpackages
            if not any(part.partition("/")[0] == name for part in replies[0].components)
        ],
        "blueprintMs": _median(times),
    }


def _look_ups(client: Client, project_id: str, places: dict[str, Place]) -> dict[str, int]:
    times: dict[str, list[float]] = defaultdict(list)
    for name, (path, _) in places.items():
        calls: dict[str, Callable[..., object]] = {
            "sourceMs": partial(client.source, path, qualified_name=name),
            "fileSummaryMs": partial(client.file_summary, path),
            "referencesMs": partial(client.references, name),
            "whyMs": partial(client.why, name, path),
        }
        for figure, call in calls.items():
            _timed(partial(call, project_id=project_id), times[figure])
    return {figure: _median(taken) for figure, taken in times.items()}


def _timed(call: Callable[[], T], times: list[float]) -> T:
    started = time.perf_counter()
    result = call()
    times.append(time.perf_counter() - started)
    return result


def _median(seconds: list[float]) -> int:
    return round(1000 * statistics.median(seconds))
