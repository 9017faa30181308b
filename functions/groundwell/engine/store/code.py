"""The RPCs that read source files for references and call traces."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import BaseModel

from groundwell.api.base import Freshness
from groundwell.engine.store.lookups import Import, Unsearched
from groundwell.engine.store.project_map import Module
from groundwell.engine.store.rpc import Rpc


class Layout(BaseModel):
    """A project's file list and manifests, which are needed to resolve imports to files."""

    freshness: Freshness
    unsearched: Unsearched
    files: list[tuple[str, str | None]]
    """Each indexed file's path and language."""
    modules: list[Module]
    texts: dict[str, str]
    """The manifests, by path."""


class StoredEntity(NamedTuple):
    name: str
    parent: str
    entity_type: str
    line: int
    end_line: int
    kind: str
    signature: str
    trait: str
    decorators: tuple[str, ...]
    bases: tuple[str, ...]
    fields: tuple[str, ...]


class StoredFile(BaseModel):
    path: str
    language: str
    role: str
    module: str
    """The file's dotted module name, such as `shop.cart`."""
    text: str
    imports: list[Import]
    namespaces: list[str]
    variables: dict[str, int]
    entities: list[StoredEntity]


@dataclass
class Wanted:
    paths: dict[str, None] = field(default_factory=dict)
    """The files to read, as an ordered set with the most needed first."""
    defining: set[str] = field(default_factory=set)
    """Names for which to list the files that define them."""
    holding: set[str] = field(default_factory=set)
    """Names for which to list the lines that hold them."""


class Batch(BaseModel):
    files: list[StoredFile]
    deferred: set[str]
    """The requested paths that did not fit in this batch."""
    defining: dict[str, list[str]]
    holding: dict[str, list[tuple[str, list[int]]]]


def read_layout(rpc: Rpc, project_id: str) -> Layout:
    return Layout.model_validate(rpc.call("groundwell_code_layout", p_project_id=project_id))


def read_code(rpc: Rpc, project_id: str, wanted: Wanted, length: int) -> Batch:
    """Reads files until they come to `length` characters."""
    return Batch.model_validate(
        rpc.call(
            "groundwell_code",
            p_project_id=project_id,
            p_paths=list(wanted.paths),
            p_length=length,
            p_defining=sorted(wanted.defining),
            p_holding=sorted(wanted.holding),
        )
    )
