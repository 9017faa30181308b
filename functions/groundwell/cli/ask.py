"""The `ask` command."""

from typing import Annotated, Any

import typer

from groundwell.api.agent import AgentSearch
from groundwell.api.filters import RowFilters
from groundwell.cli import options, terminal
from groundwell.cli.fields import takes_fields


@takes_fields(AgentSearch, [*RowFilters.model_fields, "select", "min_similarity", "rerank"])
def ask(
    question: Annotated[
        str, typer.Argument(metavar="QUESTION", help="A question about the code or the documents.")
    ],
    project: options.Project = None,
    contract: options.Contract = None,
    scopes: options.Scopes = None,
    collection: options.Collection = None,
    agent: Annotated[
        str | None, typer.Option("--agent", metavar="NAME", help="An agent defined in SQL.")
    ] = None,
    wait_ms: options.WaitMs = 0,
    as_json: options.Json = False,
    **fields: Any,
) -> None:
    """Answer a question, with citations.

    The answer appears as it is written. With no chat model set, the passages that would have
    been used are shown instead.
    """
    from groundwell.cli.answers import show_answer
    from groundwell.cli.progress import open_session

    session = open_session()
    # With --agent or --source, search knowledge and do not fall back on the default project.
    if (agent or fields["sources"]) and project is None and contract is None:
        collection = collection or "knowledge"
    fields |= {**session.rows(project, contract, scopes, collection).key, "agent": agent}
    if as_json:
        terminal.show_json(session.client.ask(question, **fields, wait_ms=wait_ms))
    else:
        events = session.client.ask_stream(question, **fields, wait_ms=wait_ms)
        show_answer(events)
