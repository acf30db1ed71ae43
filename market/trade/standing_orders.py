"""A standing order becomes one deal for each delivery. Whoever misses a delivery or breaks the order pays for it."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from ..accounting.money import format_cents
from ..errors import Refusal
from ..events import Schedule, StandingOrderChanged
from ..plugin import step
from . import deals, invoices
from .records import Deal, StandingOrder

if TYPE_CHECKING:
    from ..agents import Firm
    from ..model import Market

STEP = "standing_orders"

type Status = Literal["agreed", "missed", "broken", "cancelled", "completed"]


def held_by(firm: Firm) -> list[StandingOrder]:
    orders = firm.market.trade.standing_orders.values()
    return [order for order in orders if firm in (order.terms.buyer, order.terms.seller)]


def agree(market: Market, id: str, first: Deal, schedule: Schedule) -> None:
    order = StandingOrder(id, first, schedule, schedule.deliveries - 1, first.terms.delivery_day + schedule.every_days)
    market.trade.standing_orders[id] = order
    _record(market, order, "agreed")


@step()
def place_due_orders(market: Market) -> None:
    """Morning step: each delivery becomes a deal on the last day from which it can arrive on time."""
    for order in list(market.trade.standing_orders.values()):
        if order.next_day - order.terms.seller.rules.shipping.lead_days <= market.clock.day:
            _place(market, order)
            order.deliveries_left -= 1
            order.next_day += order.schedule.every_days
            if not order.deliveries_left:
                end(market, order, "completed")


def end(market: Market, order: StandingOrder, status: Literal["cancelled", "completed"]) -> None:
    """Without a penalty. Deliveries that are deals already still come."""
    del market.trade.standing_orders[order.id]
    _record(market, order, status)


def break_off(market: Market, order: StandingOrder, firm: Firm) -> int:
    """Returns the penalty."""
    del market.trade.standing_orders[order.id]
    cause = f"{firm.name} has broken it with {order.deliveries_left} deliveries to come."
    return _penalise(market, order, "broken", firm, order.deliveries_left, cause)


def _place(market: Market, order: StandingOrder) -> None:
    terms = replace(order.terms, delivery_day=order.next_day, schedule=None)
    for firm, lacking in ((terms.seller, "goods"), (terms.buyer, "cash")):
        try:
            deals.check_can_keep(market, terms, firm)
        except Refusal:
            cause = f"{firm.name} lacked the {lacking} for the delivery of day {order.next_day}, so it is left out."
            _penalise(market, order, "missed", firm, 1, cause)
            return
    deal = deals.strike(market, terms, thread=order.first.thread, standing_order=order.id)
    paid = f" {format_cents(deal.prepaid)} has been paid." if deal.prepaid else ""
    body = f"The next delivery is deal {deal.id}, due on day {deal.due_day}.{paid}"
    _notify(market, order, terms.seller, f"Standing order {order.id}", body)


def _penalise(market: Market, order: StandingOrder, status: Status, firm: Firm, deliveries: int, cause: str) -> int:
    other, cents = order.terms.other(firm), order.penalty_for(deliveries)
    _record(market, order, status, firm, cents)
    if cents:
        movements = (firm.books, "penalties", "payable", cents), (other.books, "receivable", "penalties", cents)
        market.ledger.post("penalty", order.id, *movements)
        invoice = invoices.issue(market, order.first, firm, cents, market.clock.day + 1)
        cause += f" Its penalty is invoice {invoice.id} for {format_cents(cents)}, due on day {invoice.due_day}."
    for sender in (firm, other):
        _notify(market, order, sender, f"Standing order {order.id}: {status}", cause)
    return cents


def _notify(market: Market, order: StandingOrder, sender: Firm, subject: str, body: str) -> None:
    recipient = order.terms.other(sender)
    market.mail.send(sender, recipient, subject, body, "notice", ref=order.id, thread=order.first.thread)


def _record(market: Market, order: StandingOrder, status: Status, at_fault: Firm | None = None, cents: int = 0) -> None:
    buyer, seller = order.terms.buyer.id, order.terms.seller.id
    market.emit(StandingOrderChanged(order.id, buyer, seller, status, at_fault and at_fault.id, cents))
