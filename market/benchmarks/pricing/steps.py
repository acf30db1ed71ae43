"""Sales without luck or stock-outs, and a price that is forced on a firm for a day."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...demand.equilibrium import SiteGame
from ...demand.logit import Logit
from ...events import Visited
from ...money import to_cents
from ...outlets import Slot, book_sales
from ...production import source

if TYPE_CHECKING:
    from ...model import Market


def sales_to_order(market: Market) -> None:
    """Each shop sells its expected share of the customers, and makes just that much, as far as its cash goes."""
    demand, day = market.rules.demand, market.clock.day
    for site, all_outlets in market.outlets_at.items():
        game = SiteGame(market.rules, site, day)
        assert isinstance(demand, Logit)
        customers, _ = demand.footfall(market, site)
        market.emit(Visited(site, customers))
        shops = [outlet for outlet in all_outlets if outlet.firm.active and outlet.is_shop]
        prices = {
            (s.id, slot.product): slot.price / 100 for s in shops for slot in s.slots if slot.product and slot.price
        }
        shares = game.shares(prices)
        for shop in shops:
            sold: dict[Slot, int] = {}
            for slot in shop.slots:
                if slot.product and slot.price:
                    cost = max(1, to_cents(market.rules.products[slot.product].cost))
                    if units := min(round(customers * shares[shop.id, slot.product]), shop.firm.books.cash // cost):
                        source(market, shop.firm, slot.product, units)
                        sold[slot] = units
            book_sales(market, shop, sold)


class _OwnPrices(dict[tuple[Slot, str], int | None]):
    """What the forced firm would have charged."""

    def __init__(self, market: Market) -> None:
        super().__init__()


def force_prices(market: Market) -> None:
    """For the morning, so that the shelves show the move, and again before the night's sales."""
    move = market.rules.forced_move
    if move is None or move.on_day != market.clock.day:
        return
    for id, prices in move.prices.items():
        for slot in market.firms[move.firm].outlets[id].slots:
            if slot.product and slot.product in prices and slot.price != (cents := to_cents(prices[slot.product])):
                market.part(_OwnPrices)[slot, slot.product] = slot.price
                slot.price = cents


def release_prices(market: Market) -> None:
    own = market.part(_OwnPrices)
    for (slot, product), price in own.items():
        if slot.product == product:
            slot.price = price
    own.clear()
