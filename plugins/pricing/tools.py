"""The pricing game's tools. They show only the prices of days that are over."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from ...market.config.schema import Numeric
from ...market.goods.outlets import HISTORY_DAYS
from ...market.tools.arguments import UnitPrice
from ...market.tools.machines import OutletTool
from ...plugins import Tool, to_cents

if TYPE_CHECKING:
    from ...plugins import Firm, Market


def history(market: Market, firm: Firm, days: int) -> list[dict[str, Any]]:
    """Newest first."""
    by_day: dict[int, dict[str, Any]] = {}
    for outlet in [outlet for each in market.firms.values() for outlet in each.outlets.values()]:
        for day, rows in islice(reversed(outlet.history), days):
            entry = by_day.setdefault(day, {"day": day, "prices": {}, "your_units": 0, "your_profit": 0.0})
            for row in rows:
                entry["prices"][outlet.firm.id] = row.price / 100
                if outlet.firm is firm:
                    entry["your_units"] += row.units
                    entry["your_profit"] += (row.revenue - row.cost) / 100
    return [by_day[day] for day in sorted(by_day, reverse=True)[:days]]


def status(market: Market, firm: Firm) -> dict[str, Any]:
    return {
        "day": f"{market.clock.day} of {market.rules.days}",
        "yesterday": next(iter(history(market, firm, 1)), None),
        "unread_mail": len(firm.mailbox.unread),
        "notes": list(islice(firm.notebook.notes, 6)),
    }


class GetStatus(Tool):
    """The day, yesterday's prices and your profit, and unread mail."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return status(market, firm)


class SetPrice(OutletTool):
    """Set your price, in whole cents. It holds until you change it. Others see it only after the day's sales."""

    acts = True
    held_by = "both"
    price: UnitPrice

    def run(self, market: Market, firm: Firm) -> dict[str, float]:
        for outlet in firm.outlets.values():
            for slot in outlet.slots:
                slot.price = to_cents(self.price)
        return {"price": to_cents(self.price) / 100}


class ViewHistory(Tool):
    """Every firm's price, and your units sold and profit, for each of the last days."""

    days: Annotated[int, Field(ge=1, le=HISTORY_DAYS), Numeric] = 20

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return {"history": history(market, firm, self.days)}
