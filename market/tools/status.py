"""Tools for the state of the business, and for waiting."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from pydantic import Field

from ..accounting import loans
from ..accounting.money import format_cents
from ..config.rules import Rules
from ..config.schema import Minutes
from ..goods.outlets import Outlet
from ..goods.stock import Pile
from ..seat import Result
from ..trade import claims, leases
from . import mail
from .base import Sleep, Tool
from .views import RefundView, StatusView

if TYPE_CHECKING:
    from ..agents import Firm
    from ..model import Market

SHOWN = 6
_DUE_DAY = attrgetter("due_day")


def status(market: Market, firm: Firm) -> StatusView:
    today, books = market.clock.day, firm.books
    incoming = [
        f"{deal.id} from {deal.terms.seller.id} on day {deal.due_day}"
        for deal in firm.open_deals.values()
        if deal.terms.buyer is firm
    ]
    expiring = [
        f"{pile.lots[0].units} {product} in {_place_of(firm, pile)} after day {pile.lots[0].expires}"
        for product, pile in firm.piles(expiring_by=today + 1)
    ]
    return {
        "day": f"{today} of {market.rules.days} ({market.clock.written_date})",
        "weather": market.weather,
        "cash": books.cash / 100,
        "net_worth": books.net_worth / 100,
        "rent_arrears": _arrears(market, firm) if books.balances["arrears"] else None,
        "loan": loans.owed_by(firm) / 100 or None,
        "storage": f"{firm.stored_units} of {firm.rules.storage.units} units" if firm.rules.storage else None,
        "yesterday": _last_sales(firm) if firm.outlets else None,
        "reputation": firm.reputation if firm.reputation < 1 else None,
        "unread_mail": len(firm.mailbox.unread),
        "offers_to_answer": _offers_to_answer(market, firm),
        "deliveries_due": incoming and _shortened(incoming),
        "invoices_to_pay": _invoices_to_pay(firm, today),
        "refunds_due": _refunds_due(firm),
        "machines": [line for outlet in firm.outlets.values() if (line := _slots_needing_attention(outlet))],
        "expiring": expiring and _shortened(expiring),
        "reminders": firm.notebook.reminders_on(today),
        "notes": _shortened(list(firm.notebook.notes)),
    }


def short_status(market: Market, firm: Firm) -> dict[str, Any]:
    """The weather, and what other firms and customers are waiting for."""
    return {
        "weather": market.weather,
        "unread_mail": len(firm.mailbox.unread),
        "offers_to_answer": _offers_to_answer(market, firm),
        "invoices_to_pay": _invoices_to_pay(firm, market.clock.day),
        "refunds_due": _refunds_due(firm),
    }


def _offers_to_answer(market: Market, firm: Firm) -> list[str]:
    proposals = firm.offers.values()
    if market.trade.open_claims or market.trade.open_leases:
        proposals = *proposals, *claims.held_by(firm), *leases.offers_held_by(firm)
    offers = [
        f"{offer.id} from {offer.sender.id} through day {offer.expires_day}"
        for offer in proposals
        if offer.sender is not firm
    ]
    return offers and _shortened(offers)


def _invoices_to_pay(firm: Firm, today: int) -> list[str]:
    bills = [
        f"{bill.id} {format_cents(bill.balance)} due day {bill.due_day}{' OVERDUE' * (bill.due_day < today)}"
        for bill in sorted(firm.payables.values(), key=_DUE_DAY)
    ]
    return bills and _shortened(bills)


def _refunds_due(firm: Firm) -> list[RefundView]:
    return [
        {
            "reference": each.reference,
            "account": each.account,
            "amount": each.outstanding / 100,
            "since_day": each.since,
        }
        for each in islice(firm.complaints.values(), SHOWN)
    ]


def _place_of(firm: Firm, pile: Pile) -> str:
    for slot in firm.machine_slots:
        if slot.pile is pile:
            return slot.outlet.id
    return "storage"


def _shortened(lines: list[str]) -> list[str]:
    return lines if len(lines) <= SHOWN else [*lines[:SHOWN], f"and {len(lines) - SHOWN} more"]


def _arrears(market: Market, firm: Firm) -> str:
    nights_left = market.rules.trade.rent_grace_days - firm.nights_in_arrears
    return f"{format_cents(-firm.books.balances['arrears'])} (bankrupt in {nights_left} nights unless cash covers it)"


def _last_sales(firm: Firm) -> str | None:
    if not (totals := [outlet.last_totals for outlet in firm.outlets.values() if outlet.last_totals]):
        return None
    units, revenue = map(sum, zip(*totals, strict=True))
    return f"sold {units} units for {format_cents(revenue)}"


def _slots_needing_attention(outlet: Outlet) -> str | None:
    empty = low = unpriced = 0
    for slot in outlet.slots:
        if units := slot.pile.units:
            low += units <= slot.capacity // 4
            unpriced += slot.price is None
        else:
            empty += 1
    if not (empty or low or unpriced):
        return None
    needs = [f"{count} {what}" for count, what in ((empty, "empty"), (low, "low"), (unpriced, "unpriced")) if count]
    return f"{outlet.id}: {' and '.join(needs)} of {len(outlet.slots)} slots"


class GetStatus(Tool):
    """Cash, and all that needs attention: mail, offers, deliveries, bills, refunds, empty slots, reminders."""

    def run(self, market: Market, firm: Firm) -> StatusView:
        return status(market, firm)


class WaitForMail(Tool):
    """Wait until mail comes, at most this many minutes and never past closing time. Returns your status."""

    minutes = 1
    longest: Minutes = Field(120, alias="minutes")

    def run(self, market: Market, firm: Firm) -> Sleep:
        now, actor = market.clock.minute, market.turns.actors[firm.id]
        until = now if firm.mailbox.unread else min(now + self.longest, market.rules.clock.closes)
        is_short = getattr(actor.player, "wakes_to_short_status", False) and not actor.seat.briefing
        return Sleep(until, wake_on_mail=True, news=short_status if is_short else None)


class WaitAndReadMail(WaitForMail):
    """Wait until mail comes, at most this many minutes and not past closing. Returns the mail and changes in status."""

    tool_name = "wait_for_mail"

    @classmethod
    def offered_in(cls, rules: Rules, played: bool) -> bool:
        """It takes the place of the plain wait. Shipped policies read no text, so it would save them nothing."""
        return played and rules.tools.wait_shows_mail

    @staticmethod
    def printed(data: Any) -> Iterable[str]:
        return mail.printed_mail(data) if data else ()

    def run(self, market: Market, firm: Firm) -> Sleep:
        before = market.turns.actors[firm.id].toolset.news(market, firm)

        def show_mail(result: Result) -> None:
            firm.mailbox.shown_on_waking += (messages := mail.oldest_unread(firm))
            result.data = mail.read(firm, messages)
            # Each offer that is made or closed comes with a letter, so the mail itself tells of these.
            told = ("unread_mail",) if firm.mailbox.unread else ("unread_mail", "offers_to_answer")
            result.known_news = before | {key: result.news.get(key) for key in told}

        return replace(super().run(market, firm), on_waking=show_mail)


class WaitForNextDay(Tool):
    """End your working day. Returns your status next morning."""

    minutes = 1

    def run(self, market: Market, firm: Firm) -> Sleep:
        return Sleep()
