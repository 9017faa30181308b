"""The `eval` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from groundwell.api.search import SearchRequest
from groundwell.cli import options, terminal
from groundwell.cli.fields import takes_fields
from groundwell.cli.search import RANKING_FIELDS, chosen_rows


@takes_fields(SearchRequest, RANKING_FIELDS)
def evaluate(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="The questions, as JSON, CSV or a workbook.")
    ],
    project: options.Project = None,
    contract: options.Contract = None,
    scopes: options.Scopes = None,
    collection: options.Collection = None,
    misses: Annotated[int, typer.Option(min=0, help="How many misses to explain.")] = 5,
    fail_under: Annotated[
        float, typer.Option(min=0, max=1, metavar="NDCG", help="Exit with 1 below this nDCG@10.")
    ] = 0,
    wait_ms: options.WaitMs = 0,
    as_json: options.Json = False,
    **fields: Any,
) -> None:
    """Score search on your own questions, and explain the worst misses.

    A line of FILE is {"query": "late refund", "expected": ["42"]}, where each expected row is a
    hit's sourceId or path. The options apply to every search.
    """
    from groundwell.cli.evaluation.metrics import NDCG
    from groundwell.cli.evaluation.questions import read_questions
    from groundwell.cli.evaluation.report import make_report, show_report
    from groundwell.cli.progress import Bars, open_session

    questions = read_questions(file)
    session = open_session()
    default_scope = {}
    if not all(question.names_scope for question in questions):
        default_scope = chosen_rows(session, project, contract, scopes, collection, fields).key
    requests = [one.request(fields | {"wait_ms": wait_ms}, default_scope) for one in questions]
    with Bars() as bars:
        report = make_report(session.client, questions, requests, misses, bars)
    if as_json:
        terminal.show_json(report)
    else:
        show_report(report)
    if report.scores[NDCG] < fail_under:
        terminal.warn(f"{NDCG} is below {fail_under}.")
        raise typer.Exit(1)
