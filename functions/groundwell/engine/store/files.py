"""The RPCs behind grep and the list of files."""

from typing import NamedTuple

from pydantic import BaseModel

from groundwell.api.base import Freshness
from groundwell.api.code import State
from groundwell.api.files import FilesRequest, GrepRequest
from groundwell.engine.store.lookups import Unsearched
from groundwell.engine.store.rpc import Rpc


class Line(NamedTuple):
    path: str
    number: int
    text: str
    is_match: bool


class Matches(BaseModel):
    freshness: Freshness
    unsearched: Unsearched
    searched_count: int
    file_count: int
    match_count: int
    lines: list[Line]
    """One page of the matching lines, with their context."""


class Files(BaseModel):
    freshness: Freshness
    files: list[tuple[str, State]]


def find_matches(
    rpc: Rpc, request: GrepRequest, expression: str, required: str, line_breaks: int, limit: int
) -> Matches:
    return Matches.model_validate(
        rpc.call(
            "groundwell_grep",
            p_collection=request.collection,
            p_scope=request.scope,
            p_expression=expression,
            p_required=required,
            p_line_breaks=line_breaks,
            p_path=request.path,
            p_context=request.context,
            p_offset=request.offset,
            p_limit=limit,
        )
    )


def find_files(rpc: Rpc, request: FilesRequest) -> Files:
    scope = {"p_collection": request.collection, "p_scope": request.scope}
    return Files.model_validate(rpc.call("groundwell_files", **scope, p_path=request.path))
