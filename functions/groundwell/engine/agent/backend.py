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
    """A search that returns no hits at all unless at least one is relevant to the query."""

    @property
    def extras(self) -> dict[str, Any]:
        return super().extras | {"relevant": True}


@dataclass(frozen=True)
class AgentBackend:
    """Answers the agent's tool calls, adding the agent's fixed options to each request."""

    caller: Caller
    fixed: AgentSearch
    only_if_relevant: bool = False
    """Return no hits unless one is relevant. Ignored if `minSimilarity` is given."""

    def call(self, route: Route[RequestT, ReplyT], request: RequestT) -> ReplyT:
        if isinstance(request, SearchRequest):
            return cast("ReplyT", self._search(request))
        if isinstance(request, SourceRequest | ContextRequest):
            request.select = self.fixed.select
        return InProcess(self.caller).call(route, request)

    def _search(self, request: SearchRequest) -> SearchReply:
        fixed = self.fixed
        request.min_similarity, request.rerank = fixed.min_similarity, fixed.rerank
        # With `select`, do not collapse duplicates: rows with the same text can differ in those
        # columns.
        request.collapse = not fixed.select
        if self.only_if_relevant and fixed.min_similarity is None:
            request = _SearchIfRelevant.model_construct(**dict(request))
        reply = search(self.caller, request)
        # Read the selected columns in a separate call. The search's own `select` would be refused
        # if the model had narrowed the search to tables that lack one of them.
        add_columns(self.caller.rpc, fixed, reply.hits, fixed.select)
        return reply
