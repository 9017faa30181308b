"""`assemble-context`: a recipe's payload."""

from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from groundwell.api.base import Count, Freshness, Jsonb, Message, Request, Text, is_none
from groundwell.api.filters import RowsRequest, Select
from groundwell.api.search import Hit

Format = Literal["json", "markdown"]


class ContextRequest(RowsRequest):
    """Give `recipe`, `query` or both. `sources` and `where` apply to passages, not to records."""

    recipe: Text | None = Field(default=None, max_length=200)
    """The recipe's name. Without one, only `query` is searched."""
    params: Jsonb = Field(default_factory=dict)
    """The recipe's parameters."""
    query: Text | None = None
    """One more thing to search for, as a topic named `query`."""
    topics: list[Text] | None = None
    """Search only these of the recipe's topics. An empty list fetches the records alone."""
    select: Select | None = None
    """Live columns to give with every passage, as its `row`."""
    budget: Count | None = None
    """The most tokens to return, in place of the recipe's own budget."""
    format: Format = "json"
    """`markdown` adds `text`, ready for a prompt, and holds that text to the budget."""
    first_number: Count = 1
    """The number of the first source in `text`, for a prompt that has numbered others already."""

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        if self.recipe is None and self.query is None:
            raise ValueError("give a recipe, a query or both")
        if self.recipe is None and (self.params or self.topics):
            raise ValueError("params and topics need a recipe")
        if self.recipe is not None and self.collection == "code":
            raise ValueError("a recipe searches knowledge: give contractId, not projectId")
        return self


class ManifestEntry(Message):
    kind: Literal["record", "passage"]
    name: str
    """A record's key, or a passage's path."""
    tokens: int
    topic: str | None = None
    reason: str | None = None
    """Why it was dropped, or how it was shortened."""
    section: str | None = None
    """For a cut from a record, the section; for a passage, its heading."""
    source: str | None = None
    source_id: str | None = None
    start: int | None = None
    end: int | None = None


class Manifest(Message):
    budget: int
    tokens: int
    """The size of what goes to the model: `text` if there is one, or else the reply as compact
    JSON without `manifest` and `freshness`. Never more than `budget`."""
    included: list[ManifestEntry]
    dropped: list[ManifestEntry]
    missing: list[str]
    """The keys whose record does not exist yet, and is null."""


class ContextPassage(Hit):
    topic: str


class ContextReply(Message):
    """The reply also has each of the recipe's records, under its own key."""

    model_config = ConfigDict(extra="allow")

    relevant_context: list[ContextPassage]
    manifest: Manifest
    freshness: Freshness
    text: str | None = Field(default=None, exclude_if=is_none)
    """With `format: "markdown"`. It numbers the passages of `relevantContext` in order."""


class RecipesRequest(Request):
    """Takes no fields."""


class RecipeParameter(Message):
    name: str
    type: str
    required: bool
    description: str


class RecipeSummary(Message):
    name: str
    description: str
    budget: int
    params: list[RecipeParameter]
    topics: list[str]


class RecipesReply(Message):
    recipes: list[RecipeSummary]
