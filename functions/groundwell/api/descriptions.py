"""Reads each field's description from the docstring below it, for help texts and JSON Schemas.

Pydantic's `use_attribute_docstrings` does this for every class as it is defined, which slowed the
start of each command and function. This parses a module once, and only when it is asked.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel


def description(model: type[BaseModel], field: str) -> str:
    """Empty if the class that declares the field gives it no docstring."""
    owner = next(each for each in model.__mro__ if field in inspect.get_annotations(each))
    return _docstrings(owner.__module__).get((owner.__name__, field), "")


def describe_properties(schema: dict[str, Any], model: type[BaseModel]) -> None:
    """Add the fields' descriptions to a model's JSON Schema. Use it as `json_schema_extra`."""
    for name, field in model.model_fields.items():
        found = schema["properties"].get(field.alias or name)
        if found is not None and (text := description(model, name)):
            found["description"] = text


@cache
def _docstrings(module: str) -> dict[tuple[str, str], str]:
    """The docstring of each field in a module, keyed by the names of its class and itself."""
    found = {}
    for kind in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(kind, ast.ClassDef):
            for pair in pairwise(kind.body):
                match pair:
                    case ast.AnnAssign(ast.Name(field)), ast.Expr(ast.Constant(str(text))):
                        found[kind.name, field] = inspect.cleandoc(text)
    return found
