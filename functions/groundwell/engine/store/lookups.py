"""The RPCs behind source, file summaries, references and why. Each reads one snapshot."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from groundwell.api.base import Freshness, ScopedRequest
from groundwell.api.code import (
    DocumentRank,
    DocumentRequest,
    OutlineItem,
    Reference,
    SourceRequest,
    State,
    WhyRequest,
)
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.store.search import Search


class Document(BaseModel):
    path: str
    source: str
    source_id: str
    state: State
    reason: str | None
    language: str | None
    role: str | None
    date: datetime | None
    source_type: str | None
    total_lines: int


class LeftOut(BaseModel):
    """A file that a mirror did not store, or a whole folder."""

    path: str
    reason: str


class LookUp(BaseModel):
    """The documents that match a request.

    A subclass's fields are set only if that is exactly one indexed document.
    """

    freshness: Freshness
    document_count: int = 0
    documents: list[Document] = []
    near_paths: list[str] = []
    left_out: LeftOut | None = None


class NamedLines(BaseModel):
    qualified_name: str
    path: str
    start_line: int
    end_line: int


class Excerpt(BaseModel):
    """The chunks that cover the requested lines.

    They may start before those lines and end after them.
    """

    text: str
    start: int
    start_line: int
    pages: list[tuple[int, int]] = []
    """Each page's number, and the offset of its first chunk here."""


class SourceLookUp(LookUp):
    definition_count: int | None = None
    """How many definitions have the requested name. None if the request gave no name."""
    definitions: list[NamedLines] = []
    near_names: list[str] = []
    excerpt: Excerpt | None = None


class Import(BaseModel):
    module: str
    names: list[str]
    aliases: dict[str, str] = {}
    """Maps each local alias to the name that it imports, or to "" for the module itself."""
    is_global: bool = False
    is_private: bool = False


class CalledRoute(BaseModel):
    method: str
    path: str
    handler: str
    line: int
    router: str = ""
    """The router that the path is relative to, unless that is the application itself."""
    base: str = ""


class Item(OutlineItem):
    signature: str = ""
    owner: str = ""
    """The dotted name of the type that a method belongs to."""
    trait: str = ""
    summary: str = ""
    decorators: tuple[str, ...] = ()
    exported: bool = True


class OutlineLookUp(LookUp):
    docstring: str = ""
    opening: str = ""
    """The start of a document that is not parsed as code."""
    imports: list[Import] = []
    routes: list[CalledRoute] = []
    variables: dict[str, int] = {}
    """The line on which each top-level variable is first set."""
    items: list[Item] = []


class QueryWord(BaseModel):
    word: str
    role: Literal["counted", "required", "excluded"]
    is_held: bool
    """Whether the document holds the word, or one of its stems, completions or corrections."""


class WhyLookUp(LookUp):
    failed_filters: list[str] = []
    words: list[QueryWord] = []
    unembedded: int = 0
    ranks: list[DocumentRank] = []
    """The first few documents above this one, and then this one. Empty if it is not a candidate."""


class Unsearched(BaseModel):
    """The files that may hold text, but whose text is not in the index."""

    count: int
    paths: list[str]
    """The paths of the first few of them."""


class Places(BaseModel):
    freshness: Freshness
    unsearched: Unsearched
    definition_count: int
    use_count: int
    file_count: int
    definitions: list[Reference]
    uses: list[Reference]
    busiest_files: list[tuple[str, int]]


def look_up_source(
    rpc: Rpc, request: SourceRequest, name: str | None, length: int | None
) -> SourceLookUp:
    """Reads at least `length` characters of the lines, if they have that many."""
    return SourceLookUp.model_validate(
        rpc.call(
            "groundwell_source",
            **_target(request),
            p_filters=request.row_filters,
            p_name=name,
            p_start=request.start,
            p_start_line=request.start_line,
            p_end_line=request.end_line,
            p_length=length,
        )
    )


def look_up_outline(rpc: Rpc, request: DocumentRequest) -> OutlineLookUp:
    return OutlineLookUp.model_validate(
        rpc.call("groundwell_outline", **_target(request), p_filters=request.row_filters)
    )


def look_up_rank(rpc: Rpc, request: WhyRequest, search: Search) -> WhyLookUp:
    arguments = _target(request, span=request.span) | search.question.as_arguments()
    return WhyLookUp.model_validate(
        rpc.call("groundwell_why", **arguments, p_limit=search.page_size, p_count=search.count)
    )


def find_places(
    rpc: Rpc, request: ScopedRequest, name: str, path: str | None, offset: int, limit: int
) -> Places:
    return Places.model_validate(
        rpc.call(
            "groundwell_references",
            p_collection=request.collection,
            p_scope=request.scope,
            p_name=name,
            p_path=path,
            p_offset=offset,
            p_limit=limit,
        )
    )


def _target(request: DocumentRequest | WhyRequest, **more: object) -> dict[str, object]:
    target = {"path": request.path, "source_id": request.source_id, "source": request.source}
    return {"p_collection": request.collection, "p_scope": request.scope, "p_target": target | more}
