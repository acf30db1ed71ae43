"""Tools for mail, the books, market figures and waiting."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, StringConstraints

from ...clock import time_of_day
from ...errors import Refusal, brief, unknown
from ...ledger import Account
from ...schema import Count, Days
from ...tools.arguments import MAX_TEXT, Id, find_firm
from ...tools.base import Sleep, Tool
from .board import Board
from .observation import Desks, position, unseen
from .rules import settings

if TYPE_CHECKING:
    from ...mail import Message
    from ...model import Market
    from ...parties import Firm

MAX_ROWS = 50
PERIODS = ("CURRENT", "YTD", "Q1", "Q2", "Q3", "Q4", "FY", "ANNUAL", "YEAR", "Y1")
ACCOUNTS: tuple[Account, ...] = (
    *("cash", "receivable", "stock", "in_production", "in_transit", "payable", "capital", "sales", "returns"),
    *("cost_of_sales", "rent", "spoilage", "shipping_losses", "bad_debts", "late_fees"),
)

Limit = Annotated[Count, Field(description=f"At most {MAX_ROWS} are shown.")]
Note = Annotated[str, Field(max_length=500)]


class HalfHour(Tool):
    takes = 30


def _header(message: Message, firm: Firm) -> dict[str, Any]:
    return {
        "message_id": message.id,
        "day": message.day,
        "time": time_of_day(message.minute),
        "sender": message.sender.id,
        "recipient": message.recipient.id,
        "kind": message.kind,
        "title": message.subject,
        "about": message.ref,
        "unread": message.id in firm.unread,
    }


class SendMessage(HalfHour):
    """Write privately to another firm. Words bind nobody: only an accepted offer does."""

    acts = True
    recipient: Id
    title: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
    body: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT)]
    ref_listing_id: Id | None = None
    ref_offer_id: Id | None = None

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        other, desks = find_firm(market, firm, self.recipient), market.part(Desks)
        message = market.post.send(firm, other, self.title, self.body, ref=self._ref(market, {firm, other}))
        desks.unread[other.id][firm.id] += 1
        for key in (firm.id, ""), (firm.id, "self"), (firm.id, other.id), (other.id, ""), (other.id, firm.id):
            desks.letters[key].append(message)
        return {"message_id": message.id}

    def _ref(self, market: Market, pair: set[Firm]) -> str | None:
        """Only a real id, since the recipient sees it among the market's own words."""
        listing, offer = ((id or "").strip().upper() for id in (self.ref_listing_id, self.ref_offer_id))
        if listing and listing not in market.part(Board).posted:
            raise Refusal(f"There is no listing {brief(self.ref_listing_id)}. Correct it or leave it out.")
        found = market.trade.offers.get(offer)
        if offer and not (found and {found.sender, found.recipient} == pair):
            raise Refusal(f"There is no offer {brief(self.ref_offer_id)} between you two. Correct it or leave it out.")
        return offer or listing or None


class ViewMessages(HalfHour):
    """Headers of your messages, newest first."""

    counterparty: Id | None = None
    """A firm's id, or `self` for what you sent."""
    since_day: Days | None = None
    limit: Limit = 10

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        key = self.counterparty or ""
        if key not in ("", "self"):
            key = find_firm(market, firm, key).id
        latest = market.part(Desks).letters[firm.id, key][: -min(self.limit, MAX_ROWS) - 1 : -1]
        return {"messages": [_header(each, firm) for each in latest if each.day >= (self.since_day or 0)]}


class ReadMessage(HalfHour):
    """Read one message in full."""

    message_id: Id

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        message = market.post.find(firm, self.message_id)
        if message is None:
            raise Refusal(f"You have no message {brief(self.message_id)}. Use view_messages.")
        if message.kind == "chat" and message.id in firm.unread:
            market.part(Desks).unread[firm.id][message.sender.id] -= 1
        market.post.mark_read(firm, [message])
        return {**_header(message, firm), "body": message.body}


class ViewTrialBalance(HalfHour):
    """Your account balances since day 1, debits positive, and your stock."""

    period: Annotated[Id, Field(min_length=1)] = "current"

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        if self.period.strip().upper() not in PERIODS:
            raise Refusal(unknown("period", self.period, PERIODS))
        return {"accounts": {name: firm.books.balances[name] / 100 for name in ACCOUNTS}, **position(market, firm)}


class ViewMarketAggregate(HalfHour):
    """What consumers bought from all shops together, by day and item."""

    days_back: Count = 7

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        first = market.clock.day - min(self.days_back, settings(market).report_days)
        totals: defaultdict[tuple[int, str], list[int]] = defaultdict(lambda: [0, 0])
        for shop in (shop for shops in market.outlets_at.values() for shop in shops):
            for day, rows in shop.history:
                for product, _, units, revenue, _, _ in rows if day >= first else ():
                    totals[day, product][0] += units
                    totals[day, product][1] += revenue
        return {
            "sales": [
                {"day": day, "item_id": item, "kg": kg, "revenue": cents / 100, "mean_price": round(cents / kg) / 100}
                for (day, item), (kg, cents) in sorted(totals.items())
                if kg
            ]
        }


class WaitForNextDay(Tool):
    """Wait until tomorrow morning, or until an offer, a payment, a return or a message wakes you."""

    takes = 1

    def run(self, market: Market, firm: Firm) -> Sleep:
        now = market.clock.minute
        # Mail that came during the firm's last job would otherwise lie until morning.
        missed = unseen(market, firm) and now + 1 < market.rules.clock.closes
        return Sleep(now if missed else None, lightly=True)
