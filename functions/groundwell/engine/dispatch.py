"""Which job answers each route."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

from groundwell.api import routes
from groundwell.api.base import Message
from groundwell.api.routes import ReplyT, RequestT, Route
from groundwell.engine.assembly.context import assemble, list_recipes
from groundwell.engine.blueprint import architecture
from groundwell.engine.caller import Caller
from groundwell.engine.lookups.calls import trace_calls
from groundwell.engine.lookups.grep import grep
from groundwell.engine.lookups.listing import list_files
from groundwell.engine.lookups.references import references
from groundwell.engine.lookups.source import source
from groundwell.engine.lookups.summary import file_summary
from groundwell.engine.lookups.why import why
from groundwell.engine.search.freshness import status
from groundwell.engine.search.search import search

OPERATIONS: dict[Route[Any, Any], Callable[[Caller, Any], Message]] = {
    routes.CONTEXT: assemble,
    routes.RECIPES: list_recipes,
    routes.SEARCH: search,
    routes.STATUS: status,
    routes.ARCHITECTURE: architecture,
    routes.FILE_SUMMARY: file_summary,
    routes.SOURCE: source,
    routes.REFERENCES: references,
    routes.GREP: grep,
    routes.FILES: list_files,
    routes.CALLS: trace_calls,
    routes.WHY: why,
}


@dataclass(frozen=True)
class InProcess:
    """A `Backend` that answers in this process, as one caller."""

    caller: Caller

    def call(self, route: Route[RequestT, ReplyT], request: RequestT) -> ReplyT:
        return cast("ReplyT", OPERATIONS[route](self.caller, request))
