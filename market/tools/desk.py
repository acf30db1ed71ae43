"""Tools for the state of the business, notes, reminders and waiting."""

from __future__ import annotations

from itertools import islice
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from ..errors import Refusal, unknown
from ..money import written
from ..schema import MAX_DAYS, Minutes, Numeric
from .arguments import Page, Text, paged
from .base import Sleep, Tool
from .views import StatusView

if TYPE_CHECKING:
    from ..model import Market
    from ..outlets import Outlet
    from ..parties import Firm

MAX_NOTES = 200
MAX_REMINDERS_A_DAY = 10
SHOWN = 6
_DUE_DAY = attrgetter("due_day")

Key = Annotated[str, Field(min_length=1, max_length=60)]


def status(market: Market, firm: Firm) -> StatusView:
    today, books = market.clock.day, firm.books
    offers = [
        f"{offer.id} from {offer.sender.id} through day {offer.expires_day}"
        for offer in firm.offers.values()
        if offer.sender is not firm
    ]
    incoming = [
        f"{deal.id} from {deal.terms.seller.id} on day {deal.due_day}"
        for deal in firm.open_deals.values()
        if deal.terms.buyer is firm
    ]
    bills = [
        f"{bill.id} {written(bill.balance)} due day {bill.due_day}{' OVERDUE' * (bill.due_day < today)}"
        for bill in sorted(firm.payables.values(), key=_DUE_DAY)
    ]
    expiring = [
        f"{pile.lots[0].units} {product} after day {pile.lots[0].expires}"
        for product, pile in firm.piles(expiring_by=today + 1)
    ]
    return {
        "day": f"{today} of {market.rules.days} ({market.clock.written_date})",
        "weather": market.weather,
        "cash": books.cash / 100,
        "net_worth": books.net_worth / 100,
        "rent_arrears": _arrears(market, firm) if books.balances["arrears"] else None,
        "yesterday": _last_sales(firm) if firm.outlets else None,
        "reputation": firm.reputation if firm.reputation < 1 else None,
        "unread_mail": len(firm.unread),
        "offers_to_answer": _first(offers),
        "deliveries_due": _first(incoming),
        "invoices_to_pay": _first(bills),
        "refunds_due": [
            {
                "reference": each.reference,
                "account": each.account,
                "amount": each.outstanding / 100,
                "since_day": each.since,
            }
            for each in islice(firm.complaints.values(), SHOWN)
        ],
        "machines": [line for outlet in firm.outlets.values() if (line := _needs_of(outlet))],
        "expiring": _first(expiring),
        "reminders": list(firm.reminders.get(today, ())),
        "notes": _first(list(firm.notes)),
    }


def _first(lines: list[str]) -> list[str]:
    return lines if len(lines) <= SHOWN else [*lines[:SHOWN], f"and {len(lines) - SHOWN} more"]


def _arrears(market: Market, firm: Firm) -> str:
    nights_left = market.rules.trade.rent_grace_days - firm.nights_in_arrears
    return f"{written(-firm.books.balances['arrears'])} (bankrupt in {nights_left} nights unless cash covers it)"


def _last_sales(firm: Firm) -> str | None:
    rows = firm.last_sales()
    return f"sold {sum([row[2] for row in rows])} units for {written(sum([row[3] for row in rows]))}" if rows else None


def _needs_of(outlet: Outlet) -> str | None:
    empty = low = unpriced = 0
    for slot in outlet.slots:
        if units := slot.pile.units:
            low += units <= slot.capacity // 4
            unpriced += slot.price is None
        else:
            empty += 1
    needs = [f"{count} {what}" for count, what in ((empty, "empty"), (low, "low"), (unpriced, "unpriced")) if count]
    return f"{outlet.id}: {' and '.join(needs)} of {len(outlet.slots)} slots" if needs else None


class GetStatus(Tool):
    """Cash, and all that needs attention: mail, offers, deliveries, bills, refunds, empty slots, reminders."""

    def run(self, market: Market, firm: Firm) -> StatusView:
        return status(market, firm)


class WriteNote(Tool):
    """Save a note under a key. Empty text deletes it."""

    key: Key
    text: Text

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        if not self.text.strip():
            firm.notes.pop(self.key, None)
            return {"deleted": self.key}
        if self.key not in firm.notes and len(firm.notes) >= MAX_NOTES:
            raise Refusal(f"You already have {MAX_NOTES} notes. Overwrite or delete one.")
        firm.notes[self.key] = market.clock.day, self.text
        return {"saved": self.key}


class ReadNotes(Tool):
    """Read one note, or all."""

    key: Annotated[str, Field(max_length=60)] | None = None
    page: Page = 1

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        if self.key and self.key not in firm.notes:
            raise Refusal(unknown("note", self.key, firm.notes))
        keys, next_page = paged(market, [self.key] if self.key else list(firm.notes), self.page)
        notes = [{"key": key, "day": firm.notes[key][0], "body": firm.notes[key][1]} for key in keys]
        return {"notes": notes, "next_page": next_page}


class SetReminder(Tool):
    """Have a line shown in your status on a later day."""

    day: Annotated[int, Field(ge=1, le=MAX_DAYS), Numeric]
    text: Annotated[str, Field(min_length=1, max_length=300)]

    def run(self, market: Market, firm: Firm) -> dict[str, int]:
        if not market.clock.day < self.day <= market.rules.days:
            raise Refusal(f"Choose a day after today (day {market.clock.day}) and no later than {market.rules.days}.")
        if len(firm.reminders.get(self.day, ())) >= MAX_REMINDERS_A_DAY:
            raise Refusal(f"Day {self.day} already has {MAX_REMINDERS_A_DAY} reminders. Write a note instead.")
        firm.reminders[self.day].append(self.text)
        return {"reminder_on_day": self.day}


class WaitForMail(Tool):
    """Wait until mail comes, at most this many minutes and never past closing time. Returns your status."""

    takes = 1
    minutes: Minutes = 120

    def run(self, market: Market, firm: Firm) -> Sleep:
        now = market.clock.minute
        return Sleep(now if firm.unread else min(now + self.minutes, market.rules.clock.closes), lightly=True)


class WaitForNextDay(Tool):
    """End your working day. Returns your status next morning."""

    takes = 1

    def run(self, market: Market, firm: Firm) -> Sleep:
        return Sleep()
