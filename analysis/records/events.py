"""Turning stored events back into the dataclasses of `market/events.py`."""

from dataclasses import MISSING, fields
from functools import cache
from typing import Any, Literal, get_origin, get_type_hints

from pydantic import TypeAdapter
from pydantic_core import SchemaValidator, core_schema

from ...market import events
from ...market.events import Event

KERNEL_EVENTS = {kind.type: kind for kind in Event.__subclasses__() if vars(events).get(kind.__name__) is kind}
"""By type. A log can also hold events of a plug-in's own types."""


@cache
def validator_of(kind: type[Event]) -> SchemaValidator:
    """Unlike pydantic's own, it fills in the id and the time, which are not arguments. Unknown keys are ignored."""
    hints, stored = get_type_hints(kind), list[core_schema.DataclassField]()
    for field in fields(kind):
        schema = _schema_of(hints[field.name])
        if field.init and field.default is not MISSING:
            schema = core_schema.with_default_schema(schema, default=field.default)
        stored.append(core_schema.dataclass_field(field.name, schema))
    arguments = core_schema.dataclass_args_schema(kind.__name__, stored)
    return SchemaValidator(core_schema.dataclass_schema(kind, arguments, [each["name"] for each in stored], slots=True))


def _schema_of(hint: Any) -> core_schema.CoreSchema:
    """A later release may add to a list of choices, so any text is taken for one."""
    is_choice = get_origin(getattr(hint, "__value__", hint)) is Literal
    return TypeAdapter(str if is_choice else hint).core_schema
