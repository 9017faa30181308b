"""`scripts/bench relevance`: asks the agent the questions of a set, and some it cannot answer."""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks.labelled import Query, read_set
from benchmarks.product import Product, working_folder
from benchmarks.quality import Keep, Sample, Scopes, SetFolder
from benchmarks.watched import load, wait_until_indexed
from groundwell.admin.database import open_database
from groundwell.api.agent import AgentReply
from groundwell.cli.evaluation.metrics import ranks_of
from groundwell.client import Client
from groundwell.errors import GroundwellError, InvalidRequestError


def run(
    folder: SetFolder,
    unanswerable: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A question a line. By default, those for this set."),
    ] = None,
    model: Annotated[str, typer.Option(help="The embedding model.")] = "local",
    scopes: Scopes = None,
    sample: Sample = None,
    keep: Keep = None,
) -> None:
    """Count the unanswerable questions that get no passages, and the answers that are lost."""
    file = unanswerable or Path(__file__).with_name(f"{folder.resolve().name}.txt")
    if not file.is_file():
        raise InvalidRequestError(f"There is no {file}.", "Give --unanswerable.")
    questions = [line for line in file.read_text().splitlines() if line.strip()]
    with working_folder(keep) as workspace:
        labelled = read_set(folder, workspace, scopes, sample)
        # With no chat model, the reply's citations are the passages that one would be sent.
        product = Product(workspace / "home", model, {"chat_model": "none"})
        with product.running() as client:
            with open_database(product.command("up")["databaseUrl"]) as database:
                keys = load(database, labelled, "english")
            wait_until_indexed(client, labelled, keys, vectors=True)
            replies = [_ask(client, each, key) for key in keys.values() for each in questions]
            lost = [each for each in labelled.queries if _is_lost(client, each, keys[each.scope])]
    _show("Unanswerable, no passages", sum(not each.citations for each in replies), len(replies))
    _show("Answerable, answer lost", len(lost), len(labelled.queries))
    for query in lost:
        typer.echo(f"  {query.query}")


def _is_lost(client: Client, query: Query, scope: str) -> bool:
    """Whether the relevance filter lost the answer: it is retrieved only with the filter turned
    off.
    """

    def has_answer(reply: AgentReply) -> bool:
        return any(ranks_of(query.expected, reply.citations))

    if has_answer(_ask(client, query.query, scope)):
        return False
    return has_answer(client.ask(query.query, contract_id=scope, min_similarity=-1))


def _ask(client: Client, question: str, scope: str) -> AgentReply:
    reply = client.ask(question, contract_id=scope)
    if not reply.freshness.fresh:
        raise GroundwellError(f"{question!r} was not answered in full: {reply.freshness}.")
    return reply


def _show(what: str, count: int, total: int) -> None:
    typer.echo(f"{what}: {count} of {total} ({count / total:.1%})")
