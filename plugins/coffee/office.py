"""Tools for mail, the books, market figures and waiting."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import Field, StringConstraints

from ...market.clock import time_of_day
from ...market.config.schema import Days
from ...market.errors import NotFound, short_repr, unknown
from ...market.mail.mailbox import Message
from ...market.tools.arguments import MAX_TEXT, Id, find_firm
from ...market.tools.base import Sleep
from ...plugins import Count, Tool
from .board import Board
from .observation import position, unseen
from .settings import CoffeeRules

if TYPE_CHECKING:
    from ...plugins import Firm, Market

MAX_ROWS = 50
PERIODS = ("CURRENT", "YTD", "Q1", "Q2", "Q3", "Q4", "FY", "ANNUAL", "YEAR", "Y1")
ACCOUNTS = (
    *("cash", "receivable", "stock", "in_production", "in_transit", "payable", "capital", "sales", "returns"),
    *("cost_of_sales", "rent", "spoilage", "shipping_losses", "bad_debts", "late_fees"),
)

Limit = Annotated[Count, Field(description=f"At most {MAX_ROWS} are shown.")]
Note = Annotated[str, Field(max_length=500)]


class HalfHourTool(Tool):
    minutes = 30


def header(message: Message, firm: Firm) -> dict[str, Any]:
    return {
        "message_id": message.id,
        "day": message.day,
        "time": time_of_day(message.minute),
        "sender": message.sender.id,
        "recipient": message.recipient.id,
        "kind": message.kind,
        "title": message.subject,
        "about": message.ref,
        "unread": message.id in firm.mailbox.unread,
    }


class SendMessage(HalfHourTool):
    """Write privately to another firm. Words bind nobody: only an accepted offer does."""

    acts = True
    recipient: Id
    title: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
    body: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT)]
    ref_listing_id: Id | None = None
    ref_offer_id: Id | None = None

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        other = find_firm(market, firm, self.recipient)
        ref, thread = self._ref(market, {firm, other}), self._thread(firm, other)
        return {"message_id": market.mail.send(firm, other, self.title, self.body, ref=ref, thread=thread).id}

    def _thread(self, firm: Firm, other: Firm) -> str | None:
        return None

    def _ref(self, market: Market, pair: set[Firm]) -> str | None:
        """Only an id that exists, since the recipient sees it unquoted."""
        listing, offer = ((id or "").strip().upper() for id in (self.ref_listing_id, self.ref_offer_id))
        if listing and listing not in market.state(Board).posted:
            raise NotFound(f"There is no listing {short_repr(self.ref_listing_id)}. Correct it or leave it out.")
        found = market.trade.offers.get(offer)
        if offer and not (found and {found.sender, found.recipient} == pair):
            raise NotFound(
                f"There is no offer {short_repr(self.ref_offer_id)} between you two. Correct it or leave it out."
            )
        return offer or listing or None


class ViewMessages(HalfHourTool):
    """Headers of your messages, newest first."""

    counterparty: Id | None = None
    """A firm's id, or `self` for what you sent."""
    since_day: Days | None = None
    limit: Limit = 10

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        latest = self._letters(market, firm)[: -min(self.limit, MAX_ROWS) - 1 : -1]
        return {"messages": [self._row(each, firm) for each in latest if each.day >= (self.since_day or 0)]}

    def _letters(self, market: Market, firm: Firm) -> list[Message]:
        folder = firm.mailbox.letters
        if not self.counterparty:
            return folder.all
        if self.counterparty == "self":
            return folder.sent
        return folder.by_contact[find_firm(market, firm, self.counterparty).address.casefold()]

    def _row(self, message: Message, firm: Firm) -> dict[str, Any]:
        return header(message, firm)


class ReadMessage(HalfHourTool):
    """Read one message in full."""

    message_id: Id

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        message = firm.mailbox.find(self.message_id)
        if message is None:
            raise NotFound(f"You have no message {short_repr(self.message_id)}. Use view_messages.")
        firm.mailbox.mark_read([message])
        return {**header(message, firm), "body": message.body}


class ViewTrialBalance(HalfHourTool):
    """Your account balances since day 1, debits positive, and your stock."""

    accounts: ClassVar[tuple[str, ...]] = ACCOUNTS
    period: Annotated[Id, Field(min_length=1)] = "current"

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        if self.period.strip().upper() not in PERIODS:
            raise NotFound(unknown("period", self.period, PERIODS))
        accounts = {name: firm.books.balances[name] / 100 for name in self.accounts}
        return {"accounts": accounts, **position(market, firm)}


class ViewMarketAggregate(HalfHourTool):
    """What consumers bought from all shops together, by day and item."""

    days_back: Count = 7

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        first = market.clock.day - min(self.days_back, market.rules.settings(CoffeeRules).report_days)
        sold, taken = Counter[tuple[int, str]](), Counter[tuple[int, str]]()
        for shop in (shop for shops in market.outlets_at.values() for shop in shops):
            for day, rows in shop.history:
                for row in rows if day >= first else ():
                    sold[day, row.product] += row.units
                    taken[day, row.product] += row.revenue
        return {
            "sales": [
                {"day": day, "item_id": item, "kg": kg, "revenue": cents / 100, "mean_price": round(cents / kg) / 100}
                for (day, item), cents in sorted(taken.items())
                if (kg := sold[day, item])
            ]
        }


class WaitForNextDay(Tool):
    """Wait until tomorrow morning, or until an offer, a payment, a return or a message wakes you."""

    minutes = 1

    def run(self, market: Market, firm: Firm) -> Sleep:
        now = market.clock.minute
        # Mail that came during the firm's last job would otherwise lie until morning.
        missed = unseen(market, firm) and now + 1 < market.rules.clock.closes
        return Sleep(now if missed else None, wake_on_mail=True)
