"""A price that is forced on a firm for one day, to test whether its rivals punish a cut."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..accounting.money import to_cents
from ..goods.outlets import Slot
from ..plugin import step

if TYPE_CHECKING:
    from ..model import Market


class _OwnPrices:
    """What the forced firm would have charged."""

    def __init__(self, market: Market) -> None:
        self.by_slot: dict[tuple[Slot, str], int | None] = {}


@step("forced_move")
def force_prices(market: Market) -> None:
    """For the morning, so that the shelves show the move, and again before the night's sales."""
    move = market.rules.forced_move
    if move is None or move.on_day != market.clock.day:
        return
    outlets = market.firms[move.firm].outlets
    for id, prices in move.prices.items():
        # The firm may have sold that machine.
        for slot in outlets[id].slots if id in outlets else ():
            if slot.product and slot.product in prices and slot.price != (cents := to_cents(prices[slot.product])):
                market.state(_OwnPrices).by_slot[slot, slot.product] = slot.price
                slot.price = cents


@step()
def release_prices(market: Market) -> None:
    own = market.state(_OwnPrices).by_slot
    for (slot, product), price in own.items():
        if slot.product == product:
            slot.price = price
    own.clear()
