"""`demo`."""

from pathlib import Path
from typing import Annotated

import typer

from groundwell.cli import options


def demo(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="FOLDER", help="A repository. Default: Groundwell's own code."),
    ] = None,
    question: Annotated[
        str, typer.Option("--question", "-q", metavar="TEXT", help="What to search for.")
    ] = "How is logging set up?",
    as_json: options.Json = False,
) -> None:
    """Index a repository, search it and build a sample context.

    It runs on the embedded stack and needs no key.
    """
    from groundwell.cli.tour import run_tour

    run_tour(folder, question, as_json)
