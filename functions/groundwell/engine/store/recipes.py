"""The RPCs of recipes."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from groundwell.api.base import Message
from groundwell.api.context import ContextRequest, RecipeParameter
from groundwell.api.filters import RowFilters
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.store.schema import check_schema_version
from groundwell.engine.store.scopes import ScopeInfo


class Topic(RowFilters, Message):
    name: str
    query: str
    source_types: list[str] | None = None
    select: list[str] | None = None
    limit: int | None = None
    prefer_recent: bool = False
    date_from: str | None = None
    date_to: str | None = None
    """`date_from` and `date_to` are each an ISO date or time, or one `{{key.field}}`."""
    is_template: bool = False
    """Whether `query` has `{{key.field}}` to fill in from the records."""


class Recipe(Message):
    name: str
    description: str
    budget: int
    params: list[RecipeParameter]
    topics: list[Topic]
    shrinkable: list[str]


@dataclass(frozen=True)
class RecipeRun:
    recipe: Recipe
    records: JsonValue
    """Whatever the recipe's function returned to this caller."""
    ignores_scope: bool
    scope: ScopeInfo
    embedded_queries: Sequence[str]
    """The topics' queries whose vectors are already stored in the database."""


def all_recipes(rpc: Rpc) -> list[Recipe]:
    return [Recipe.model_validate(recipe) for recipe in rpc.call("list_recipes")]


def run_recipe(rpc: Rpc, request: ContextRequest) -> RecipeRun:
    # Treat a `scopes` list with one key as that single scope, like `contractId`.
    only = (
        request.scopes[0] if isinstance(request.scopes, list) and len(request.scopes) == 1 else None
    )
    found = rpc.call(
        "groundwell_recipe_records",
        p_recipe=request.recipe,
        p_scope=request.scope or only,
        p_params=request.params,
        p_filters=request.row_filters,
    )
    scope = found["scope"]
    check_schema_version(scope)
    return RecipeRun(
        Recipe.model_validate(found["recipe"]),
        found["records"],
        found["ignoresScope"],
        ScopeInfo(scope["model"], scope["role"], scope["reachable"]),
        found["embeddedQueries"],
    )
