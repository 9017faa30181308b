"""The RPC that finds the windows from which passages are built."""

from pydantic import BaseModel

from groundwell.api.search import Duplicate, Neighbour, SearchRequest
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.store.search import Question, RankedChunk, RpcReply, ask
from groundwell.text.chunking.pieces import Turn


class Window(RankedChunk):
    document_id: int
    windows_before: int
    """In its section."""
    context: str
    turns: list[Turn] | None = None
    is_match: bool
    """False for a window that was sent only as a neighbour."""

    def as_duplicate(self) -> Duplicate:
        return Duplicate(path=self.path, source=self.source, source_id=self.source_id)


class Exchange(BaseModel):
    """The messages around one."""

    document_id: int
    before: list[Neighbour]
    after: list[Neighbour]


class FoundWindows(RpcReply):
    windows: list[Window]
    """In reading order, document by document."""
    exchanges: list[Exchange]
    more: bool


def find_windows(rpc: Rpc, request: SearchRequest, question: Question, spots: int) -> FoundWindows:
    return FoundWindows.model_validate(
        ask(rpc, "groundwell_search_windows", request, question, p_spots=spots)
    )
