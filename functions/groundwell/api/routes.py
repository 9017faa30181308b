"""The routes of `assemble-context`. The server, the client and the tools all read this table."""

from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from groundwell.api import calls, code, context, files, rows, search, status
from groundwell.api.base import Message, RequestT

ReplyT = TypeVar("ReplyT", bound=Message)


@dataclass(frozen=True)
class Route(Generic[RequestT, ReplyT]):
    path: str
    request: type[RequestT]
    reply: type[ReplyT]
    summary: str


class Backend(Protocol):
    """Answers routes as one caller, over HTTP or in this process."""

    def call(self, route: Route[RequestT, ReplyT], request: RequestT) -> ReplyT: ...


CONTEXT = Route("/", context.ContextRequest, context.ContextReply, "Assemble a recipe's context")
RECIPES = Route("/recipes", context.RecipesRequest, context.RecipesReply, "List the recipes")
SEARCH = Route("/search", search.SearchRequest, search.SearchReply, "Search a scope")
ROWS = Route("/rows", rows.PageRequest, rows.PageReply, "Filter, sort and count live rows")
TABLES = Route("/tables", rows.TablesRequest, rows.TablesReply, "List the tables and their columns")
STATUS = Route("/status", status.StatusRequest, status.StatusReply, "Show what is indexed")
ARCHITECTURE = Route(
    "/architecture", code.ArchitectureRequest, code.ArchitectureReply, "Get a project's blueprint"
)
FILE_SUMMARY = Route(
    "/file-summary", code.FileSummaryRequest, code.FileSummaryReply, "Outline a file"
)
SOURCE = Route("/source", code.SourceRequest, code.SourceReply, "Read a document's text")
REFERENCES = Route(
    "/references", code.ReferencesRequest, code.ReferencesReply, "Find a name's uses"
)
GREP = Route("/grep", files.GrepRequest, files.GrepReply, "Find the lines that match a pattern")
FILES = Route("/files", files.FilesRequest, files.FilesReply, "List a folder's files")
CALLS = Route("/calls", calls.CallsRequest, calls.CallsReply, "Trace callers or callees")
WHY = Route("/why", code.WhyRequest, code.WhyReply, "Explain a document's rank or absence")
