"""The demand of CoffeeBench."""

from typing import Literal

from .base import Demand


class CoffeeDemand(Demand):
    model: Literal["coffee"]
