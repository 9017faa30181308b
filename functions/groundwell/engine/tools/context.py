"""`assemble_context`."""

from pydantic import Field, JsonValue

from groundwell.api import routes
from groundwell.api.base import Text
from groundwell.api.context import Manifest, RecipesRequest, RecipeSummary
from groundwell.engine.tools.rendering import describe_freshness, fit_text, numbered
from groundwell.engine.tools.tool import Arguments, ToolContext, ToolOutput
from groundwell.text.labels import counted, one_line, paragraphs

# Tokens reserved for the reply's footer, which says what was left out and how fresh the index is.
_FOOTER_ROOM = 200


class ContextArguments(Arguments):
    recipe: Text | None = Field(default=None, max_length=200)
    """The recipe's name. With neither this nor a query, the recipes are listed."""
    params: dict[str, JsonValue] = Field(default_factory=dict)
    """The recipe's parameters."""
    query: Text | None = None
    """A subject to find further passages about."""
    budget: int = Field(default=12_000, ge=1000, le=20_000)
    """The most tokens to return."""


def assemble_context(context: ToolContext, arguments: ContextArguments) -> ToolOutput:
    budget = context.budget(arguments.budget)
    if arguments.recipe is None and arguments.query is None:
        recipes = context.backend.call(routes.RECIPES, RecipesRequest()).recipes
        listing = "\n".join(map(_describe, recipes)) or "No recipe is defined."
        return ToolOutput(fit_text(listing, "", budget, "Raise the budget."), None)

    reply = context.call(
        routes.CONTEXT,
        **arguments.model_dump(exclude={"budget"}),
        budget=budget - _FOOTER_ROOM,
        format="markdown",
        first_number=context.first_number,
    )
    text = paragraphs(
        (reply.text or "").rstrip("\n"),
        _omissions(reply.manifest),
        describe_freshness(reply.freshness),
    )
    hits = enumerate(reply.relevant_context, context.first_number)
    return ToolOutput(text, reply.freshness, [numbered(hit, number) for number, hit in hits])


def _describe(recipe: RecipeSummary) -> str:
    params = ", ".join(f"{p.name}{'' if p.required else '?'}: {p.type}" for p in recipe.params)
    return one_line(f"{recipe.name}({params}): {recipe.description}", 1000)


def _omissions(manifest: Manifest) -> str:
    if not manifest.dropped:
        return ""
    cuts = sum(entry.kind == "record" for entry in manifest.dropped)
    counts = {"record section": cuts, "passage": len(manifest.dropped) - cuts}
    listed = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    return f"Left out, as repeats or over the budget: {listed}. search_knowledge can find them."
