"""`context`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from groundwell.api.filters import RowFilters
from groundwell.cli import options, terminal
from groundwell.cli.fields import takes_fields
from groundwell.errors import InvalidRequestError

if TYPE_CHECKING:
    from groundwell.api.context import RecipesReply


@takes_fields(RowFilters, RowFilters.model_fields)
def context(
    recipe: Annotated[
        str | None, typer.Argument(metavar="RECIPE", help="A recipe, such as roadmap.")
    ] = None,
    contract: options.Contract = None,
    project: Annotated[
        str | None,
        typer.Option("--project", "-p", metavar="NAME", help="A project, for --query alone."),
    ] = None,
    scopes: options.Scopes = None,
    params: Annotated[
        list[str] | None,
        typer.Option(
            "--param", metavar="NAME=VALUE", help="A parameter of the recipe; may be repeated."
        ),
    ] = None,
    query: Annotated[
        str | None, typer.Option("--query", "-q", metavar="TEXT", help="A further topic to search.")
    ] = None,
    topics: Annotated[
        list[str] | None,
        typer.Option("--topic", metavar="NAME", help="Search only this topic; may be repeated."),
    ] = None,
    records_only: Annotated[
        bool, typer.Option("--records-only", help="Fetch the records and search nothing.")
    ] = False,
    budget: options.Budget = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print prompt-ready text with numbered sources.")
    ] = False,
    list_recipes: Annotated[
        bool, typer.Option("--list", help="List the recipes and their parameters.")
    ] = False,
    wait_ms: options.WaitMs = 0,
    as_json: options.Json = False,
    **row_filters: Any,
) -> None:
    """Assemble a recipe's context and show where the budget went.

    For the payload itself, add --json or --markdown.
    """
    from groundwell.api import routes
    from groundwell.cli.progress import open_session
    from groundwell.cli.recipes import show_budget, show_recipes

    if recipe is None and query is None and not list_recipes:
        raise InvalidRequestError(
            "Give a recipe or --query.", "`groundwell context --list` shows the recipes."
        )
    given = dict(map(_split, params or []))
    session = open_session()
    if list_recipes:
        (terminal.show_json if as_json else show_recipes)(session.client.recipes())
        return
    scope = session.rows(project, contract, scopes, defaults=("knowledge",))
    fields = {
        **row_filters,
        "recipe": recipe,
        "params": _typed(given, recipe, session.client.recipes()) if given else None,
        "query": query,
        "topics": [] if records_only else topics or None,
        "budget": budget,
        "format": "markdown" if markdown else None,
        "waitMs": wait_ms,
    }
    reply = session.send(routes.CONTEXT, scope, fields)
    if as_json:
        terminal.show_json(reply)
        return
    if markdown:
        terminal.show_text(reply.text or "")
    else:
        terminal.show(terminal.line(f"{recipe or 'Context'} for {scope.name}", "bold"))
        show_budget(reply)
    terminal.warn_unless_fresh(reply.freshness)


def _split(assignment: str) -> tuple[str, str]:
    name, equals, value = assignment.partition("=")
    if not (name and equals):
        raise InvalidRequestError(
            f"--param {assignment} is not NAME=VALUE.", "Write it as --param platform=linkedin."
        )
    return name, value


def _typed(given: dict[str, str], recipe: str | None, known: "RecipesReply") -> dict[str, object]:
    """A value is text, which the database casts, unless its parameter takes JSON and it is that."""
    takes_json = {
        parameter.name
        for each in known.recipes
        if each.name == recipe
        for parameter in each.params
        if "json" in parameter.type or parameter.type.endswith("[]")
    }
    return {name: _json_or_text(v) if name in takes_json else v for name, v in given.items()}


def _json_or_text(value: str) -> object:
    try:
        return json.loads(value, parse_constant=str)
    except ValueError as error:
        if value.lstrip().startswith(("{", "[")):
            raise InvalidRequestError(
                f"{value} is not valid JSON: {error}.", "Check its quotes and commas."
            ) from None
        return value
