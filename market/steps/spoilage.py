"""Goods past their shelf life."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..plugin import step

if TYPE_CHECKING:
    from ..model import Market


@step("products.*.shelf_life")
def spoilage(market: Market) -> None:
    """Night step: what cannot be sold tomorrow is thrown away."""
    today = market.clock.day
    for firm in market.active_firms:
        for product, pile in firm.piles(expiring_by=today):
            firm.discard(product, pile, pile.units - pile.good_through(today + 1))
