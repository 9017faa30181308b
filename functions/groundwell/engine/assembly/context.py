"""Builds a recipe's reply: runs its function, searches its topics and fits both to the budget."""

from collections.abc import Callable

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
from groundwell.engine.assembly.templates import dates_of, query_of
from groundwell.engine.assembly.topics import QUERY_TOPIC, search_query, search_topics
from groundwell.engine.caller import Caller
from groundwell.engine.search.freshness import wait_for_writes
from groundwell.engine.store.columns import add_columns
from groundwell.engine.store.recipes import Recipe, RecipeRun, Topic, all_recipes, run_recipe
from groundwell.errors import ConfigurationError, InvalidRequestError
from groundwell.logs import stage

# The key under which a recipe's function lists documents to leave out of the searches.
_EXCLUDED = "excludedDocuments"
_RESERVED = {*ContextReply.model_fields, "relevantContext", "error"}
_QUERY_BUDGET = 8000

_Records = dict[str, JsonValue]


def assemble(
    caller: Caller, request: ContextRequest, screen: Callable[[_Records], _Records] = dict
) -> ContextReply:
    """Answer a context request. `screen` filters the records before they are used."""
    caller.settings.enforce("max_query_characters", len(request.query or ""), "The query's length")
    layout = layout_for(request.format, request.first_number)
    if request.recipe is None:
        wait_for_writes(caller, request)
        budget = request.budget or _QUERY_BUDGET
        fitted = fit_records({}, [], budget, layout)
        found, freshness = search_query(caller, request, request.query or "", fitted.room)
    else:
        run = _run(caller, request)
        records = _records_of(run)
        # Exclude from the searches the documents that the records already hold. If they were
        # removed afterwards, one long document could take every place among the hits.
        unwanted = documents_in(records)
        records.pop(_EXCLUDED, None)
        records = screen(records)
        budget = request.budget or run.recipe.budget
        fitted = fit_records(records, run.recipe.shrinkable, budget, layout)
        topics = _topics(run.recipe, records, request, caller.settings.max_query_characters)
        with stage("topics"):
            found, freshness = search_topics(caller, request, run, topics, unwanted, fitted.room)
    passages = [hit for hits in found.values() for hit in hits]
    add_columns(caller.rpc, request, passages, request.select)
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


def _run(caller: Caller, request: ContextRequest) -> RecipeRun:
    with stage("records"):
        run = run_recipe(caller.rpc, request)
    _chosen_topics(run.recipe, request.topics)
    # Refuse an unscoped recipe in a scoped request. Otherwise a model that is limited to one scope
    # could read another through the recipe's parameters.
    if run.ignores_scope and request.scope is not None:
        raise InvalidRequestError(
            f"The records of recipe {run.recipe.name} belong to no scope.",
            "Leave out contractId. To limit its passages, give scopes.",
        )
    if not request.wait_ms:
        return run
    # Wait, and run the recipe again, since its rows may change during the wait. The first run
    # served to refuse a bad request without waiting.
    wait_for_writes(caller, request)
    with stage("records"):
        return run_recipe(caller.rpc, request)


def _records_of(run: RecipeRun) -> _Records:
    recipe, records = run.recipe, run.records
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
    return records


def _topics(
    recipe: Recipe, records: _Records, request: ContextRequest, longest_query: int
) -> list[Topic]:
    """The topics that have something to search for, with their queries and dates filled in."""
    params = dict.fromkeys(param.name for param in recipe.params) | request.params
    records = {"params": params} | records
    own = [Topic(name=QUERY_TOPIC, query=request.query)] if request.query else []
    return own + [
        topic.model_copy(update={"query": query[:longest_query], **dates_of(topic, records)})
        for topic in _chosen_topics(recipe, request.topics)
        if (query := query_of(topic, records))
    ]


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
