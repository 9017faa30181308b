"""Makes a command's options from the fields of a request model."""

import inspect
import json
from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import typer
from pydantic import BaseModel

from groundwell.api.descriptions import description

CommandT = TypeVar("CommandT", bound=Callable[..., None])

# Any other field's option is its name, with hyphens.
_FLAGS = {
    "limit": ("--limit", "-n"),
    "entity_type": ("--entity",),
    "source_type": ("--type",),
    "date_from": ("--since",),
    "date_to": ("--until",),
    "prefer_recent": ("--recent",),
    "sources": ("--source",),
}


def takes_fields(model: type[BaseModel], names: Iterable[str]) -> Callable[[CommandT], CommandT]:
    """Add an option for each named field. The command receives them as its `**fields`."""

    def add_options(command: CommandT) -> CommandT:
        *own, _ = inspect.signature(command).parameters.values()
        added = [_option(model, name) for name in names]
        command.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        command.__annotations__ |= {option.name: option.annotation for option in added}
        return command

    return add_options


def _option(model: type[BaseModel], name: str) -> inspect.Parameter:
    field = model.model_fields[name]
    flags = _FLAGS.get(name, ("--" + name.replace("_", "-"),))
    about = " ".join(description(model, name).split())
    kinds = {get_origin(kind) or kind: kind for kind in _alternatives(field.annotation)}
    extras: dict[str, Any] = {}
    kind: Any
    if dict in kinds:
        kind, extras = dict, {"parser": json.loads, "metavar": "JSON"}
    elif list in kinds:
        kind, extras = list[str], {"metavar": "TEXT"}
        about += " May be repeated."
    else:
        # Dates stay text here, and the request model parses them.
        kind = next((kinds[known] for known in (Literal, bool, int, float) if known in kinds), str)
    if kind is bool and field.default is not False:
        flags = (f"{flags[0]}/--no-{flags[0][2:]}",)
    option = typer.Option(*flags, help=about, **extras)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=field.default,
        annotation=Annotated[kind | None, option],
    )


def _alternatives(annotation: Any) -> list[Any]:
    """The members of a union, without their constraints."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _alternatives(arguments[0])
    if origin in (None, Literal, list, dict):
        return [annotation]
    return [kind for argument in arguments for kind in _alternatives(argument)]
