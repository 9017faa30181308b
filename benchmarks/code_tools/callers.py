"""The precision and recall of resolved callers, counted over the lines that make a call."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from groundwell.client import Client
from groundwell.errors import ConflictError, NotFoundError

if TYPE_CHECKING:
    from benchmarks.code_tools.jedi_callers import Function


def compare(client: Client, project_id: str, functions: "Sequence[Function]") -> dict[str, object]:
    agreed, extra, missed = 0, [], []
    for function in functions:
        ours, theirs = _resolved_callers(client, project_id, function), set(function.callers)
        agreed += len(ours & theirs)
        extra += [f"{function.name} at {path}:{line}" for path, line in sorted(ours - theirs)]
        missed += [f"{function.name} at {path}:{line}" for path, line in sorted(theirs - ours)]
    return {
        "functions": len(functions),
        "agreed": agreed,
        "precision": round(agreed / max(agreed + len(extra), 1), 3),
        "recall": round(agreed / max(agreed + len(missed), 1), 3),
        "onlyGroundwell": extra,
        "onlyJedi": missed,
    }


def _resolved_callers(
    client: Client, project_id: str, function: "Function"
) -> set[tuple[str, int]]:
    try:
        reply = client.calls(
            function.name, project_id=project_id, path=function.path, depth=1, budget=100_000
        )
    except (ConflictError, NotFoundError):
        return set()
    return {(c.path, line) for c in reply.calls if c.relation == "call" for line in c.lines}
