from typing import Annotated, Literal, TypeAliasType, get_args, get_origin

from pydantic import BeforeValidator

import vendmarket.harness.sweeps.experiment  # noqa: F401 (with it, every table of settings is defined)
from vendmarket.market.config.schema import Section
from vendmarket.market.tools.base import Arguments


def descendants(kind):
    return [each for child in kind.__subclasses__() for each in (child, *descendants(child))]


def takes_true_as_one(kind, guards=()):
    if kind in (int, float):
        return not any(isinstance(guard, BeforeValidator) for guard in guards)
    if isinstance(kind, TypeAliasType):
        return takes_true_as_one(kind.__value__)
    if get_origin(kind) is Annotated:
        return takes_true_as_one(get_args(kind)[0], get_args(kind)[1:])
    return get_origin(kind) is not Literal and any(map(takes_true_as_one, get_args(kind)))


def test_no_setting_or_argument_reads_true_as_a_number():
    tables = [
        each for each in descendants(Section) + descendants(Arguments) if each.__module__.startswith("vendmarket")
    ]
    assert len(tables) > 100
    assert takes_true_as_one(list[int | None])
    assert not [
        f"{table.__name__}.{key}"
        for table in tables
        for key, field in table.model_fields.items()
        if takes_true_as_one(field.annotation, field.metadata)
    ]
