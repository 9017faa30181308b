"""Runs the questions, and reports their scores and worst misses."""

import textwrap
from collections.abc import Sequence

from groundwell.api import routes
from groundwell.api.base import Freshness, Message
from groundwell.api.search import SearchRequest
from groundwell.cli import terminal
from groundwell.cli.evaluation.metrics import NDCG, Scores, mean_scores, ranks_of, score
from groundwell.cli.evaluation.questions import Expected, Question
from groundwell.cli.progress import Bars
from groundwell.client import Client
from groundwell.errors import ConflictError
from groundwell.text.labels import counted


class Result(Message):
    id: str
    query: str
    scores: Scores
    ranks: list[int | None]
    """Of each expected row; null if the search did not return it."""


class Miss(Result):
    row: str
    """The expected row that did worst."""
    why: str


class Report(Message):
    scores: Scores
    """The means over all questions."""
    misses: list[Miss]
    questions: list[Result]
    freshness: Freshness
    """Of the first search that was not fresh, if there was one."""


def make_report(
    client: Client,
    questions: Sequence[Question],
    requests: Sequence[SearchRequest],
    most_misses: int,
    bars: Bars,
) -> Report:
    results: list[Result] = []
    freshness = []
    for question, request in zip(questions, requests, strict=True):
        bars.show("Searching", len(results), len(questions))
        with question.named_in_errors():
            reply = client.call(routes.SEARCH, request)
        freshness.append(reply.freshness)
        scores, ranks = (
            score(question.expected, reply.hits),
            ranks_of(question.expected, reply.hits),
        )
        results.append(Result(id=question.id, query=question.query, scores=scores, ranks=ranks))
    imperfect = [n for n, result in enumerate(results) if result.scores[NDCG] < 1]
    worst = sorted(imperfect, key=lambda n: results[n].scores[NDCG])[:most_misses]
    return Report(
        scores=mean_scores([result.scores for result in results]),
        misses=[_miss(client, questions[n], requests[n], results[n]) for n in worst],
        questions=results,
        freshness=min(freshness, key=lambda one: one.fresh),
    )


def _miss(client: Client, question: Question, request: SearchRequest, result: Result) -> Miss:
    ranks = result.ranks
    expected = question.expected[ranks.index(None if None in ranks else max(filter(None, ranks)))]
    return Miss(**dict(result), row=expected.row, why=_why(client, request, expected))


def _why(client: Client, request: SearchRequest, expected: Expected) -> str:
    """The row is looked up as a key and then as a path, whose absence comes with suggestions."""
    fields = request.model_dump(by_alias=False, exclude_unset=True)
    fields |= {"path": None, "path_filter": request.path, "source": expected.source}
    try:
        reply = client.send(routes.WHY, fields | {"source_id": expected.row})
        if reply.verdict == "absent":
            reply = client.send(routes.WHY, fields | {"path": expected.row})
    except ConflictError as ambiguity:
        return str(ambiguity)
    return reply.text


def show_report(report: Report) -> None:
    table = terminal.table("", *report.scores, numeric=tuple(report.scores))
    figures = (f"{value:.3f}" for value in report.scores.values())
    table.add_row(counted(len(report.questions), "question"), *figures)
    terminal.show(table)
    for miss in report.misses:
        heading = f"{miss.id}: {miss.query} ({NDCG} {miss.scores[NDCG]:.2f}, expected {miss.row})"
        terminal.show("", terminal.line(heading, "bold"))
        terminal.show_text(textwrap.indent(miss.why, "  "))
    terminal.warn_unless_fresh(report.freshness)
