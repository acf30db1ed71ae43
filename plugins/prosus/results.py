"""What comes with every result: the footer, and after a night its notices and the morning or closing summary."""

from __future__ import annotations

import json
from functools import partial
from typing import TYPE_CHECKING, Any

from ...market.clock import Clock, time_of_day
from ...market.seat import Result
from ...market.tools.rendering import outline
from ...plugins import Rules
from .business import Business

if TYPE_CHECKING:
    from ...plugins import Firm, Market

JSON_TOOLS = ("check_offers", "order_goods", "send_email", "get_marketing_report")


def news(market: Market, firm: Firm) -> dict[str, Any]:
    business = market.state(Business)
    notices, business.notices = business.notices, []
    if not (market.running and firm.active):
        closing = {
            "outcome": "completed" if firm.active else "bankrupt",
            "reward": market.score(firm) / 100,
            "balance": firm.books.cash / 100,
            "net_worth": business.net_worth / 100,
            "units_sold": firm.tally.units_sold,
            "revenue": firm.books.revenue / 100,
        }
        return {"night": notices, "run_over": closing}
    rows = firm.last_sales()
    morning = {
        "weather": market.weather,
        "unread_emails": len(firm.mailbox.unread),
        "units_yesterday": sum([row.units for row in rows]),
        "revenue_yesterday": sum([row.revenue for row in rows]) / 100,
    }
    due = sorted(firm.notebook.take_due_reminders(), key=lambda reminder: reminder.day)
    return {"night": notices, "morning": morning, "reminders": [reminder.text for reminder in due]}


def add_footer(market: Market, firm: Firm, result: Result) -> None:
    result.render, result.balance = partial(_with_footer, market.rules), firm.books.cash / 100


def _with_footer(rules: Rules, result: Result) -> str:
    """A result in words, and then how things stood when it was handed over."""
    if result.tool in JSON_TOOLS:
        lines = [json.dumps({"error": result.error} if result.error else result.data)]
    elif result.error:
        lines = [f"Refused: {result.error}"]
    else:
        lines = [] if result.data is None else list(outline(result.data)) or ["Nothing."]
    day = f"day {result.day}/{rules.days}, {Clock(rules.clock.start, result.day, result.minute).written_date}"
    time = "closed" if result.final else time_of_day(result.minute)
    footer = f"[{day}, {time}, balance {rules.currency} {result.balance:.2f}]"
    return "\n".join([*lines, *outline(result.news), footer])
