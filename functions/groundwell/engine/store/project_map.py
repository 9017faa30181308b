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


class Method(NamedTuple):
    owner: str
    name: str
    lines: int
    exported: bool


class Mount(BaseModel):
    """See the chunker's `Mount`."""

    router: str
    path: str
    target: str
    is_module: bool
    replaces_base: bool = False


class SchemaChange(BaseModel):
    """See the chunker's `SchemaChange`."""

    action: str
    kind: str
    name: str
    column: str = ""
    to: str = ""
    constraint: str = ""
    is_part_of_create: bool = False


class Module(BaseModel):
    """A source file that was parsed."""

    path: str
    docstring: str = ""
    imports: tuple[Import, ...] = ()
    namespaces: tuple[str, ...] = ()
    routes: tuple[CalledRoute, ...] = ()
    mounts: tuple[Mount, ...] = ()
    schema_changes: tuple[SchemaChange, ...] = ()
    variables: tuple[str, ...] = ()
    definitions: tuple[Definition, ...] = ()
    methods: tuple[Method, ...] = ()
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
