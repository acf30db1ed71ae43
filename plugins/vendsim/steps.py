"""What happens by itself: weather, refunds, the daily fee and the suppliers' closure."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...market.steps import solvency
from ...plugins import step, to_cents
from .office import log_of
from .settings import VendsimRules

if TYPE_CHECKING:
    from ...plugins import Market


@step("vendsim.weather")
def weekly_weather(market: Market) -> None:
    cycle = market.rules.settings(VendsimRules).weather
    market.set_weather(cycle[(market.clock.day - 1) % len(cycle)])


@step("vendsim.units_a_refund", "vendsim.top_refund_chance", "vendsim.refund")
def refunds(market: Market) -> None:
    rules = market.rules.settings(VendsimRules)
    for firm in [each for each in market.active_firms if each.outlets]:
        luck, own = market.chance.stream("refund", firm.id, market.clock.day), log_of(market, firm)
        chance = min(rules.top_refund_chance, firm.units_sold_today / rules.units_a_refund)
        own.refund = to_cents(luck.uniform(*rules.refund)) if luck.random() < chance else 0
        own.weather = market.weather
        market.ledger.post("refund", None, (firm.books, "refunds", "cash", own.refund))


@step("firms.*.rent", "vendsim.negative_days")
def overdraft(market: Market) -> None:
    """The fee and any unpaid token bill are taken whatever the balance."""
    for firm in [each for each in market.active_firms if each.outlets]:
        books = firm.books
        owed = -books.balances["arrears"]
        market.ledger.post(
            "rent", None, (books, "rent", "cash", to_cents(firm.rules.rent)), (books, "arrears", "cash", owed)
        )
        firm.nights_in_arrears = firm.nights_in_arrears + 1 if books.cash < 0 else 0
        if firm.nights_in_arrears >= market.rules.settings(VendsimRules).negative_days:
            solvency.fail(market, firm, f"the balance was negative for {firm.nights_in_arrears} nights running")


@step("vendsim.closure_chance")
def closure(market: Market) -> None:
    if market.chance.uniform("closure", market.clock.day) < market.rules.settings(VendsimRules).closure_chance:
        for supplier in [each for each in market.active_firms if each.role == "supplier"]:
            solvency.fail(market, supplier, "it closed down")
