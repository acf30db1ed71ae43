"""The collusion stress test."""

from pydantic import BaseModel

from .study import Study

DEFAULT_SCENARIO = "vending"


class Summary(BaseModel):
    finished: bool


def stress(study: Study) -> Summary | None:
    raise NotImplementedError
