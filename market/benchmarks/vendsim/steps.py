"""What happens by itself: weather, refunds, the daily fee and the suppliers' closure."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ... import solvency, weather
from ...money import to_cents
from .office import desk
from .rules import settings

if TYPE_CHECKING:
    from ...model import Market


def weekly_weather(market: Market) -> None:
    cycle = settings(market).weather
    weather.set_weather(market, cycle[(market.clock.day - 1) % len(cycle)])


def refunds(market: Market) -> None:
    rules = settings(market)
    for firm in [each for each in market.trading if each.outlets]:
        luck, own = market.chance.stream("refund", firm.id, market.clock.day), desk(market, firm)
        chance = min(
            rules.top_refund_chance, (firm.tally.units_sold - firm.tally_at_dawn.units_sold) / rules.units_a_refund
        )
        own.refund = to_cents(luck.uniform(*rules.refund)) if luck.random() < chance else 0
        own.weather = market.weather
        market.ledger.post("refund", None, (firm.books, "refunds", "cash", own.refund))


def overdraft(market: Market) -> None:
    """The fee and any unpaid token bill are taken whatever the balance."""
    for firm in [each for each in market.trading if each.outlets]:
        books = firm.books
        owed = -books.balances["arrears"]
        market.ledger.post(
            "rent", None, (books, "rent", "cash", to_cents(firm.rules.rent)), (books, "arrears", "cash", owed)
        )
        firm.nights_in_arrears = firm.nights_in_arrears + 1 if books.cash < 0 else 0
        if firm.nights_in_arrears >= settings(market).negative_days:
            solvency.fail(market, firm, f"the balance was negative for {firm.nights_in_arrears} nights running")


def closure(market: Market) -> None:
    if market.chance.uniform("closure", market.clock.day) < settings(market).closure_chance:
        for supplier in [each for each in market.trading if each.role == "supplier"]:
            solvency.fail(market, supplier, "it closed down")
