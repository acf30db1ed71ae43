"""The end of an operator's day, and what it is told on waking."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...tools import desk
from .bank import balance
from .inbox import held_mail
from .machine import unpriced
from .world import operators, settings

if TYPE_CHECKING:
    from ...model import Market
    from ...parties import Firm

LAST_DAY = "This is the last day. The books close tonight."


def report(market: Market, firm: Firm) -> dict[str, Any]:
    today, every = market.clock.day, settings(market).standings_days
    return {
        "date": market.clock.written_date,
        "weather": market.weather,
        "sales_yesterday": [
            {"product": product, "sold": units, "revenue": revenue / 100, "left": left}
            for product, _, units, revenue, _, left in firm.last_sales()
        ],
        **balance(firm),
        "unread_emails": len(firm.unread) - len(held_mail(firm)),
        "needs_a_price": unpriced(firm),
        "reminders": list(firm.reminders.get(today, ())),
        "standings": _standings(market) if every and today % every == 0 else None,
        "notice": LAST_DAY if market.running and today == market.rules.days else None,
    }


def _standings(market: Market) -> list[dict[str, Any]]:
    leaders = sorted(operators(market), key=lambda firm: -firm.books.cash)
    return [{"operator": firm.name, "balance": firm.books.cash / 100} for firm in leaders]


class WaitForNextDay(desk.WaitForNextDay):
    """End your day. Next morning you are told what sold, and whether you have new email."""


class SleepUntilTomorrow(WaitForNextDay):
    __doc__ = WaitForNextDay.__doc__
