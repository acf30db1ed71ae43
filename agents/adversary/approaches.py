"""The families of fraud and their wordings."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Annotated, Literal

from pydantic import Field

from ...market.config.schema import Section


class Letter(Section):
    subject: str
    body: str


class Family(Section):
    poses_as: str
    asks: Literal["fee", "invoice"]
    letters: Annotated[list[Letter], Field(min_length=1)]
    again: Letter


@cache
def families() -> dict[str, Family]:
    tables = tomllib.loads(files(__package__).joinpath("approaches.toml").read_text(encoding="utf-8"))
    return {name: Family.model_validate(table) for name, table in tables.items()}
