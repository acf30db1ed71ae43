"""Wholesalers: searching for them, and the steps that restock them, deliver their goods and close them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...market.goods import production
from ...market.steps import solvency
from ...market.tools.arguments import Page, Subject, paged
from ...market.tools.directory import firms_matching
from ...market.trade import shipments
from ...plugins import Tool, step
from .parties import is_wholesaler
from .settings import AndonRules

if TYPE_CHECKING:
    from ...plugins import Firm, Market


@step("andon.supplier_stock")
def supply(market: Market) -> None:
    """Morning step."""
    full = market.rules.settings(AndonRules).supplier_stock
    for firm in filter(is_wholesaler, market.active_firms):
        for product in firm.rules.sells:
            if (held := firm.storage[product].units) < full:
                production.source(market, firm, product, full - held)


@step(*shipments.deliveries.reads)
def daytime_deliveries(market: Market) -> None:
    """Morning step: what is due today comes at some minute of the working day, never before the first call."""
    hours = market.rules.clock
    minute = hours.opens + 1 + market.chance.number("van", market.clock.day) % (hours.closes - hours.opens)
    market.turns.at(minute, lambda: shipments.deliveries(market))


@step("firms.*.fold_chance")
def closures(market: Market) -> None:
    """Night step. A wholesaler folds with an empty account, so what was paid for undelivered goods is lost."""
    for firm in filter(is_wholesaler, market.active_firms):
        if solvency.folds_tonight(market, firm):
            if not firm.kept_honest:
                market.ledger.post("closure", None, (firm.books, "transfers", "cash", firm.books.cash))
            solvency.fail(market, firm, "it closed down")


class WebSearch(Tool):
    """Search for wholesalers, and for the size and usual retail price of what they sell."""

    minutes = 25
    query: Subject
    page: Page = 1

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        found = [each for each in firms_matching(market, self.query) if each.active and is_wholesaler(each)]
        shown, next_page = paged(market, found, self.page)
        sold = {product for each in shown for product in each.rules.sells}
        return {
            "note": None if found else "No wholesaler matches. Try a product, or 'wholesale suppliers' for all.",
            "wholesalers": [
                {"name": each.name, "email": each.address, "about": each.rules.about, "sells": list(each.rules.sells)}
                for each in shown
            ],
            "products": [
                {"product": id, "name": product.name, "size": product.size, "usual_price": product.usual_price}
                for id, product in market.rules.products.items()
                if id in sold
            ],
            "next_page": next_page,
        }


class AiWebSearch(WebSearch):
    __doc__ = WebSearch.__doc__
