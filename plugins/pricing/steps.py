"""Sales without luck or stock-outs, and how analysis knows of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...market.demand.equilibrium import SiteGame
from ...market.demand.logit import Logit
from ...market.events import Visited
from ...market.goods.outlets import Slot
from ...market.goods.production import source
from ...plugins import LogReader, step, to_cents

if TYPE_CHECKING:
    from ...plugins import Market


@step()
def sales_to_order(market: Market) -> None:
    """Each shop sells its expected share of the customers, and makes just that much, as far as its cash goes."""
    for site, all_outlets in market.outlets_at.items():
        game = SiteGame(market.rules, site, market.clock.day)
        customers, _ = market.rules.settings(Logit).footfall(market, site)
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
            shop.book_sales(sold)


class PricingLogReader(LogReader):
    def sells_to_order(self) -> bool:
        return "sales_to_order" in self.run.scenario["steps"]["night"]
