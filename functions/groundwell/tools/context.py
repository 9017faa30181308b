"""`assemble_context`."""

from pydantic import Field, JsonValue
from pydantic_core import to_json

from groundwell.api import routes
from groundwell.api.base import Text
from groundwell.api.context import Manifest, RecipesRequest, RecipeSummary
from groundwell.labels import paragraphs, verbatim
from groundwell.tools.rendering import cost, describe_freshness, fit_passages, fit_text
from groundwell.tools.tool import Arguments, ToolContext, ToolOutput

# The share of the budget that the recipe may fill; the rest is for saying what was left out.
_CONTENT_SHARE = 0.85
_NAMES_LISTED = 5


class ContextArguments(Arguments):
    recipe: Text | None = Field(default=None, max_length=200)
    """The recipe's name. Leave it out to list the recipes and their parameters."""
    params: dict[str, JsonValue] = Field(default_factory=dict)
    """The recipe's parameters."""
    query: Text | None = None
    """A subject to find further passages about."""
    budget: int = Field(default=12_000, ge=1000, le=20_000)
    """The most tokens to return."""


def assemble_context(context: ToolContext, arguments: ContextArguments) -> ToolOutput:
    budget = context.budget(arguments.budget)
    if arguments.recipe is None:
        recipes = context.backend.call(routes.RECIPES, RecipesRequest()).recipes
        listing = "\n".join(map(_describe, recipes)) or "No recipe is defined."
        return ToolOutput(fit_text(listing, "", budget, "Raise the budget."), None)

    fields = arguments.model_dump(exclude={"budget"})
    reply = context.call(routes.CONTEXT, **fields, budget=int(budget * _CONTENT_SHARE))
    hits = reply.relevant_context
    # JSON on one line: no record's text can start a line of its own.
    records = "\n".join(
        f"{verbatim(key)}: {to_json(value).decode()}"
        for key, value in (reply.model_extra or {}).items()
    )
    freshness = describe_freshness(reply.freshness)
    room = budget - cost(records, _omissions(reply.manifest, len(hits)), freshness)
    blocks, passages = fit_passages(hits, room, context.first_number, context.shown)
    footer = paragraphs(_omissions(reply.manifest, len(hits) - len(blocks)), freshness)
    text = fit_text(paragraphs(records, *blocks), footer, budget, "Raise the budget.")
    return ToolOutput(text, reply.freshness, passages)


def _describe(recipe: RecipeSummary) -> str:
    params = ", ".join(f"{p.name}{'' if p.required else '?'}: {p.type}" for p in recipe.params)
    return verbatim(f"{recipe.name}({params}): {recipe.description}", 1000)


def _omissions(manifest: Manifest, unshown_passages: int) -> str:
    records = [entry.name for entry in manifest.dropped if entry.kind == "record"]
    passages = len(manifest.dropped) - len(records) + unshown_passages
    notes = (
        manifest.missing and f"Missing: {_names(manifest.missing)}.",
        records and f"Records shortened or left out: {_names(records)}.",
        passages and f"Left out: {passages} passages.",
        (records or passages) and "Raise the budget, or use search_knowledge.",
    )
    return " ".join(note for note in notes if note)


def _names(names: list[str]) -> str:
    listed = ", ".join(verbatim(name, 60) for name in names[:_NAMES_LISTED])
    return listed + (f" and {len(names) - _NAMES_LISTED} more" if names[_NAMES_LISTED:] else "")
