"""Assembles one generation's context, as the caller."""

from pydantic import JsonValue

from groundwell.api.context import (
    ContextReply,
    ContextRequest,
    RecipesReply,
    RecipesRequest,
    RecipeSummary,
)
from groundwell.engine.assembly.fitting import fill
from groundwell.engine.assembly.layouts import layout_for
from groundwell.engine.assembly.records import fit_records
from groundwell.engine.assembly.repeats import documents_in
from groundwell.engine.assembly.topics import search_topics
from groundwell.engine.caller import Caller
from groundwell.engine.search.freshness import wait_for_writes
from groundwell.engine.store.recipes import Recipe, Topic, all_recipes, run_recipe
from groundwell.errors import ConfigurationError, InvalidRequestError
from groundwell.logs import stage

# Under this key a recipe's function lists documents that must give no passage.
_EXCLUDED = "excludedDocuments"
_RESERVED = {*ContextReply.model_fields, "relevantContext", "error"}
_QUERY_ALONE = Recipe(name="", description="", budget=8000, params=[], topics=[], shrinkable=[])


def assemble(caller: Caller, request: ContextRequest) -> ContextReply:
    caller.settings.enforce("max_query_characters", len(request.query or ""), "The query's length")
    recipe, records = _fetch(caller, request)
    topics = _chosen_topics(recipe, request.topics)
    if request.wait_ms:
        # The first fetch refused a bad request at once, but its rows may change during the wait.
        wait_for_writes(caller, request)
        recipe, records = _fetch(caller, request)

    # Left out by the search itself, or a long roadmap would take every place among the hits.
    unwanted = documents_in(records)
    records.pop(_EXCLUDED, None)
    budget = request.budget or recipe.budget
    layout = layout_for(request.format, request.first_number)
    fitted = fit_records(records, recipe.shrinkable, budget, layout)
    with stage("topics"):
        found, freshness = search_topics(caller, request, topics, unwanted, fitted.room)
    payload = fill(fitted, found, budget, layout)
    return ContextReply.model_validate(
        {
            **fitted.records,
            "relevantContext": payload.passages,
            "manifest": payload.manifest,
            "freshness": freshness,
            "text": payload.text if request.format == "markdown" else None,
        }
    )


def list_recipes(caller: Caller, request: RecipesRequest) -> RecipesReply:
    return RecipesReply(
        recipes=[
            RecipeSummary(
                name=recipe.name,
                description=recipe.description,
                budget=recipe.budget,
                params=recipe.params,
                topics=[topic.name for topic in recipe.topics],
            )
            for recipe in all_recipes(caller.rpc)
        ]
    )


def _fetch(caller: Caller, request: ContextRequest) -> tuple[Recipe, dict[str, JsonValue]]:
    if request.recipe is None:
        return _QUERY_ALONE, {}
    with stage("records"):
        recipe, records = run_recipe(caller.rpc, request.recipe, request.scope, request.params)
    if not isinstance(records, dict):
        raise ConfigurationError(
            f"The function of recipe {recipe.name} did not return a JSON object.",
            "Return jsonb_build_object('key', record, ...).",
        )
    if clashes := sorted(_RESERVED & records.keys()):
        raise ConfigurationError(
            f"The recipe {recipe.name} returns keys that the reply needs: {', '.join(clashes)}.",
            "Rename them in its function.",
        )
    return recipe, records


def _chosen_topics(recipe: Recipe, names: list[str] | None) -> list[Topic]:
    if names is None:
        return recipe.topics
    known = [topic.name for topic in recipe.topics]
    for name in names:
        if name not in known:
            raise InvalidRequestError(
                f"The recipe {recipe.name} has no topic {name[:100]!r}.",
                f"Its topics are: {', '.join(known) or 'none'}.",
            )
    return [topic for topic in recipe.topics if topic.name in names]
