"""The RPC that the blueprint is drawn from."""

from typing import NamedTuple

from pydantic import BaseModel

from groundwell.api.base import Freshness
from groundwell.api.code import State
from groundwell.engine.store.lookups import CalledRoute, Import
from groundwell.engine.store.rpc import Rpc


class File(NamedTuple):
    path: str
    state: State
    role: str | None
    language: str | None
    lines: int
    """Counted for source only."""


class Definition(BaseModel):
    name: str
    kind: str
    line: int
    lines: int
    is_outer: bool = True
    """False for a method or a local function, which is sent only if it may be an entry point."""
    parent: str = ""
    exported: bool = True
    summary: str = ""
    decorators: tuple[str, ...] = ()
    bases: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()


class Module(BaseModel):
    """A source file that was parsed."""

    path: str
    docstring: str = ""
    imports: tuple[Import, ...] = ()
    namespaces: tuple[str, ...] = ()
    routes: tuple[CalledRoute, ...] = ()
    variables: tuple[str, ...] = ()
    definitions: tuple[Definition, ...] = ()
    uses: frozenset[str] = frozenset()
    """The names that it uses and that some source file defines."""


class Notes(BaseModel):
    """A hand-written ARCHITECTURE.md."""

    path: str
    lines: int
    text: str
    unknown_names: frozenset[str]
    """The words and `Class.member` pairs of its code spans that the code does not have."""


class ProjectMap(BaseModel):
    freshness: Freshness
    files: list[File]
    """Every file that the caller can select, in order of path."""
    modules: list[Module]
    texts: dict[str, str]
    """The openings of READMEs and manifests, by path."""
    notes: Notes | None


def read_project_map(rpc: Rpc, project_id: str) -> ProjectMap:
    return ProjectMap.model_validate(rpc.call("groundwell_project_map", p_project_id=project_id))
