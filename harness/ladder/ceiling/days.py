"""Reading a seed's luck without playing it."""

from collections.abc import Iterator

from ....market.model import Market
from ....market.parts import STEPS


def mornings(market: Market) -> Iterator[int]:
    """Take an unplayed market to each day in turn, with that day's weather."""
    for day in range(1, market.rules.days + 1):
        market.clock.day = day
        for step in market.rules.steps.morning:
            STEPS[step](market)
        market.drain()
        yield day
