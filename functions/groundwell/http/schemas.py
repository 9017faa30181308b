"""JSON Schemas of the messages, with the rules that pydantic's own leave out."""

from collections.abc import Iterable
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, JsonSchemaValue
from pydantic_core import core_schema

Schema = dict[str, Any]


def _given(*names: str, kind: str | list[str] = "string") -> Schema:
    return {"required": list(names), "properties": {name: {"type": kind} for name in names}}


def _absent(*names: str) -> Schema:
    return {"properties": {name: {"type": "null"} for name in names}}


def _all(*rules: Schema) -> Schema:
    return {"allOf": list(rules)}


def _any(*rules: Schema) -> Schema:
    return {"anyOf": list(rules)}


def _key(name: str) -> Schema:
    return _given(name, kind=["string", "integer"])


def _parts(roles: list[str], without: str) -> Schema:
    parts = {"type": "array", "items": _absent(without)}
    fields = {"role": {"enum": roles}, "content": {"type": "null"}, "parts": parts}
    return {"required": ["parts"], "properties": fields}


_ONE_SCOPE = _any(
    _all(_key("projectId"), _absent("contractId")), _all(_key("contractId"), _absent("projectId"))
)
_NO_RECIPE = {"recipe": {"type": "null"}, "params": {"maxProperties": 0}, "topics": {"maxItems": 0}}
_SOME_HISTORY = {"required": ["history"], "properties": {"history": {"minItems": 1}}}

# What each validator demands, by its name. One that JSON Schema cannot say is not here.
_RULES: dict[str, Schema] = {
    "_names_one_scope": _ONE_SCOPE,
    "_names_a_document": _any(_given("path"), _key("sourceId")),
    "_names_something": _any(_given("path"), _key("sourceId"), _given("qualifiedName")),
    "_names_a_row_or_nothing": _any(
        _all(_key("fileId"), _ONE_SCOPE), _absent("fileId", "projectId", "contractId")
    ),
    "_asks_something": _any(_given("prompt"), _SOME_HISTORY),
    "_asks_for_something": _any(
        _all(_given("recipe"), _absent("projectId")),
        _all(_given("query"), {"properties": _NO_RECIPE}),
    ),
    "_fits_its_role": _any(
        _all(_given("content"), _absent("parts")),
        _parts(["user"], without="functionCall"),
        _parts(["assistant", "model"], without="functionResponse"),
    ),
    "_holds_one_thing": _any(
        _absent("text", "functionCall"),
        _absent("text", "functionResponse"),
        _absent("functionCall", "functionResponse"),
    ),
}
# What the jobs demand, by request.
_SCOPE_RULES = {
    "ArchitectureRequest": _key("projectId"),
    "SearchRequest": _any(_key("projectId"), _absent("entityType")),
    "WhyRequest": _any(_key("projectId"), _absent("entityType")),
    "SourceRequest": _any(_key("projectId"), _absent("qualifiedName")),
}
_NOT_BLANK_AND_NO_NUL = r"^\s*[^\s\x00][^\x00]*$"


class _Generator(GenerateJsonSchema):
    def function_after_schema(
        self, schema: core_schema.AfterValidatorFunctionSchema
    ) -> JsonSchemaValue:
        described = super().function_after_schema(schema)
        name = getattr(schema["function"]["function"], "__name__", "")
        if name == "_not_blank":
            described["pattern"] = _NOT_BLANK_AND_NO_NUL
        elif name in _RULES:
            described.setdefault("allOf", []).append(_RULES[name])
        return described

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def describe(
    requests: Iterable[Any], replies: Iterable[Any]
) -> tuple[dict[Any, Schema], dict[str, Schema]]:
    """The schema of each type, and the components that they refer to."""
    modes: dict[Any, JsonSchemaMode] = dict.fromkeys(requests, "validation")
    modes |= dict.fromkeys(replies, "serialization")
    schemas, shared = TypeAdapter.json_schemas(
        [(kind, mode, TypeAdapter(kind)) for kind, mode in modes.items()],
        ref_template="#/components/schemas/{model}",
        schema_generator=_Generator,
    )
    for name, rule in _SCOPE_RULES.items():
        shared["$defs"][name]["allOf"].append(rule)
    return {kind: schemas[kind, mode] for kind, mode in modes.items()}, shared["$defs"]
