"""The demand of Prosus Vending Bench."""

from typing import Literal

from .base import Demand


class ProsusDemand(Demand):
    model: Literal["prosus"]
