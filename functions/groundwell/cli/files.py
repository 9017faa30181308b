"""`grep` and `files`."""

from typing import Annotated

import typer

from groundwell.cli import options, terminal


def grep(
    pattern: Annotated[
        str, typer.Argument(metavar="PATTERN", help="Literal text, unless --regex is given.")
    ],
    project: options.Project = None,
    contract: options.Contract = None,
    regex: Annotated[
        bool, typer.Option("--regex", "-E", help="Read PATTERN as a regular expression.")
    ] = False,
    ignore_case: Annotated[
        bool, typer.Option("--ignore-case", "-i", help="Match upper and lower case alike.")
    ] = False,
    glob: options.Glob = None,
    context: Annotated[
        int, typer.Option("--context", "-C", min=0, metavar="N", help="Lines around each match.")
    ] = 0,
    offset: Annotated[
        int, typer.Option(min=0, metavar="N", help="Pass over this many matching lines.")
    ] = 0,
    budget: options.Budget = None,
    wait_ms: options.WaitMs = 0,
    as_json: options.Json = False,
) -> None:
    """Print the indexed lines that match a pattern."""
    from groundwell.api import routes
    from groundwell.cli.progress import open_session

    session = open_session()
    scope = session.scope(project, contract)
    fields = {"pattern": pattern, "regex": regex, "ignoreCase": ignore_case, "path": glob}
    fields |= {"context": context, "offset": offset, "budget": budget, "waitMs": wait_ms}
    terminal.show_reply(session.send(routes.GREP, scope, fields), as_json)


def files(
    path: Annotated[
        str | None,
        typer.Argument(metavar="PATH", help="A folder from the project's root, or a glob."),
    ] = None,
    project: options.Project = None,
    contract: options.Contract = None,
    budget: options.Budget = None,
    wait_ms: options.WaitMs = 0,
    as_json: options.Json = False,
) -> None:
    """List the indexed files."""
    from groundwell.api import routes
    from groundwell.cli.progress import open_session

    session = open_session()
    scope = session.scope(project, contract)
    fields = {"path": path, "budget": budget, "waitMs": wait_ms}
    terminal.show_reply(session.send(routes.FILES, scope, fields), as_json)
