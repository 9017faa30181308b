"""Runs the agent's retrievals as the caller, and records each passage that the model is shown."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import replace

from groundwell.api import routes
from groundwell.api.agent import AgentRequest, Citation, SkippedPin
from groundwell.api.base import Freshness
from groundwell.api.context import ContextRequest
from groundwell.api.conversation import JsonObject
from groundwell.api.search import Hit
from groundwell.engine.agent.backend import AgentBackend
from groundwell.engine.agent.limits import screen_records
from groundwell.engine.agent.toolset import offered_tools
from groundwell.engine.assembly.context import assemble
from groundwell.engine.caller import Caller
from groundwell.engine.search.freshness import wait_for_writes
from groundwell.engine.search.passages import passage_tokens_within
from groundwell.engine.store.agents import AgentDefinition
from groundwell.engine.tools.rendering import describe_freshness, numbered
from groundwell.engine.tools.search import render_hits
from groundwell.engine.tools.tool import ToolContext, ToolOutput
from groundwell.errors import ConflictError, GroundwellError, TooLargeError
from groundwell.text.labels import paragraphs
from groundwell.tokens import estimate_tokens

LEAST_TOOL_BUDGET = 300

_NOTHING_FOUND = "None. The search found no passage that is relevant to this message."
_FIRST_HITS = 10
_LARGEST_PIN_BUDGET = 20_000
_PENDING_WAIT_MS = 5000


class Evidence:
    def __init__(self, caller: Caller, request: AgentRequest, first_number: int) -> None:
        self._caller = caller
        self._has_waited = False
        self.tools = offered_tools(request)
        self.skipped_pins: list[SkippedPin] = []
        self._request = request
        self._first_number = first_number
        self.shown: dict[int, Citation] = {}
        self.freshness = Freshness(fresh=True, pending=0, unembedded=0, failed=0, degraded=None)

    def wait(self) -> None:
        wait_for_writes(self._caller, self._request)

    def recipe(self, agent: AgentDefinition, budget: int) -> str:
        """The records of the agent's recipe, and its topics' passages."""
        request, is_code = self._request, self._request.collection == "code"
        scopes = [request.scope] if request.scope else request.scopes
        # For an agent over code, fetch only the records, because topics search the knowledge
        # collection.
        rows = {"topics": []} if is_code else request.row_filters | {"select": request.select}
        first_number = self._context(budget).first_number
        asked = ContextRequest.model_validate(
            rows
            | {
                "scopes": scopes,
                "recipe": agent.recipe,
                "params": request.params,
                "budget": min(budget, agent.recipe_budget or budget),
                "format": "markdown",
                "first_number": first_number,
            }
        )
        screen = functools.partial(screen_records, self._caller.rpc, agent)
        reply = assemble(self._caller, asked, screen)
        passages = [numbered(hit, n) for n, hit in enumerate(reply.relevant_context, first_number)]
        freshness = None if is_code else reply.freshness
        return self._keep(ToolOutput(reply.text or "", freshness, passages)).text

    def pins(self, budget: int) -> str:
        """Read the files that the request pins, that is, asks to have always included.

        Each gets an equal share of the budget that the earlier ones left.
        """
        texts, pins = [], self._request.pins
        for index, pin in enumerate(pins):
            share = min(max(budget // (len(pins) - index), LEAST_TOOL_BUDGET), _LARGEST_PIN_BUDGET)
            fields = pin.model_dump(by_alias=False, exclude={"path"})
            try:
                if share > budget:
                    raise TooLargeError(
                        "There was no room for it.", "Pin less, or raise GROUNDWELL_CHAT_BUDGET."
                    )
                arguments = {**fields, "file_path": pin.path, "budget": share}
                texts.append(self.run("read_source", arguments, share).text)
                budget -= estimate_tokens(texts[-1])
            except GroundwellError as error:
                if error.status >= 500 or error.status in (401, 403):
                    raise
                self.skipped_pins.append(SkippedPin(index=index, **error.as_json()["error"]))
        return paragraphs(*texts)

    def retrieve(self, queries: Sequence[str], budget: int, *, highlight: bool) -> ToolOutput:
        """Search for each query and interleave the hits, to give the model its first passages.

        A search with no relevant hit gives none. The model's own later searches have no such bar,
        so they can still find an answer that this missed.
        """
        backend = AgentBackend(self._caller, self._request, only_if_relevant=True)
        context = replace(self._context(budget), backend=backend)
        rankings = []
        for query in queries:
            reply = context.call(
                routes.SEARCH,
                query=query,
                limit=_FIRST_HITS,
                highlight=highlight,
                passage_tokens=passage_tokens_within(budget, len(queries)),
            )
            self._note(reply.freshness)
            rankings.append(reply.hits)
        hits: list[Hit] = []
        for hit in itertools.chain(*itertools.zip_longest(*rankings)):
            if hit and not any(_overlap(hit, other) for other in hits):
                hits.append(hit)
        if not hits:
            text = paragraphs(_NOTHING_FOUND, describe_freshness(self.freshness))
            return ToolOutput(text, self.freshness)
        complete = len(hits) < _FIRST_HITS
        return self._keep(render_hits(context, hits, self.freshness, budget, complete=complete))

    def run(self, name: str, arguments: JsonObject, budget: int) -> ToolOutput:
        try:
            return self._keep(self.tools[name].run(self._context(budget), arguments))
        except ConflictError as error:
            if error.code != "pending" or self._has_waited:
                raise
        # The row was just written and is not indexed yet. Wait for it and retry, once per request.
        self._has_waited = True
        wait_ms = min(_PENDING_WAIT_MS, self._caller.settings.max_wait_ms)
        return self._keep(self.tools[name].run(self._context(budget, wait_ms), arguments))

    def degrade(self, reason: str) -> None:
        self.freshness = self.freshness.degraded_by(reason)

    def _context(self, budget: int, wait_ms: int = 0) -> ToolContext:
        return ToolContext(
            AgentBackend(self._caller, self._request),
            self._request.collection,
            self._request.scope,
            wait_ms=wait_ms,
            max_tokens=budget,
            first_number=self._first_number + len(self.shown),
            shown=list(self.shown.values()),
            row_filters=self._request.row_filters,
            selected=self._request.select or (),
        )

    def _keep(self, output: ToolOutput) -> ToolOutput:
        self.shown.update((passage.number, passage) for passage in output.passages)
        self._note(output.freshness)
        return output

    def _note(self, freshness: Freshness | None) -> None:
        """Record a look-up that was not fresh, so that the answer is not reported as fresh."""
        if freshness and not freshness.fresh:
            self.freshness = freshness.degraded_by(self.freshness.degraded)


def _overlap(one: Hit, other: Hit) -> bool:
    same_row = (one.source, one.source_id) == (other.source, other.source_id)
    # Count it as overlap only if over half of the text is shared, since neighbouring passages
    # always share a sentence or two.
    shared = min(one.end, other.end) - max(one.start, other.start)
    return same_row and 2 * shared > len(one.text)
