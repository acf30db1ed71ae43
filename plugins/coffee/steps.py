"""What happens by itself: shipments, spoilage and interest."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING

from ...market.trade import shipments
from ...market.trade.records import Deal
from ...plugins import step
from .settings import CoffeeRules

if TYPE_CHECKING:
    from ...plugins import Market

_SHIPPING = [
    f"firms.*.shipping.{key}" for key in ("lead_days", "late_chance", "late_days", "lost_chance", "bills_in_full")
]
_SHORT = "firms.*.shipping.short_chance", "firms.*.shipping.short_share"

type Key = tuple[str, str, int, int]
"""Of a shipment's luck: the seller, the buyer, the day, and its place among that day's on the route."""


@step(*_SHIPPING)
def deliveries(market: Market) -> None:
    """Morning step."""
    _resolve(market, market.clock.day)


@step(*_SHIPPING)
def last_deliveries(market: Market) -> None:
    """Closing step: what would arrive tomorrow gets its draw tonight."""
    _resolve(market, market.clock.day + 1)


@step(*_SHIPPING, *_SHORT)
def v2_deliveries(market: Market) -> None:
    """Morning step. A shipment can also be short, or expire on the way."""
    _resolve(market, market.clock.day, _deliver_what_is_left)


@step(*_SHIPPING, *_SHORT)
def v2_last_deliveries(market: Market) -> None:
    """Closing step."""
    _resolve(market, market.clock.day + 1, _deliver_what_is_left)


def _deliver_whole(market: Market, deal: Deal, day: int, key: Key) -> None:
    shipments.deliver(market, deal, [quantity for _, quantity, _ in deal.terms.lines])


def _deliver_what_is_left(market: Market, deal: Deal, day: int, key: Key) -> None:
    shipping, luck = deal.terms.seller.rules.shipping, market.chance.stream("short", *key)
    share = luck.uniform(*shipping.short_share) if luck.random() < shipping.short_chance else 1
    in_date = [sum(lot.units for lot in lots if lot.expires >= day) for lots in deal.goods]
    shipments.deliver(market, deal, [min(kg, max(1, int(kg * share + 1e-9))) for kg in in_date], day)


def _resolve(market: Market, day: int, arrive: Callable[[Market, Deal, int, Key], None] = _deliver_whole) -> None:
    """One draw each time that a shipment falls due: lost, late, or it arrives. Nobody is told."""
    on_route: Counter[tuple[str, str]] = Counter()
    for deal in [deal for deal in market.trade.open_deals.values() if deal.due_day <= day]:
        route, shipping = (deal.terms.seller.id, deal.terms.buyer.id), deal.terms.seller.rules.shipping
        on_route[route] += 1
        key = *route, day, on_route[route]
        draw = market.chance.uniform("shipment", *key)
        if draw < shipping.lost_chance:
            shipments.deliver(market, deal, [0 for _ in deal.terms.lines])
        elif draw < shipping.lost_chance + shipping.late_chance:
            shipments.delay(market, deal, market.chance.stream("delay", *key).randint(*shipping.late_days))
        else:
            arrive(market, deal, day, key)


class Decay:
    def __init__(self, market: Market) -> None:
        self.carry: defaultdict[tuple[str, str], float] = defaultdict(float)
        """By firm and product, the part of a kg that has spoiled and is still in stock."""


@step("coffee.spoilage")
def spoilage(market: Market) -> None:
    """Night step."""
    carry, rate = market.state(Decay).carry, market.rules.settings(CoffeeRules).spoilage
    for firm in market.active_firms:
        for product, pile in firm.piles():
            lost, carry[firm.id, product] = divmod(rate * pile.units + carry[firm.id, product], 1)
            if lost:
                firm.discard(product, pile, int(lost))


class Interest:
    def __init__(self, market: Market) -> None:
        self.carry: defaultdict[str, float] = defaultdict(float)
        """By firm, the part of a cent that rounding has left over."""


@step("coffee.interest")
def interest(market: Market) -> None:
    """Night step."""
    carry, rate = market.state(Interest).carry, market.rules.settings(CoffeeRules).interest / 365
    for firm in market.active_firms:
        earned = round(max(0, firm.books.cash) * rate, 2) + carry[firm.id]
        carry[firm.id] = earned - round(earned)
        market.ledger.post("interest", None, (firm.books, "cash", "interest", round(earned)))
