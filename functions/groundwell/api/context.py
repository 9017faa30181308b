"""`assemble-context`: a recipe's payload."""

from typing import Literal

from pydantic import ConfigDict, Field, JsonValue

from groundwell.api.base import Count, Freshness, Message, Request, ScopedRequest, Text
from groundwell.api.search import Hit


class ContextRequest(ScopedRequest):
    recipe: Text | None = None
    params: dict[str, JsonValue] = Field(default_factory=dict)
    query: Text | None = None
    budget: Count | None = None
    format: Literal["json", "markdown"] = "json"


class ManifestEntry(Message):
    kind: Literal["record", "passage"]
    name: str
    """A record's key, or a passage's path."""
    tokens: int
    topic: str | None = None
    reason: str | None = None


class Manifest(Message):
    budget: int
    tokens: int
    included: list[ManifestEntry]
    dropped: list[ManifestEntry]
    missing: list[str]


class ContextPassage(Hit):
    topic: str


class ContextReply(Message):
    """The recipe's own keys stand beside these."""

    model_config = ConfigDict(extra="allow")

    relevant_context: list[ContextPassage]
    manifest: Manifest
    freshness: Freshness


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
