"""The RPC that reads a project's files and definitions for the blueprint."""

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
    """The number of lines. It is counted only for source files."""


class Definition(BaseModel):
    name: str
    kind: str
    line: int
    lines: int
    is_outer: bool = True
    """False for a method or a nested function.

    Those are listed only if they may be entry points.
    """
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
    """A router that is mounted under a path prefix. The chunker's `Mount` explains the fields."""

    router: str
    path: str
    target: str
    is_module: bool
    replaces_base: bool = False


class SchemaChange(BaseModel):
    """One step of a SQL migration. The chunker's `SchemaChange` explains the fields."""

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
    """The names that this file uses and that some source file defines."""


class Notes(BaseModel):
    """A hand-written ARCHITECTURE.md."""

    path: str
    lines: int
    text: str
    unknown_names: frozenset[str]
    """The names in its backticks that the code does not have, as words or `Class.member` pairs."""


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
