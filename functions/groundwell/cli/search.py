"""The `search` and `why` commands."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from groundwell.api.base import Collection
from groundwell.api.filters import Filters
from groundwell.api.search import SearchRequest, Shaping
from groundwell.cli import options, terminal
from groundwell.cli.fields import takes_fields

if TYPE_CHECKING:
    from groundwell.cli.mirror.scopes import Scope
    from groundwell.cli.session import Session

Query = Annotated[str, typer.Argument(metavar="QUERY", help="Words, a question or an identifier.")]
RANKING_FIELDS = (*Filters.model_fields, *Shaping.model_fields)

_EXPLAIN_A_MISS = "`groundwell why QUERY PATH` explains why a file was missed."
_CHECK_ACCESS = (
    "It is empty, or this caller may not select its rows. `groundwell doctor` checks the grants."
)
_GIVE_A_SCOPE = (
    "With no scope, the service key sees only unscoped tables. Add `--scope KEY` or `--scope all`."
)


@takes_fields(SearchRequest, RANKING_FIELDS)
def search(
    query: Query,
    project: options.Project = None,
    contract: options.Contract = None,
    scopes: options.Scopes = None,
    collection: options.Collection = None,
    full: Annotated[bool, typer.Option("--full", help="Show each hit whole.")] = False,
    wait_ms: options.WaitMs = 0,
    as_json: options.Json = False,
    **fields: Any,
) -> None:
    """Search a project's code, a contract's documents or your own tables."""
    from groundwell.api import routes
    from groundwell.cli.hits import show_hits
    from groundwell.cli.progress import open_session

    session = open_session()
    scope = chosen_rows(session, project, contract, scopes, collection, fields)
    if not as_json:
        fields["highlight"] = True
    reply = session.send(routes.SEARCH, scope, {**fields, "query": query, "wait_ms": wait_ms})
    if as_json:
        terminal.show_json(reply)
        return
    if reply.hits:
        show_hits(reply.hits, most_lines=None if full else 8, first=fields["offset"] + 1)
    else:
        advice = _advice_on_a_miss(session, scope)
        terminal.show(terminal.line(f"No hits in {scope.noun} {scope.name}."), advice)
    terminal.warn_unless_fresh(reply.freshness)


def _advice_on_a_miss(session: "Session", scope: "Scope") -> str:
    from groundwell.cli.mirror.scopes import ManyScopes
    from groundwell.cli.mirror.waiting import read_status

    total = read_status(session.client, scope).total
    if isinstance(scope, ManyScopes) and not scope.keys:
        everything = ManyScopes(scope.collection, keys=("all",))
        if read_status(session.client, everything).total > total:
            return _GIVE_A_SCOPE
    return _EXPLAIN_A_MISS if total else _CHECK_ACCESS


@takes_fields(SearchRequest, RANKING_FIELDS)
def why(
    query: Query,
    document: Annotated[
        str, typer.Argument(metavar="PATH", help="The file or document that you expected.")
    ],
    project: options.Project = None,
    contract: options.Contract = None,
    scopes: options.Scopes = None,
    collection: options.Collection = None,
    source_id: options.SourceId = None,
    wait_ms: options.WaitMs = 0,
    as_json: options.Json = False,
    **fields: Any,
) -> None:
    """Explain a file's rank in a search, or its absence.

    It may be ignored, skipped, pending, failed or filtered out. Give the search's own options.
    """
    from groundwell.api import routes
    from groundwell.api.code import WhyReply
    from groundwell.cli.mirror.waiting import read_status
    from groundwell.cli.progress import open_session

    session = open_session()
    scope = chosen_rows(session, project, contract, scopes, collection, fields)
    path = session.stored_path(scope, document)
    if left_out := session.why_left_out(scope, path):
        freshness = read_status(session.client, scope).freshness
        reply = WhyReply(text=left_out, freshness=freshness, verdict="absent")
    else:
        fields |= {"path_filter": fields["path"], "path": path, "source_id": source_id}
        reply = session.send(routes.WHY, scope, {**fields, "query": query, "wait_ms": wait_ms})
    terminal.show_reply(reply, as_json)


def chosen_rows(
    session: "Session",
    project: str | None,
    contract: str | None,
    scopes: list[str] | None,
    collection: Collection | None,
    fields: dict[str, Any],
) -> "Scope":
    """The rows that the options choose. With --source, the default project is not assumed."""
    if fields["sources"] and project is None and contract is None:
        collection = collection or "knowledge"
    return session.rows(project, contract, scopes, collection)
