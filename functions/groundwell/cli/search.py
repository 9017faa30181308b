"""`search` and `why`."""

from typing import Annotated, Literal

import typer

from groundwell.cli import options, terminal

Query = Annotated[str, typer.Argument(metavar="QUERY", help="Words, a question or an identifier.")]
Limit = Annotated[int, typer.Option("--limit", "-n", min=1, metavar="N", help="The most hits.")]
Mode = Annotated[
    Literal["hybrid", "keyword", "vector"], typer.Option(help="What the ranking uses.")
]
Language = Annotated[str | None, typer.Option(metavar="NAME", help="Only code in this language.")]
Entity = Annotated[
    Literal["module", "class", "function", "method"] | None,
    typer.Option("--entity", help="Only code that defines this kind of entity."),
]
Types = Annotated[
    list[str] | None,
    typer.Option("--type", metavar="TYPE", help="Only this source type; may be repeated."),
]
Since = Annotated[str | None, typer.Option(metavar="DATE", help="Only from this date on.")]
Until = Annotated[str | None, typer.Option(metavar="DATE", help="Only up to this date.")]
Recent = Annotated[bool, typer.Option("--recent", help="Rank newer documents higher.")]

_EXPLAIN_A_MISS = "`groundwell why QUERY PATH` explains why a file was missed."
_CHECK_ACCESS = (
    "It is empty, or this caller may not select its rows. `groundwell doctor` checks the grants."
)


def search(
    query: Query,
    project: options.Project = None,
    contract: options.Contract = None,
    limit: Limit = 10,
    mode: Mode = "hybrid",
    glob: options.Glob = None,
    language: Language = None,
    entity: Entity = None,
    types: Types = None,
    since: Since = None,
    until: Until = None,
    recent: Recent = False,
    full: Annotated[bool, typer.Option("--full", help="Show each hit whole.")] = False,
    wait_ms: options.WaitMs = 0,
    as_json: options.Json = False,
) -> None:
    """Search a project's code or a contract's documents."""
    from groundwell.api import routes
    from groundwell.cli.hits import show_hits
    from groundwell.cli.mirror.waiting import read_status
    from groundwell.cli.progress import open_session

    session = open_session()
    scope = session.scope(project, contract)
    fields = _ranking(limit, mode, language, entity, types, since, until, recent)
    reply = session.send(
        routes.SEARCH, scope, {**fields, "query": query, "path": glob, "waitMs": wait_ms}
    )
    if as_json:
        terminal.show_json(reply)
        return
    if reply.hits:
        show_hits(reply.hits, query, most_lines=None if full else 8)
    else:
        advice = _EXPLAIN_A_MISS if read_status(session.client, scope).total else _CHECK_ACCESS
        terminal.show(terminal.line(f"No hits in {scope.noun} {scope.name}."), advice)
    terminal.warn_unless_fresh(reply.freshness)


def why(
    query: Query,
    path: Annotated[
        str, typer.Argument(metavar="PATH", help="The file or document that you expected.")
    ],
    project: options.Project = None,
    contract: options.Contract = None,
    source_id: options.SourceId = None,
    limit: Limit = 10,
    mode: Mode = "hybrid",
    glob: options.Glob = None,
    language: Language = None,
    entity: Entity = None,
    types: Types = None,
    since: Since = None,
    until: Until = None,
    recent: Recent = False,
    wait_ms: options.WaitMs = 0,
    as_json: options.Json = False,
) -> None:
    """Explain a file's rank in a search, or its absence.

    It may be ignored, skipped, pending, failed or filtered out. Give the search's own options.
    """
    from groundwell.api import routes
    from groundwell.api.code import WhyReply
    from groundwell.cli.mirror.waiting import read_status
    from groundwell.cli.progress import open_session

    session = open_session()
    scope = session.scope(project, contract)
    path = session.stored_path(scope, path)
    if left_out := session.why_left_out(scope, path):
        freshness = read_status(session.client, scope).freshness
        reply = WhyReply(text=left_out, freshness=freshness, verdict="absent")
    else:
        fields = _ranking(limit, mode, language, entity, types, since, until, recent)
        fields |= {"query": query, "path": path, "pathFilter": glob, "sourceId": source_id}
        reply = session.send(routes.WHY, scope, {**fields, "waitMs": wait_ms})
    terminal.show_reply(reply, as_json)


def _ranking(
    limit: int,
    mode: str,
    language: str | None,
    entity: str | None,
    types: list[str] | None,
    since: str | None,
    until: str | None,
    recent: bool,
) -> dict[str, object]:
    return {
        "limit": limit,
        "mode": mode,
        "language": language,
        "entityType": entity,
        "sourceType": types or None,
        "dateFrom": since,
        "dateTo": until,
        "preferRecent": recent,
    }
