"""Fields' docstrings as their descriptions, read from the source only when they are wanted.

Pydantic's `use_attribute_docstrings` reads them at import, which was a third of a function's own
cold start.
"""

import ast
import functools
import inspect
import sys
from itertools import pairwise

from pydantic import BaseModel, GetJsonSchemaHandler
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema


class Documented(BaseModel):
    @classmethod
    def field_descriptions(cls) -> dict[str, str]:
        """By name. A field that is declared again keeps only its own docstring."""
        found: dict[str, str | None] = {}
        for base in reversed(cls.__mro__):
            if issubclass(base, Documented):
                found |= _docstrings(base.__module__).get(base.__name__, {})
        return {name: text for name, text in found.items() if text and name in cls.model_fields}

    @classmethod
    def __get_pydantic_json_schema__(
        cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler, /
    ) -> JsonSchemaValue:
        schema = handler(core_schema)
        properties = handler.resolve_ref_schema(schema)["properties"]
        for name, description in cls.field_descriptions().items():
            if (key := cls.model_fields[name].alias or name) in properties:
                properties[key] = properties[key] | {"description": description}
        return schema


@functools.cache
def _docstrings(module: str) -> dict[str, dict[str, str | None]]:
    """By class, then by field."""
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {
        node.name: {
            field.target.id: _text_of(following)
            for field, following in pairwise([*node.body, ast.Pass()])
            if isinstance(field, ast.AnnAssign) and isinstance(field.target, ast.Name)
        }
        for node in ast.walk(tree)
        if isinstance(node, ast.ClassDef)
    }


def _text_of(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Expr(ast.Constant(str(text))):
            return inspect.cleandoc(text)
    return None
