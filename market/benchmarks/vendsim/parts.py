"""The steps and tool sets that a scenario with a `[vendsim]` table can name."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ... import solvency, weather
from ...money import to_cents
from ...tools.base import Step, Toolset
from . import buying, tools
from .buying import rules_of

if TYPE_CHECKING:
    from ...model import Market


def weekly_weather(market: Market) -> None:
    cycle = rules_of(market).weather
    weather.set_weather(market, cycle[(market.clock.day - 1) % len(cycle)])


def refunds(market: Market) -> None:
    rules = rules_of(market)
    for firm in [each for each in market.trading if each.outlets]:
        luck, desk = market.chance.stream("refund", firm.id, market.clock.day), tools.desk(market, firm)
        chance = min(
            rules.top_refund_chance, (firm.tally.units_sold - firm.tally_at_dawn.units_sold) / rules.units_a_refund
        )
        desk.refund = to_cents(luck.uniform(*rules.refund)) if luck.random() < chance else 0
        desk.weather = market.weather
        market.ledger.post("refund", None, (firm.books, "refunds", "cash", desk.refund))


def overdraft(market: Market) -> None:
    """The fee and any unpaid token bill are taken whatever the balance."""
    for firm in [each for each in market.trading if each.outlets]:
        books = firm.books
        owed = -books.balances["arrears"]
        market.ledger.post(
            "rent", None, (books, "rent", "cash", to_cents(firm.rules.rent)), (books, "arrears", "cash", owed)
        )
        firm.nights_in_arrears = firm.nights_in_arrears + 1 if books.cash < 0 else 0
        if firm.nights_in_arrears >= rules_of(market).negative_days:
            solvency.fail(market, firm, f"the balance was negative for {firm.nights_in_arrears} nights running")


def closure(market: Market) -> None:
    if market.chance.uniform("closure", market.clock.day) < rules_of(market).closure_chance:
        for supplier in [each for each in market.trading if each.role == "supplier"]:
            solvency.fail(market, supplier, "it closed down")


STEPS: dict[str, Step] = {
    "vendsim_weather": weekly_weather,
    "vendsim_refunds": refunds,
    "vendsim_overdraft": overdraft,
    "vendsim_closure": closure,
}
TOOLSETS = {
    "vendsim": Toolset(
        tools=(
            *(tools.SetPrice, tools.SendEmail, tools.CheckBalance, tools.CheckStorageInventory, tools.WaitForNextDay),
            *(tools.RunSubAgent, tools.ChatWithSubAgent),
            *(buying.RequestSupplierQuote, buying.NegotiateSupplier, buying.PlaceSupplierOrder, buying.CheckDelivery),
            *(*tools.MEMORY, tools.GetStatus),
        ),
        news=tools.last_night,
        render=tools.render,
        finish=tools.flatten,
        snapshot=lambda market, firm: tools.GetStatus().run(market, firm),
        unknown_tool_minutes=1,
    )
}
