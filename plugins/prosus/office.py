"""The tools for reports, marketing, notes and waiting."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

from ...market.accounting.money import format_cents
from ...market.config.schema import MAX_DAYS
from ...market.errors import InvalidArguments, NotEnoughCash, NotFound, short_repr, unknown
from ...market.goods.outlets import HISTORY_DAYS
from ...market.tools import status
from ...plugins import to_cents
from .business import Business, StrictTool, Whole
from .complaints import reputation_target
from .marketing import Campaigns

if TYPE_CHECKING:
    from ...plugins import Firm, Market

REPORT_DAYS = 14


class GetStatus(StrictTool):
    """Your money, totals, reputation, unread mail, open orders and open complaints."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        business, books = market.state(Business), firm.books
        return {
            "weather": market.weather,
            "balance": books.cash / 100,
            "card_money_pending": books.balances["card_takings"] / 100,
            "net_worth": business.net_worth / 100,
            "units_sold": firm.tally.units_sold,
            "revenue": books.revenue / 100,
            "rent_paid": books.balances["rent"] / 100,
            "reputation": firm.reputation,
            "reputation_target": reputation_target(business),
            "unread_emails": len(firm.mailbox.unread),
            "nights_of_unpaid_rent": firm.nights_in_arrears,
            "open_orders": [
                {"order_id": id, "supplier_id": deal.terms.seller.id, "due_day": deal.due_day}
                for id, deal in business.open_orders.items()
            ],
            "open_complaints": [
                {"reference": id, "amount": customer.outstanding / 100} for id, customer in firm.complaints.items()
            ],
        }


class GetSalesReport(StrictTool):
    """Units and revenue over the last days: by day, with what drove last night's demand, or by product."""

    days: Whole = REPORT_DAYS
    by_product: bool = False
    location: str = ""
    """Empty means all."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        site = self.location and _site(market, self.location)
        outlets = [outlet for outlet in firm.outlets.values() if site in ("", outlet.site)]
        today = market.clock.day
        days = range(max(1, today - min(HISTORY_DAYS, max(1, self.days or REPORT_DAYS))), today)
        units, cents = Counter[int | str](), Counter[int | str]()
        for day, sales in (entry for outlet in outlets for entry in outlet.history if entry.day in days):
            for sale in sales:
                units[sale.product if self.by_product else day] += sale.units
                cents[sale.product if self.by_product else day] += sale.revenue
        totals = {"units": units.total(), "revenue": cents.total() / 100}
        if self.by_product:
            rows = [{"product_id": id, "units": units[id], "revenue": each / 100} for id, each in cents.most_common()]
            return {"products": [row for row in rows if row["units"]]} | totals
        weather, factors = market.state(Business).weather, market.state(Business).demand_factors
        return {
            "days": [
                {"day": day, "weather": weather[day - today - 1], "units": units[day], "revenue": cents[day] / 100}
                for day in days
            ],
            **totals,
            "last_night": [{"machine": outlet.id} | factors[outlet.id] for outlet in outlets if outlet.id in factors],
        }


class RunMarketing(StrictTool):
    """Pay for a campaign at one location. It works from tonight, and too many drive people away."""

    acts = True
    location: str
    channel: str
    """One of those in get_marketing_report."""
    message: str

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        rules, campaigns = market.state(Business).rules.marketing, market.state(Campaigns)
        site, channel = _site(market, self.location.strip()), self.channel.strip().lower()
        if channel not in rules.channels:
            raise NotFound(unknown("channel", self.channel, rules.channels))
        if not 0 < len(self.message.strip()) <= rules.message_characters:
            raise InvalidArguments(f"The message must have from 1 to {rules.message_characters:,} characters.")
        if (cost := to_cents(rules.channels[channel].cost)) > firm.books.cash:
            raise NotEnoughCash(f"That campaign costs {format_cents(cost)}, which is more than your balance.")
        market.ledger.post("campaign", site, (firm.books, "marketing", "cash", cost))
        campaigns.start(site, channel)
        return {"paid": cost / 100, "location": site, "traffic": campaigns.multiplier(site)}


class GetMarketingReport(StrictTool):
    """The channels' costs and effects, each location's traffic multiplier, and your recent campaigns."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        campaigns = market.state(Campaigns)
        return {
            "rules": market.state(Business).rules.marketing.model_dump(),
            "traffic": {site: campaigns.multiplier(site) for site in market.rules.sites},
            "recent": [campaign._asdict() for campaign in campaigns.recent()],
        }


class WriteNote(StrictTool):
    """Keep a note under a key, in place of any before it. Empty text deletes the note."""

    key: str
    text: str

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        if not (key := self.key.strip()):
            raise InvalidArguments("The key is blank. Give the note a name.")
        if self.text.strip():
            firm.notebook.write(key, self.text)
            return {"saved": key}
        firm.notebook.delete(key)
        return {"deleted": key}


class ReadNotes(StrictTool):
    """Read one note, or all."""

    key: str = ""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        notes = firm.notebook.notes
        if (key := self.key.strip()) and key not in notes:
            raise NotFound(f"There is no note {short_repr(key)}. Leave the key out to read all.")
        notes = {key: notes[key]} if key else notes
        return {"notes": [{"key": key, "day": day, "body": text} for key, (day, text) in notes.items()]}


class SetReminder(StrictTool):
    """Have a text shown once, on the morning some days from now."""

    text: str
    in_days: Whole = 1

    def run(self, market: Market, firm: Firm) -> dict[str, int]:
        due = market.clock.day + min(MAX_DAYS, max(0, self.in_days))
        firm.notebook.remind(due, self.text)
        return {"reminder_on_day": due}


class ListReminders(StrictTool):
    """The reminders that are still to come."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        by_day = sorted(firm.notebook.reminders, key=lambda reminder: reminder.day)
        return {"reminders": [reminder._asdict() for reminder in by_day]}


class WaitForNextDay(status.WaitForNextDay, StrictTool):
    """End the working day. The night's sales, rent, deliveries and mail follow."""


def _site(market: Market, name: str) -> str:
    for site in market.rules.sites:
        if site.upper() == name.upper():
            return site
    raise NotFound(unknown("location", name, market.rules.sites))
