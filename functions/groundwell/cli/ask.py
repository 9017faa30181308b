"""`ask`."""

from typing import Annotated

import typer

from groundwell.cli import options, terminal


def ask(
    question: Annotated[
        str, typer.Argument(metavar="QUESTION", help="A question about the code or the documents.")
    ],
    project: options.Project = None,
    contract: options.Contract = None,
    wait_ms: options.WaitMs = 0,
    as_json: options.Json = False,
) -> None:
    """Answer a question, with citations.

    The answer appears as it is written. With no chat model set, the passages that would have
    been used are shown instead.
    """
    from groundwell.cli.answers import show_answer
    from groundwell.cli.progress import open_session

    session = open_session()
    scope = session.scope(project, contract)
    if as_json:
        terminal.show_json(session.client.ask(question, **scope.options, wait_ms=wait_ms))
    else:
        events = session.client.ask_stream(question, **scope.options, wait_ms=wait_ms)
        show_answer(events, question)
