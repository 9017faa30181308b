"""Retrieves as the caller, within the request's scope, and keeps what the model was shown."""

import itertools
from collections.abc import Sequence

from groundwell.api import routes
from groundwell.api.agent import AgentRequest, Citation
from groundwell.api.base import Freshness
from groundwell.api.conversation import JsonObject
from groundwell.api.routes import Backend
from groundwell.api.search import Hit
from groundwell.engine.tools.catalog import tools_for
from groundwell.engine.tools.search import render_hits
from groundwell.engine.tools.tool import ToolContext, ToolOutput

_FIRST_HITS = 10


class Evidence:
    def __init__(self, backend: Backend, request: AgentRequest, first_number: int) -> None:
        self._backend = backend
        self._request = request
        self._first_number = first_number
        self.shown: dict[int, Citation] = {}
        self.freshness = Freshness(fresh=True, pending=0, unembedded=0, failed=0, degraded=None)

    def retrieve(self, queries: Sequence[str], budget: int) -> ToolOutput:
        """The first passages: the searches take turns to give their next best hit."""
        rankings = []
        for index, query in enumerate(queries):
            waiting = self._context(budget, wait_ms=0 if index else self._request.wait_ms)
            reply = waiting.call(routes.SEARCH, query=query, limit=_FIRST_HITS)
            self._note(reply.freshness)
            rankings.append(reply.hits)
        hits: list[Hit] = []
        for hit in itertools.chain(*itertools.zip_longest(*rankings)):
            if hit and not any(_overlap(hit, other) for other in hits):
                hits.append(hit)
        context, complete = self._context(budget), len(hits) < _FIRST_HITS
        return self._keep(render_hits(context, hits, self.freshness, budget, complete=complete))

    def run(self, name: str, arguments: JsonObject, budget: int) -> ToolOutput:
        tool = tools_for(self._request.collection)[name]
        return self._keep(tool.run(self._context(budget), arguments))

    def degrade(self, reason: str) -> None:
        self.freshness = self.freshness.degraded_by(reason)

    def _context(self, budget: int, wait_ms: int = 0) -> ToolContext:
        return ToolContext(
            self._backend,
            self._request.collection,
            self._request.scope,
            wait_ms=wait_ms,
            max_tokens=budget,
            first_number=self._first_number + len(self.shown),
            shown=list(self.shown.values()),
        )

    def _keep(self, output: ToolOutput) -> ToolOutput:
        self.shown.update((passage.number, passage) for passage in output.passages)
        self._note(output.freshness)
        return output

    def _note(self, freshness: Freshness | None) -> None:
        """An answer is fresh only if everything behind it was."""
        if freshness and not freshness.fresh:
            self.freshness = freshness.degraded_by(self.freshness.degraded)


def _overlap(one: Hit, other: Hit) -> bool:
    """Neighbouring passages share a sentence or two, which does not count."""
    shared = min(one.end, other.end) - max(one.start, other.start)
    same_row = (one.source, one.source_id) == (other.source, other.source_id)
    return same_row and 2 * shared > len(one.text)
