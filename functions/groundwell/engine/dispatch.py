"""Maps each route of `assemble-context` to the function that answers it."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, cast

from groundwell.api import routes
from groundwell.api.base import Message, RequestT
from groundwell.api.routes import ReplyT, Route
from groundwell.engine.assembly.context import assemble, list_recipes
from groundwell.engine.caller import Caller
from groundwell.engine.lookups.grep import grep
from groundwell.engine.lookups.listing import list_files
from groundwell.engine.lookups.rows import page_of_rows, tables
from groundwell.engine.lookups.source import source
from groundwell.engine.lookups.summary import file_summary
from groundwell.engine.lookups.why import why
from groundwell.engine.search.freshness import status
from groundwell.engine.search.search import search

Operation = Callable[[Caller, Any], Message]


def _on_first_use(name: str) -> Operation:
    """Import an operation on its first call, since the code analysers would slow a cold start."""
    return lambda caller, request: resolve_name(name)(caller, request)


OPERATIONS: dict[Route[Any, Any], Operation] = {
    routes.CONTEXT: assemble,
    routes.RECIPES: list_recipes,
    routes.SEARCH: search,
    routes.ROWS: page_of_rows,
    routes.TABLES: tables,
    routes.STATUS: status,
    routes.ARCHITECTURE: _on_first_use("groundwell.engine.blueprint:architecture"),
    routes.FILE_SUMMARY: file_summary,
    routes.SOURCE: source,
    routes.REFERENCES: _on_first_use("groundwell.engine.lookups.references:references"),
    routes.GREP: grep,
    routes.FILES: list_files,
    routes.CALLS: _on_first_use("groundwell.engine.lookups.calls:trace_calls"),
    routes.WHY: why,
}


@dataclass(frozen=True)
class InProcess:
    """A `Backend` that answers in this process, as one caller."""

    caller: Caller

    def call(self, route: Route[RequestT, ReplyT], request: RequestT) -> ReplyT:
        return cast("ReplyT", OPERATIONS[route](self.caller, request))
