"""Options that several commands share."""

from typing import Annotated, Literal

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Project = Annotated[
    str | None,
    typer.Option(
        "--project",
        "-p",
        metavar="NAME",
        help="A project's name or id. Default: the current folder's, or the only one.",
    ),
]
Contract = Annotated[
    str | None,
    typer.Option("--contract", "-c", metavar="NAME", help="A contract's name or id."),
]
Scopes = Annotated[
    list[str] | None,
    typer.Option("--scope", metavar="KEY", help="A scope's key, or `all`. May be repeated."),
]
Collection = Annotated[
    Literal["code", "knowledge"] | None,
    typer.Option(
        help="The collection of --scope. Alone, it means all that a user can see or, with the"
        " service key, the unscoped tables."
    ),
]
OnlyProject = Annotated[
    str | None, typer.Option("--project", "-p", metavar="NAME", help="Only this project.")
]
OnlyContract = Annotated[
    str | None, typer.Option("--contract", "-c", metavar="NAME", help="Only this contract.")
]
Glob = Annotated[
    str | None, typer.Option("--path", metavar="GLOB", help="Only paths such as 'src/**/*.ts'.")
]
SourceId = Annotated[
    str | None,
    typer.Option(metavar="KEY", help="A hit's sourceId, for documents that share a path."),
]
Budget = Annotated[
    int | None, typer.Option(min=1, metavar="TOKENS", help="The most tokens to return.")
]
WaitMs = Annotated[
    int,
    typer.Option(min=0, metavar="MS", help="Wait this long for earlier writes to be indexed."),
]
