"""The RPCs of recipes and of their topics' vectors."""

from collections.abc import Mapping

from pydantic import JsonValue

from groundwell.api.base import Message
from groundwell.api.context import RecipeParameter
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.store.search import vector_literal


class Topic(Message):
    name: str
    query: str
    source_types: list[str] | None = None


class Recipe(Message):
    name: str
    description: str
    budget: int
    params: list[RecipeParameter]
    topics: list[Topic]
    shrinkable: list[str]


def all_recipes(rpc: Rpc) -> list[Recipe]:
    return [Recipe.model_validate(recipe) for recipe in rpc.call("list_recipes")]


def run_recipe(
    rpc: Rpc, name: str, scope: str, params: Mapping[str, JsonValue]
) -> tuple[Recipe, JsonValue]:
    """The recipe, and whatever its function returned to this caller."""
    found = rpc.call("run_recipe", p_recipe=name, p_scope=scope, p_params=params)
    return Recipe.model_validate(found["recipe"]), found["records"]


def topic_vectors(rpc: Rpc, recipe: str, model: str) -> dict[str, list[float]]:
    """The stored vectors of a recipe's topics, by query."""
    return dict(rpc.call("groundwell_topic_vectors", p_recipe=recipe, p_model=model))


def claim_topics(rpc: Rpc) -> list[tuple[str, str]] | None:
    """Lease pairs of model and query to embed. None while there is no knowledge to search."""
    found = rpc.call("groundwell_claim_topics")
    return None if found is None else [(topic["model"], topic["query"]) for topic in found]


def store_topic_vector(rpc: Rpc, model: str, query: str, vector: list[float]) -> None:
    rpc.call(
        "groundwell_store_topic_vector",
        p_model=model,
        p_query=query,
        p_embedding=vector_literal(vector),
    )
