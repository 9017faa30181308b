"""Builds a project's blueprint, an overview drawn from its index and fitted to a budget."""

from difflib import get_close_matches

from groundwell.api.code import ArchitectureReply, ArchitectureRequest
from groundwell.engine.blueprint.drawing import draw
from groundwell.engine.blueprint.paths import folders_above, join, plain
from groundwell.engine.caller import Caller
from groundwell.engine.search.freshness import wait_for_writes
from groundwell.engine.store.project_map import ProjectMap, read_project_map
from groundwell.engine.wording import some_of
from groundwell.errors import InvalidRequestError, NotFoundError
from groundwell.logs import stage
from groundwell.text.labels import verbatim


def architecture(caller: Caller, request: ArchitectureRequest) -> ArchitectureReply:
    if request.collection != "code":
        raise InvalidRequestError("Only code has a blueprint.", "Give a projectId.")
    wait_for_writes(caller, request, vectors=False)
    with stage("map"):
        project_map = read_project_map(caller.rpc, request.scope)
    with stage("draw"):
        return draw(project_map, request.budget, _folder(project_map, request.path))


def _folder(project_map: ProjectMap, path: str | None) -> str:
    folder = join("", (path or "").replace("\\", "/").strip("/"))
    files = {plain(file.path) for file in project_map.files}
    folders = {above for file in files for above in folders_above(file)}
    if not folder or folder in folders:
        return folder
    if folder in files:
        raise InvalidRequestError(
            f"{verbatim(folder)} is a file, and a blueprint describes a folder.",
            "Give its folder, or ask for the file's summary.",
        )
    near = sorted(each for each in folders if each.endswith(f"/{folder}"))
    near = near or get_close_matches(folder, sorted(folders))
    raise NotFoundError(
        f"The folder {verbatim(folder)} is not in this project.",
        f"Did you mean {some_of(near, 3)}?" if near else "Give a folder's path from the root.",
    )
