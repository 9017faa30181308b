"""Tier 1: a project's blueprint, drawn from its index and fitted to a budget."""

from groundwell.api.code import ArchitectureReply, ArchitectureRequest
from groundwell.engine.blueprint.drawing import draw
from groundwell.engine.caller import Caller
from groundwell.engine.search.freshness import wait_for_writes
from groundwell.engine.store.project_map import read_project_map
from groundwell.errors import InvalidRequestError
from groundwell.logs import stage


def architecture(caller: Caller, request: ArchitectureRequest) -> ArchitectureReply:
    if request.collection != "code":
        raise InvalidRequestError("Only code has a blueprint.", "Give a projectId.")
    wait_for_writes(caller, request, vectors=False)
    with stage("map"):
        project_map = read_project_map(caller.rpc, request.scope)
    with stage("draw"):
        return draw(project_map, request.budget)
