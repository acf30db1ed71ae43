"""What happens by itself: shipments and spoilage."""

from collections import Counter, defaultdict

from ...market.trade import shipments
from ...plugins import Market, step
from .settings import CoffeeRules

_SHIPPING = [
    f"firms.*.shipping.{key}" for key in ("lead_days", "late_chance", "late_days", "lost_chance", "bills_in_full")
]


@step(*_SHIPPING)
def deliveries(market: Market) -> None:
    """Morning step."""
    _resolve(market, market.clock.day)


@step(*_SHIPPING)
def last_deliveries(market: Market) -> None:
    """Closing step: what would arrive tomorrow gets its draw tonight."""
    _resolve(market, market.clock.day + 1)


def _resolve(market: Market, day: int) -> None:
    """One draw each time that a shipment falls due: lost, late, or whole. Nobody is told."""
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
            shipments.deliver(market, deal, [quantity for _, quantity, _ in deal.terms.lines])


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
