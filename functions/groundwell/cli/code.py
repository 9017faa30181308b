"""The blueprint and the look-ups: `architecture`, `summary`, `source`, `references` and `calls`."""

import re
from typing import Annotated, Literal

import typer

from groundwell.cli import options, terminal
from groundwell.errors import InvalidRequestError

_LINES = re.compile(r"(?P<path>.+):(?P<start>\d{1,9})(?:-(?P<end>\d{1,9}))?", re.DOTALL)


def architecture(
    folder: Annotated[
        str | None, typer.Argument(help="One folder to describe, by its path from the root.")
    ] = None,
    project: options.Project = None,
    budget: options.Budget = None,
    wait_ms: options.WaitMs = 0,
    as_json: options.Json = False,
) -> None:
    """Print the blueprint of a project, or of one folder.

    It holds the components, data models, entry points and file purposes, in 8,000 tokens
    unless --budget says otherwise.
    """
    from groundwell.api import routes
    from groundwell.cli.progress import open_session

    session = open_session()
    scope = session.scope(project, None, ("code",))
    fields = {"path": folder, "budget": budget, "waitMs": wait_ms}
    terminal.show_reply(session.send(routes.ARCHITECTURE, scope, fields), as_json)


def summary(
    location: Annotated[
        str, typer.Argument(metavar="PATH", help="A file, or PATH:FIRST-LAST for a part of it.")
    ],
    project: options.Project = None,
    contract: options.Contract = None,
    scopes: options.Scopes = None,
    collection: options.Collection = None,
    source_id: options.SourceId = None,
    budget: options.Budget = None,
    wait_ms: options.WaitMs = 0,
    as_json: options.Json = False,
) -> None:
    """Print a file's purpose, imports and outline."""
    from groundwell.api import routes
    from groundwell.cli.progress import open_session

    session = open_session()
    scope = session.rows(project, contract, scopes, collection)
    path, lines = _split(location)
    fields = {"path": session.stored_path(scope, path), "sourceId": source_id, "budget": budget}
    fields |= {**lines, "waitMs": wait_ms}
    terminal.show_reply(session.send(routes.FILE_SUMMARY, scope, fields), as_json)


def source(
    location: Annotated[
        str | None,
        typer.Argument(
            metavar="LOCATION", help="PATH, PATH:LINE or PATH:FIRST-LAST, as a hit cites it."
        ),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="A definition's qualified name, instead."),
    ] = None,
    project: options.Project = None,
    contract: options.Contract = None,
    scopes: options.Scopes = None,
    collection: options.Collection = None,
    source_id: options.SourceId = None,
    budget: options.Budget = None,
    wait_ms: options.WaitMs = 0,
    as_json: options.Json = False,
) -> None:
    """Print indexed text, by path and lines or by name."""
    from groundwell.api import routes
    from groundwell.cli.progress import open_session

    if location is None and name is None and source_id is None:
        raise InvalidRequestError("There is nothing to read.", "Give a path or --name.")
    session = open_session()
    scope = session.rows(project, contract, scopes, collection)
    fields: dict[str, object] = {"qualifiedName": name, "sourceId": source_id, "budget": budget}
    if location is not None:
        path, lines = _split(location)
        fields |= {"path": session.stored_path(scope, path), **lines}
    reply = session.send(routes.SOURCE, scope, {**fields, "waitMs": wait_ms})
    if not as_json:
        cite = f"{reply.path}:{reply.start_line}-{reply.end_line} of {reply.total_lines:,} lines"
        if reply.next_line:
            cite += f"; the budget cut it short, and the rest begins on line {reply.next_line}"
        terminal.show(terminal.line(cite, "dim"), stderr=True)
    terminal.show_reply(reply, as_json)


def references(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="A name, such as total or Cart.total.")
    ],
    project: options.Project = None,
    glob: options.Glob = None,
    offset: Annotated[int, typer.Option(min=0, metavar="N", help="Pass over this many uses.")] = 0,
    budget: options.Budget = None,
    wait_ms: options.WaitMs = 0,
    as_json: options.Json = False,
) -> None:
    """List the places that use a name."""
    from groundwell.api import routes
    from groundwell.cli.progress import open_session

    session = open_session()
    scope = session.scope(project, None, ("code",))
    fields = {"name": name, "path": glob, "offset": offset, "budget": budget, "waitMs": wait_ms}
    terminal.show_reply(session.send(routes.REFERENCES, scope, fields), as_json)


def calls(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A function, method or type.")],
    project: options.Project = None,
    direction: Annotated[
        Literal["callers", "callees"], typer.Option(help="Which way to follow the calls.")
    ] = "callers",
    depth: Annotated[int, typer.Option(min=1, metavar="N", help="How many calls away.")] = 2,
    path: Annotated[
        str | None, typer.Option("--path", metavar="PATH", help="The file that defines it.")
    ] = None,
    budget: options.Budget = None,
    wait_ms: options.WaitMs = 0,
    as_json: options.Json = False,
) -> None:
    """Trace a definition's callers or callees.

    Tests are marked, and a type or a method is listed with its implementations.
    """
    from groundwell.api import routes
    from groundwell.cli.progress import open_session

    session = open_session()
    scope = session.scope(project, None, ("code",))
    fields = {"name": name, "direction": direction, "depth": depth, "budget": budget}
    fields |= {"path": path and session.stored_path(scope, path), "waitMs": wait_ms}
    terminal.show_reply(session.send(routes.CALLS, scope, fields), as_json)


def _split(location: str) -> tuple[str, dict[str, int]]:
    """The path, and the request's fields for the lines that follow it."""
    if cited := _LINES.fullmatch(location):
        first, last = int(cited["start"]), int(cited["end"] or cited["start"])
        return cited["path"], {"startLine": first, "endLine": last}
    return location, {}
