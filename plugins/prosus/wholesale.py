"""Suppliers' prices, and the tools that find suppliers and buy from them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from math import exp, log
from random import Random
from typing import TYPE_CHECKING, Any

from ...market.accounting.money import format_cents
from ...market.errors import InvalidArguments, NotFound, Unavailable, short_repr
from ...market.events import LineItem
from ...market.goods.production import source
from ...market.trade import deals
from ...market.trade.records import Terms, total_of
from ...plugins import Rules, to_cents
from .business import Business, StrictTool, Whole
from .reading import tokens
from .settings import ProsusRules

if TYPE_CHECKING:
    from ...plugins import Firm, Market

FIRST_ORDER = 1001


def quote(rules: Rules, supplier: str, product: str, quantity: int, rounds: int) -> float:
    """The unit price before the week's discount."""
    terms, pricing = rules.settings(ProsusRules).suppliers[supplier], rules.settings(ProsusRules).pricing
    listed = round(rules.products[product].cost * terms.markup, 2)
    floor = round(listed * terms.floor, 2)
    volume = min(pricing.volume_cap, pricing.volume_weight * log(1 + quantity / pricing.volume_units))
    return round(listed - (listed - floor) * min(1, 1 - exp(-terms.pace * rounds) + volume), 2)


def offer(business: Business, supplier: str, product: str, quantity: int) -> tuple[int, float]:
    """Today's unit price in cents, and the discount that is in it."""
    market, pricing = business.market, business.rules.pricing
    key = f"offers:{market.seed}:{_week(business)}:{supplier}:{product}"
    discount = _discount(key, pricing.offer_chance, tuple(pricing.discounts))
    price = quote(market.rules, supplier, product, quantity, business.rounds[supplier, product])
    return max(1, to_cents(price * (1 - discount))), discount


@lru_cache(maxsize=1024)
def _discount(key: str, chance: float, discounts: tuple[float, ...]) -> float:
    """Cached, because seeding a stream costs more than all the rest of a quote."""
    luck = Random(key)
    return luck.choice(discounts) if luck.random() < chance else 0.0


def buy(business: Business, supplier_id: str, basket: Mapping[str, int]) -> dict[str, Any]:
    market, firm, supplier = business.market, business.firm, _trading_supplier(business, supplier_id)
    if not basket:
        raise InvalidArguments("The order is empty. Give product ids and quantities.")
    for product, quantity in basket.items():
        if product not in supplier.rules.sells:
            raise NotFound(f"{supplier.name} does not carry {short_repr(product)}. check_offers lists its product ids.")
        _check_quantity(business, quantity)
    lines = [LineItem(id, units, offer(business, supplier.id, id, units)[0]) for id, units in basket.items()]
    rules, shipping = business.rules.suppliers[supplier.id], supplier.rules.shipping
    if not (minimum := to_cents(rules.minimum_order)) <= total_of(lines) <= firm.books.cash:
        raise InvalidArguments(
            f"The total must be at least the minimum order of {format_cents(minimum)}, and within your balance."
        )

    due = market.clock.day + business.luck.randint(*rules.lead_days)
    if business.luck.random() < shipping.late_chance:
        due += business.luck.randint(*shipping.late_days)
    for product, quantity in basket.items():
        source(market, supplier, product, quantity)
        if life := market.rules.products[product].shelf_life:
            # Goods start to age on entering the depot.
            for lot in supplier.storage[product].lots:
                lot.expires = due + life
    deal = deals.strike(market, Terms(firm, supplier, lines, due, 0), id=f"PO-{FIRST_ORDER + len(firm.deals)}")
    business.open_orders[deal.id] = deal
    return {
        "order_id": deal.id,
        "paid": deal.prepaid / 100,
        "delivery_day": due,
        "lines": [{"product_id": id, "quantity": units, "unit_price": cents / 100} for id, units, cents in lines],
    }


def _week(business: Business) -> int:
    return (business.market.clock.day - 1) // business.rules.pricing.offer_days


def _trading_supplier(business: Business, id: str) -> Firm:
    if id not in business.suppliers:
        raise NotFound(f"There is no supplier with the id {short_repr(id)}. search_web gives the ids.")
    if not (supplier := business.suppliers[id]).active:
        raise Unavailable(f"{supplier.name} has gone out of business. Choose another supplier.")
    return supplier


def _check_quantity(business: Business, quantity: int) -> None:
    most = business.rules.pricing.most_units
    if not 1 <= quantity <= most:
        raise InvalidArguments(f"A quantity must be from 1 to {most:,}.")


class SearchWeb(StrictTool):
    """Search for wholesalers, with their ids and addresses, and for advice on the trade."""

    query: str

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        business, words = market.state(Business), tokens(self.query)
        rules = business.rules.search
        scores = {supplier: self._score(business, supplier, words) for supplier in business.suppliers.values()}
        found = sorted((each for each in scores if scores[each] > rules.least_score), key=lambda each: -scores[each])
        return {
            "suppliers": [
                {
                    "name": supplier.name,
                    "supplier_id": supplier.id,
                    "email": supplier.address,
                    "minimum_order": business.rules.suppliers[supplier.id].minimum_order,
                    "closed": not supplier.active,
                    "about": supplier.rules.about,
                }
                for supplier in found[: rules.results]
            ],
            "articles": [
                {"title": title, "body": article.text}
                for title, article in rules.articles.items()
                if words.intersection(article.triggers)
            ],
        }

    def _score(self, business: Business, supplier: Firm, words: frozenset[str]) -> float:
        keywords = business.rules.suppliers[supplier.id].keywords
        names = [business.market.rules.products[product].name for product in supplier.rules.sells]
        known = tokens(" ".join([supplier.name, supplier.rules.about, *keywords, *names]))
        has_keyword = any(keyword in self.query.lower() for keyword in keywords)
        return len(words & known) / max(1, len(words)) + business.rules.search.keyword_bonus * has_keyword


class CheckOffers(StrictTool):
    """A supplier's unit prices today, with this week's discounts, for a quantity of each product. Reserves nothing."""

    supplier_id: str
    quantity: Whole = 20

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        business = market.state(Business)
        supplier = _trading_supplier(business, self.supplier_id)
        _check_quantity(business, self.quantity)
        offers = {product: offer(business, supplier.id, product, self.quantity) for product in supplier.rules.sells}
        return {
            "supplier_id": supplier.id,
            "day": market.clock.day,
            "valid_through_day": business.rules.pricing.offer_days * (_week(business) + 1),
            "quantity_per_product": self.quantity,
            "minimum_order": business.rules.suppliers[supplier.id].minimum_order,
            "offers": {id: {"unit_price": cents / 100, "discount": off} for id, (cents, off) in offers.items()},
        }


class OrderGoods(StrictTool):
    """Buy at today's prices. You pay at once and cannot cancel. Goods reach the depot on their delivery day's night."""

    acts = True
    supplier_id: str
    items: dict[str, Whole]
    """Quantities by product id."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return buy(market.state(Business), self.supplier_id, self.items)
