"""The OpenAPI document of the four functions, made from the route table and the models."""

from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from groundwell.api.agent import AgentEvent, AgentReply, AgentRequest
from groundwell.api.base import ErrorReply
from groundwell.api.indexing import IndexReply, ReindexRequest, WakeUp
from groundwell.engine.dispatch import OPERATIONS
from groundwell.settings import Settings

Schema = dict[str, Any]

_ERRORS = {
    400: ("InvalidRequest", "The request is malformed, over a limit or does not suit its scope."),
    401: ("Unauthorized", "The token or the signature is missing, wrong or expired."),
    403: ("Forbidden", "The caller's role may not do this."),
    404: ("NotFound", "The scope, document or recipe does not exist or is hidden from the caller."),
    409: ("Conflict", "The name is ambiguous, or the document is pending."),
    413: ("TooLarge", "The body, or what the model must be sent, is too large."),
    422: ("Unprocessable", "There is no text, the records do not fit, or the reply was blocked."),
    429: ("RateLimited", "The user has asked too often. `Retry-After` says how long to wait."),
    500: ("InternalError", "A setting, the database or Groundwell itself is at fault."),
    502: ("ProviderError", "A model provider refused, or gave no usable answer."),
    503: ("Unavailable", "The database or a provider is down, or the schema needs migrating."),
}
_INDEXERS = {
    "code-indexer": ("indexCode", {"contractId": {"type": "null"}}),
    "knowledge-ingest": ("indexKnowledge", {"projectId": {"type": "null"}}),
}
_INTRODUCTION = (
    "The four functions. RPCs such as `match_hybrid` are PostgREST's, and are in "
    "docs/reference/sql.md. "
    "Limits that are settings, such as the largest `limit`, are given at their defaults."
)
_EVENTS = (
    "With `stream`, server-sent events. This describes the `data` of one; its `event` is the same "
    "as its `type`. `done` or `error` comes last. Lines that start with a colon are keep-alives."
)


def document() -> Schema:
    requests = [*(route.request for route in OPERATIONS), AgentRequest, ReindexRequest, WakeUp]
    replies = [*(route.reply for route in OPERATIONS), AgentReply, IndexReply, ErrorReply]
    schemas, components = _describe(requests, [*replies, AgentEvent])
    components["AgentEvent"] = {**schemas[AgentEvent], "description": _EVENTS}
    _add_limits(components)

    operations = {
        f"/assemble-context{route.path}".rstrip("/"): _operation(
            _camel(route.path) or "assembleContext",
            route.summary,
            schemas[route.request],
            schemas[route.reply],
            required=bool(route.request.model_fields),
        )
        for route in OPERATIONS
    }
    agent = _operation("ask", "Answer with citations", schemas[AgentRequest], schemas[AgentReply])
    events = {"schema": {"$ref": "#/components/schemas/AgentEvent"}}
    agent["responses"]["200"]["content"]["text/event-stream"] = events
    operations["/agent-handler"] = agent
    for function, (name, own_scope) in _INDEXERS.items():
        reindex = {"allOf": [schemas[ReindexRequest], {"properties": own_scope}]}
        either = {"anyOf": [reindex, schemas[WakeUp]]}
        indexer = _operation(
            name, "Work through the queue", either, schemas[IndexReply], required=False
        )
        operations[f"/{function}"] = indexer | {"security": [{"bearer": []}, {"signature": []}]}

    api_url = {"default": "http://127.0.0.1", "description": "As `groundwell status` prints it."}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Groundwell",
            "version": version("groundwell"),
            "description": _INTRODUCTION,
            "license": {"name": "Apache-2.0", "identifier": "Apache-2.0"},
        },
        "servers": [{"url": "{apiUrl}/functions/v1", "variables": {"apiUrl": api_url}}],
        "security": [{"bearer": []}],
        "paths": {path: {"post": operation} for path, operation in operations.items()},
        "components": {
            "securitySchemes": {
                "bearer": {
                    "type": "http",
                    "scheme": "bearer",
                    "description": "A user's token, or the service key, which the indexers need.",
                },
                "signature": {
                    "type": "apiKey",
                    "in": "header",
                    "name": "X-Groundwell-Signature",
                    "description": "The HMAC-SHA256 of a `WakeUp`, as the database sends it.",
                },
            },
            "responses": {
                name: _response(text, schemas[ErrorReply]) for name, text in _ERRORS.values()
            },
            "schemas": dict(sorted(components.items())),
        },
    }


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _describe(requests: list[Any], replies: list[Any]) -> tuple[dict[Any, Schema], Schema]:
    """The schema of each type, and the components that they refer to."""
    modes: dict[Any, JsonSchemaMode] = dict.fromkeys(requests, "validation")
    modes |= dict.fromkeys(replies, "serialization")
    schemas, shared = TypeAdapter.json_schemas(
        [(kind, mode, TypeAdapter(kind)) for kind, mode in modes.items()],
        ref_template="#/components/schemas/{model}",
        schema_generator=_WithoutTitles,
    )
    return {kind: schemas[kind, mode] for kind, mode in modes.items()}, shared["$defs"]


def _operation(
    name: str, summary: str, request: Schema, reply: Schema, required: bool = True
) -> Schema:
    """A request that needs no field needs no body either."""
    errors = {
        str(status): {"$ref": f"#/components/responses/{error}"}
        for status, (error, _) in _ERRORS.items()
    }
    body = {"required": required, "content": {"application/json": {"schema": request}}}
    return {
        "operationId": name,
        "summary": summary,
        "requestBody": body,
        "responses": {"200": _response("The reply.", reply), **errors},
    }


def _response(description: str, schema: Schema) -> Schema:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _camel(path: str) -> str:
    first, *rest = path.strip("/").split("-")
    return first + "".join(word.title() for word in rest)


def _add_limits(components: dict[str, Schema]) -> None:
    defaults = Settings()
    for name, schema in components.items():
        fields = schema.get("properties", {}) if name.endswith("Request") else {}
        limits = {
            "waitMs": {"maximum": defaults.max_wait_ms},
            "query": {"maxLength": defaults.max_query_characters},
            "prompt": {"maxLength": defaults.max_query_characters},
            "history": {"maxItems": defaults.max_history_turns},
            "offset": {"maximum": defaults.max_offset} if "query" in fields else {},
            "limit": {"maximum": defaults.max_limit} if "query" in fields else {},
        }
        for field in fields.keys() & limits.keys():
            fields[field] |= limits[field]
