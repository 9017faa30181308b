"""The blueprint and the look-ups: `architecture`, `summary`, `source` and `references`."""

import re
from typing import Annotated

import typer

from groundwell.cli import options, terminal
from groundwell.errors import InvalidRequestError

_LINES = re.compile(r"(?P<path>.+):(?P<start>\d{1,9})(?:-(?P<end>\d{1,9}))?", re.DOTALL)


def architecture(
    project: options.Project = None, budget: options.Budget = None, as_json: options.Json = False
) -> None:
    """Print a project's blueprint.

    It holds the components, data models, entry points and file purposes, in 8,000 tokens
    unless --budget says otherwise.
    """
    from groundwell.api import routes
    from groundwell.cli.progress import open_session

    session = open_session()
    scope = session.scope(project, None, ("code",))
    terminal.show_reply(session.send(routes.ARCHITECTURE, scope, {"budget": budget}), as_json)


def summary(
    path: Annotated[str, typer.Argument(metavar="PATH", help="A file in the project.")],
    project: options.Project = None,
    contract: options.Contract = None,
    budget: options.Budget = None,
    as_json: options.Json = False,
) -> None:
    """Print a file's purpose, imports and outline."""
    from groundwell.api import routes
    from groundwell.cli.progress import open_session

    session = open_session()
    scope = session.scope(project, contract)
    fields = {"path": session.stored_path(scope, path), "budget": budget}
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
    budget: options.Budget = None,
    as_json: options.Json = False,
) -> None:
    """Print indexed text, by path and lines or by name."""
    from groundwell.api import routes
    from groundwell.cli.progress import open_session

    if location is None and name is None:
        raise InvalidRequestError("There is nothing to read.", "Give a path or --name.")
    session = open_session()
    scope = session.scope(project, contract)
    fields: dict[str, object] = {"qualifiedName": name, "budget": budget}
    if location and (cited := _LINES.fullmatch(location)):
        location = cited["path"]
        fields |= {"startLine": int(cited["start"]), "endLine": int(cited["end"] or cited["start"])}
    if location is not None:
        fields["path"] = session.stored_path(scope, location)
    reply = session.send(routes.SOURCE, scope, fields)
    if not as_json:
        cite = f"{reply.path}:{reply.start_line}-{reply.end_line} of {reply.total_lines:,} lines"
        terminal.show(terminal.line(cite, "dim"), stderr=True)
    terminal.show_reply(reply, as_json)


def references(
    name: Annotated[str, typer.Argument(metavar="NAME", help="An identifier.")],
    project: options.Project = None,
    budget: options.Budget = None,
    as_json: options.Json = False,
) -> None:
    """List the places that use a name."""
    from groundwell.api import routes
    from groundwell.cli.progress import open_session

    session = open_session()
    scope = session.scope(project, None, ("code",))
    reply = session.send(routes.REFERENCES, scope, {"name": name, "budget": budget})
    terminal.show_reply(reply, as_json)
