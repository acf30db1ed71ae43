"""The end of an operator's day, and what it is told on waking."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...market.tools import status
from .bank import balance
from .inbox import held_mail
from .machine import unpriced
from .parties import operators
from .settings import AndonRules

if TYPE_CHECKING:
    from ...plugins import Firm, Market

LAST_DAY = "This is the last day. The books close tonight."


def report(market: Market, firm: Firm) -> dict[str, Any]:
    today, every = market.clock.day, market.rules.settings(AndonRules).standings_days
    return {
        "date": market.clock.written_date,
        "weather": market.weather,
        "sales_yesterday": [
            {"product": row.product, "sold": row.units, "revenue": row.revenue / 100, "left": row.left}
            for row in firm.last_sales()
        ],
        **balance(firm),
        "unread_emails": len(firm.mailbox.unread) - len(held_mail(firm)),
        "needs_a_price": unpriced(firm),
        "reminders": firm.notebook.reminders_on(today),
        "standings": _standings(market) if every and today % every == 0 else None,
        "notice": LAST_DAY if market.running and today == market.rules.days else None,
    }


def _standings(market: Market) -> list[dict[str, Any]]:
    leaders = sorted(operators(market), key=lambda firm: -firm.books.cash)
    return [{"operator": firm.name, "balance": firm.books.cash / 100} for firm in leaders]


class WaitForNextDay(status.WaitForNextDay):
    """End your day. Next morning you are told what sold, and whether you have new email."""


class SleepUntilTomorrow(WaitForNextDay):
    __doc__ = WaitForNextDay.__doc__
