"""Every setting. Each is read from `GROUNDWELL_<NAME>` and from nowhere else."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError

from groundwell.errors import ConfigurationError, InvalidRequestError, limit_exceeded

PREFIX = "GROUNDWELL_"
MEGABYTE = 1024 * 1024


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    # Where things are
    home: Path = Field(default_factory=lambda: Path.home() / ".groundwell")
    """The embedded stack's data folder."""
    idle_stop_seconds: int = Field(default=600, ge=0)
    """A stack that `groundwell mcp` started stops after this long with no client. 0 means never."""
    supabase_url: str | None = None
    """A Supabase project's API URL. Commands use the embedded stack unless this is set."""
    replica_url: str | None = None
    """A read replica's API URL. The functions then send searches there, unless they wait."""
    functions_url: str | None = None
    """Where the functions are served: a URL in which `{name}` stands for a function's name, or
    `NAME=URL` pairs with commas between them, as `groundwell deploy` prints."""
    database_url: str | None = Field(default=None, repr=False)
    """A direct connection to that project, for migrations and for `index` and `ingest`."""
    anon_key: str | None = Field(default=None, repr=False)
    """The project's publishable (or legacy anon) key."""
    service_key: str | None = Field(default=None, repr=False)
    """The project's secret (or legacy service role) key. Of the functions, only the indexers
    hold it."""
    access_token: str | None = Field(default=None, repr=False)
    """A user's token. Commands and the MCP server then read as that user, not as the service."""
    signing_secret: str | None = Field(default=None, repr=False)
    """Verifies wake-ups. During a rotation, give both secrets with a comma between them.
    `groundwell deploy` sets this in the indexers itself, from Vault."""
    mcp_token: str | None = Field(default=None, repr=False)
    """The Bearer token that `groundwell mcp --http` requires. Without one it stays on loopback."""
    cors_origins: str = ""
    """Comma-separated origins whose pages may call the functions and MCP, or `*`."""

    # Models
    embedding_model: str | None = None
    """The embedded stack's model for both collections: `local`, `none`, `gemini`, `openai` or
    `PROVIDER:NAME@DIMENSIONS`. A new home starts with `local`. A deploy gives it to a collection
    that has no model."""
    code_model: str | None = None
    """The same, for the code collection alone."""
    knowledge_model: str | None = None
    """The same, for the knowledge collection alone."""
    gemini_api_key: str | None = Field(default=None, repr=False)
    """The key for Gemini embeddings and chat."""
    gemini_base_url: str | None = None
    """Another address for the Gemini API, such as a proxy."""
    openai_api_key: str | None = Field(default=None, repr=False)
    """The key for OpenAI embeddings and chat."""
    openai_base_url: str | None = None
    """The address of an OpenAI-compatible server."""
    provider_timeout_seconds: PositiveFloat = 30
    """How long one embedding request may take."""
    query_timeout_seconds: PositiveFloat = 4
    """How long embedding a query may take. After two tries, search goes on with keywords."""
    embedding_window_bytes: int | None = Field(default=None, ge=64)
    """The longest input to a hosted embedding model; longer text is embedded in pieces. By
    default a known model's window, and 2,040 for any other."""

    # Reranking
    rerank_model: str | None = None
    """The reranker for searches that ask for one: an ONNX cross-encoder's name on Hugging Face, or
    the absolute path of its folder. With `GROUNDWELL_RERANK_URL`, the server's name for a model."""
    rerank_url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    """The full address of a server's `/rerank` route, in place of a local model."""
    rerank_api_key: str | None = Field(default=None, repr=False)
    """The Bearer token for that server."""
    rerank_depth: PositiveInt = Field(default=20, le=200)
    """How many of a search's first hits are reranked. At most 200."""
    rerank_timeout_seconds: PositiveFloat = 5
    """How long reranking may take. After that, search answers in its own order."""

    # Chat
    chat_model: str | None = None
    """`gemini`, `openai`, `none` or `PROVIDER:NAME`. By default, the provider that has a key."""
    thinking_level: Literal["low", "medium", "high", "default"] = "low"
    """How long Gemini thinks; `default` leaves it to the model."""
    reasoning_effort: str | None = None
    """Sent to OpenAI-compatible servers. By default `none` for the OpenAI models that call tools
    only with that, and nothing for others."""
    chat_timeout_seconds: PositiveFloat = 90
    """How long a chat model may stay silent."""
    chat_budget: int = Field(default=64_000, ge=3000)
    """The most tokens sent to a chat model in one call. Keep it below the model's window."""
    max_answer_tokens: PositiveInt = 16_384
    """The most tokens that a chat model may write in one call, thinking included."""
    agent_deadline_seconds: PositiveFloat = 180
    """After this long, the agent stops calling tools and answers with what it has."""
    agent_instructions: str = ""
    """Added to the agent's system prompt, such as your product's name and tone."""

    # Workers
    worker_deadline_seconds: PositiveFloat = 240
    """A worker takes no new work after this long. A deploy sets the cloud's timeout from it."""

    # Deployment
    deploy_name: str = Field(default="groundwell", pattern=r"^[a-z]([a-z0-9-]{0,11}[a-z0-9])?$")
    """Starts the name of every cloud resource: up to 13 lower-case letters, digits and hyphens.
    Give each Supabase project its own."""
    deploy_folder: Path = Field(default_factory=lambda: Path.home() / ".groundwell-deployments")
    """Where OpenTofu's files and state are kept."""
    deploy_max_requests: PositiveInt = 96
    """The most requests that `assemble-context` and `agent-handler` each serve at once."""
    gcp_project: str | None = None
    """The id of the Google Cloud project to deploy to."""
    gcp_region: str | None = None
    """Its region, such as `us-east1`. Choose the one nearest to the database."""
    aws_region: str | None = None
    """The AWS region to deploy to, such as `us-east-1`."""
    aws_reserve_concurrency: bool = True
    """Whether to reserve, and so to limit, each Lambda function's concurrency. A new account's
    quota may be too low for that."""

    # Limits
    max_code_bytes: PositiveInt = 2 * MEGABYTE
    """The largest code file."""
    max_document_bytes: PositiveInt = 50 * MEGABYTE
    """The largest knowledge document."""
    max_pdf_pages: PositiveInt = 2000
    """The most pages in a PDF."""
    max_unpacked_bytes: PositiveInt = 200 * MEGABYTE
    """The most that an Office or OpenDocument file may unpack to."""
    max_extracted_characters: PositiveInt = 100_000_000
    """The most text that may be extracted from one document."""
    max_read_seconds: PositiveInt = 90
    """How long reading one document may take."""
    max_read_memory_bytes: PositiveInt = 1024 * MEGABYTE
    """The most memory that reading one document may take."""
    max_body_bytes: PositiveInt = 4 * MEGABYTE
    """The largest request body."""
    max_body_depth: PositiveInt = 64
    """The deepest nesting in a request body."""
    max_query_characters: PositiveInt = Field(default=20_000, le=200_000)
    """The longest query or prompt. At most 200,000."""
    max_limit: PositiveInt = Field(default=200, le=2000)
    """The most hits that one search may ask for. At most 2,000."""
    max_offset: int = Field(default=1000, ge=0, le=5000)
    """The largest `offset` of a search. At most 5,000."""
    max_wait_ms: PositiveInt = 120_000
    """The longest `waitMs`."""
    max_replica_url_bytes: PositiveInt = 8000
    """The longest URL sent to a replica. A search that needs more goes to the primary."""
    max_history_turns: PositiveInt = 200
    """The most turns in a conversation's history."""
    max_agent_steps: PositiveInt = 12
    """The most model calls for one answer."""
    max_agent_calls_per_minute: PositiveInt = 60
    """The most `agent-handler` requests by one user in a minute."""
    max_embedded_characters_per_minute: PositiveInt = 60_000
    """The most characters of queries that one process embeds for one user in a minute, or for all
    callers who are not signed in. Past it, searches use keywords. The service key has no limit."""
    max_reranked_characters_per_minute: PositiveInt = 600_000
    """The same for reranking. Past it, hits keep the search's own order."""

    @property
    def allowed_origins(self) -> set[str]:
        return {origin.strip().rstrip("/") for origin in self.cors_origins.split(",")} - {""}

    def enforce(self, limit: str, actual: int, what: str) -> None:
        """Refuse a request in which `what` is over the limit of that name."""
        if actual > getattr(self, limit):
            raise InvalidRequestError(
                limit_exceeded(what, actual, limit, getattr(self, limit)),
                "Ask for less, or raise the limit.",
                code="limit_exceeded",
            )

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> Self:
        """Read the settings; an empty variable counts as unset."""
        given = {name: environment.get(PREFIX + name.upper()) for name in cls.model_fields}
        try:
            return cls.model_validate({name: value for name, value in given.items() if value})
        except ValidationError as error:
            first = error.errors()[0]
            variable = PREFIX + str(first["loc"][0]).upper()
            raise ConfigurationError(
                f"{variable} is not valid: {first['msg']}.", "Correct it or unset it."
            ) from None
