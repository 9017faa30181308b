"""The reads that the sweep times, as each interface spells them."""

from dataclasses import dataclass
from typing import Any

from benchmarks.labelled import Json
from benchmarks.speed.sweep.data import FILE, RECIPE
from benchmarks.speed.tickets import TEAM
from groundwell.api import routes
from groundwell.api.agent import AgentReply, AgentRequest
from groundwell.api.routes import Route

ASK = Route("/", AgentRequest, AgentReply, "Answer a question")
QUESTION = "How is a volume attached to an instance?"
FIXED_WORK = {"recipes", "tables", "file summary", "source", "list_scopes", "list_recipes"}
"""The reads whose work is the same however large the scope is."""

_WORDS = "attach volume to instance"
_TYPED = "attach vol"
_NAME = "volume_in_mapping"
_HALF = {"lot": {"lt": 0.5}}


@dataclass(frozen=True)
class Read:
    route: Route[Any, Any]
    body: Json
    tool: tuple[str, Json] | None = None
    command: tuple[str, ...] | None = None

    @property
    def function(self) -> str:
        return "agent-handler" if self.route is ASK else "assemble-context"


def routed(project: str) -> dict[str, Read]:
    code, rows = {"projectId": project}, {"contractId": TEAM}
    search = rows | {"query": _WORDS}
    return {
        "search rows": Read(
            routes.SEARCH,
            search,
            ("search_knowledge", {"query": _WORDS, "scope": TEAM}),
            ("search", _WORDS, "-c", TEAM),
        ),
        "search box": Read(
            routes.SEARCH,
            rows | {"query": _TYPED, "prefix": True, "groupBy": "row", "highlight": True},
        ),
        "search with columns": Read(routes.SEARCH, search | {"where": _HALF, "select": ["lot"]}),
        "search code": Read(
            routes.SEARCH,
            code | {"query": _WORDS},
            ("search_codebase", {"query": _WORDS}),
            ("search", _WORDS, "-p", project),
        ),
        "recipe": Read(
            routes.CONTEXT,
            rows | {"recipe": RECIPE},
            ("assemble_context", {"recipe": RECIPE, "scope": TEAM}),
            ("context", RECIPE, "-c", TEAM),
        ),
        "recipes": Read(routes.RECIPES, {}),
        "rows": Read(
            routes.ROWS,
            rows | {"where": _HALF, "orderBy": [{"column": "lot"}], "facets": ["team"]},
            (
                "find_rows",
                {
                    "scope": TEAM,
                    "source": "public.tickets",
                    "where": _HALF,
                    "order_by": "lot",
                    "totals": ["team"],
                },
            ),
        ),
        "tables": Read(routes.TABLES, rows),
        "status": Read(
            routes.STATUS, rows, ("index_status", {"scope": TEAM}), ("status", "-c", TEAM)
        ),
        "architecture": Read(
            routes.ARCHITECTURE, code, ("get_architecture", {}), ("architecture", "-p", project)
        ),
        "file summary": Read(
            routes.FILE_SUMMARY,
            code | {"path": FILE},
            ("file_summary", {"file_path": FILE}),
            ("summary", FILE, "-p", project),
        ),
        "source": Read(
            routes.SOURCE,
            code | {"path": FILE},
            ("read_source", {"file_path": FILE, "project": project}),
            ("source", FILE, "-p", project),
        ),
        "references": Read(
            routes.REFERENCES,
            code | {"name": _NAME},
            ("find_references", {"name": _NAME}),
            ("references", _NAME, "-p", project),
        ),
        "calls": Read(
            routes.CALLS,
            code | {"name": _NAME},
            ("trace_calls", {"name": _NAME}),
            ("calls", _NAME, "-p", project),
        ),
        "grep": Read(
            routes.GREP,
            code | {"pattern": _NAME},
            ("grep_code", {"pattern": _NAME}),
            ("grep", _NAME, "-p", project),
        ),
        "files": Read(routes.FILES, code, ("list_files", {}), ("files", "-p", project)),
        "why": Read(
            routes.WHY,
            code | {"query": _WORDS, "path": FILE},
            command=("why", _WORDS, FILE, "-p", project),
        ),
    }


def routed_with_models() -> dict[str, Read]:
    """The reads that embed QUESTION. The chat model answers at once."""
    search = {"contractId": TEAM, "query": QUESTION}
    return {
        "hybrid search": Read(
            routes.SEARCH, search, ("search_knowledge", {"query": QUESTION, "scope": TEAM})
        ),
        "vector search": Read(routes.SEARCH, search | {"mode": "vector"}),
        "ask": Read(
            ASK, {"contractId": TEAM, "prompt": QUESTION}, command=("ask", QUESTION, "-c", TEAM)
        ),
    }


def public_rpcs(project: str) -> dict[str, tuple[str, Json]]:
    """The RPCs that an app calls itself. `match_code_chunks` has its own measure, `vector`."""
    rows = {"p_collection": "knowledge", "p_scope": TEAM}
    code = {"p_collection": "code", "p_scope": project}
    page = {"scopes": [TEAM], "facets": ["team"], "order_by": [{"column": "lot"}]}
    return {
        "match_hybrid, rows": ("match_hybrid", rows | {"p_query": _WORDS}),
        "match_hybrid, code": ("match_hybrid", code | {"p_query": _WORDS}),
        "match_rows": ("match_rows", {"p_query": _TYPED, "p_options": page}),
        "match_rows, empty query": ("match_rows", {"p_options": page}),
        "match_keys": ("match_keys", {"p_source": "public.tickets", "p_query": _TYPED}),
        "match_code_entities": ("match_code_entities", {"p_project_id": project, "p_query": _NAME}),
        "index_status": ("index_status", code),
        "run_recipe": ("run_recipe", {"p_recipe": RECIPE, "p_scope": TEAM}),
        "list_recipes": ("list_recipes", {}),
        "list_scopes": ("groundwell_list_scopes", {"p_collection": "knowledge"}),
    }
