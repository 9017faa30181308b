"""Which job answers each route."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

from groundwell.api import routes
from groundwell.api.base import Message
from groundwell.api.routes import ReplyT, RequestT, Route
from groundwell.assembly.context import assemble, list_recipes
from groundwell.retrieval.blueprint import architecture
from groundwell.retrieval.caller import Caller
from groundwell.retrieval.freshness import status
from groundwell.retrieval.lookups.references import references
from groundwell.retrieval.lookups.source import source
from groundwell.retrieval.lookups.summary import file_summary
from groundwell.retrieval.lookups.why import why
from groundwell.retrieval.search import search

OPERATIONS: dict[Route[Any, Any], Callable[[Caller, Any], Message]] = {
    routes.CONTEXT: assemble,
    routes.RECIPES: list_recipes,
    routes.SEARCH: search,
    routes.STATUS: status,
    routes.ARCHITECTURE: architecture,
    routes.FILE_SUMMARY: file_summary,
    routes.SOURCE: source,
    routes.REFERENCES: references,
    routes.WHY: why,
}


@dataclass(frozen=True)
class InProcess:
    """A `Backend` that answers in this process, as one caller."""

    caller: Caller

    def call(self, route: Route[RequestT, ReplyT], request: RequestT) -> ReplyT:
        return cast("ReplyT", OPERATIONS[route](self.caller, request))
