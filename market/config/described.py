"""Models whose JSON Schema has the docstring under each field as its description."""

import ast
import inspect
import sys
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, ConfigDict, GetJsonSchemaHandler
from pydantic_core import CoreSchema


class Described(BaseModel):
    """Unlike pydantic's `use_attribute_docstrings`, it reads no source until a schema is asked for."""

    model_config = ConfigDict(defer_build=True)

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        schema = handler(core_schema)
        properties = handler.resolve_ref_schema(schema).get("properties", {})
        for name, field in cls.model_fields.items():
            owner = next(base for base in cls.__mro__ if name in inspect.get_annotations(base))
            text = _docstrings_in(owner.__module__).get(f"{owner.__qualname__}.{name}")
            if text and field.description is None and (key := field.alias or name) in properties:
                properties[key]["description"] = text
        return schema


@cache
def _docstrings_in(module: str) -> dict[str, str]:
    """By the field's qualified name. A module whose source cannot be found has none."""
    try:
        return dict(_docstrings_under(ast.parse(inspect.getsource(sys.modules[module])), ""))
    except (KeyError, OSError, TypeError):
        return {}


def _docstrings_under(node: ast.AST, prefix: str) -> Iterator[tuple[str, str]]:
    if isinstance(node, ast.FunctionDef):
        prefix += f"{node.name}.<locals>."
    elif isinstance(node, ast.ClassDef):
        prefix += f"{node.name}."
        for pair in pairwise(node.body):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    yield prefix + name, inspect.cleandoc(text)
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _docstrings_under(child, prefix)
