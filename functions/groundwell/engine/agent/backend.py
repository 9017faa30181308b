"""Applies an agent's `select`, `minSimilarity` and `rerank` to whatever the model reads."""

from dataclasses import dataclass
from typing import Any, cast

from groundwell.api.agent import AgentSearch
from groundwell.api.base import RequestT
from groundwell.api.code import SourceRequest
from groundwell.api.context import ContextRequest
from groundwell.api.routes import ReplyT, Route
from groundwell.api.search import SearchReply, SearchRequest
from groundwell.engine.caller import Caller
from groundwell.engine.dispatch import InProcess
from groundwell.engine.search.search import search
from groundwell.engine.store.columns import add_columns


class _SearchIfRelevant(SearchRequest):
    """A search that gives no hits at all unless one of them bears on its query."""

    @property
    def extras(self) -> dict[str, Any]:
        return super().extras | {"relevant": True}


@dataclass(frozen=True)
class AgentBackend:
    """A `Backend` for the agent's tools, which know nothing of these fields."""

    caller: Caller
    fixed: AgentSearch
    only_if_relevant: bool = False
    """An explicit `minSimilarity` takes the place of this."""

    def call(self, route: Route[RequestT, ReplyT], request: RequestT) -> ReplyT:
        if isinstance(request, SearchRequest):
            return cast("ReplyT", self._search(request))
        if isinstance(request, SourceRequest | ContextRequest):
            request.select = self.fixed.select
        return InProcess(self.caller).call(route, request)

    def _search(self, request: SearchRequest) -> SearchReply:
        fixed = self.fixed
        request.min_similarity, request.rerank = fixed.min_similarity, fixed.rerank
        # Rows with the same text can differ in the selected columns.
        request.collapse = not fixed.select
        if self.only_if_relevant and fixed.min_similarity is None:
            request = _SearchIfRelevant.model_construct(**dict(request))
        reply = search(self.caller, request)
        # The search's own `select` would be refused once the model had narrowed the search to
        # tables that lack one of the columns.
        add_columns(self.caller.rpc, fixed, reply.hits, fixed.select)
        return reply
