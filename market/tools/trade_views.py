"""Offers, claims, deals, standing orders and invoices, as one of their two firms sees them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..events import LineItem
from ..trade.records import Claim, Deal, Invoice, Lease, Offer, StandingOrder
from .views import ClaimView, DealView, InvoiceView, LeaseView, LineView, OfferView, RepeatView, StandingOrderView

if TYPE_CHECKING:
    from ..agents import Firm

_STANDING_ORDER = (
    ", {deliveries} times, every {every_days} days, with a penalty of {penalty:.1%} of what is not delivered"
)


def _line_views(lines: list[LineItem]) -> list[LineView]:
    return [{"product": name, "quantity": units, "unit_price": price / 100} for name, units, price in lines]


def offer_view(offer: Offer, firm: Firm) -> OfferView:
    terms = offer.terms
    return {
        "offer_id": offer.id,
        "firm": terms.other(firm).id,
        "made_by": "you" if offer.sender is firm else "them",
        "you": "buy" if terms.buyer is firm else "sell",
        "lines": _line_views(terms.lines),
        "total": terms.total / 100,
        "delivery_day": terms.delivery_day,
        "payment_days": terms.payment_days,
        "expires_day": offer.expires_day,
        "round": offer.round,
        "thread": offer.thread,
        "repeat": terms.schedule and RepeatView(**terms.schedule._asdict()),
        "delivery_fee": terms.delivery_fee / 100 or None,
    }


def lease_view(lease: Lease, firm: Firm) -> LeaseView:
    return {
        "offer_id": lease.id,
        "firm": (lease.tenant if lease.landlord is firm else lease.landlord).id,
        "made_by": "you" if lease.sender is firm else "them",
        "site": lease.site,
        "rent": lease.rent / 100,
        "last_day": lease.last_day,
        "expires_day": lease.expires_day,
    }


def claim_view(claim: Claim, firm: Firm) -> ClaimView:
    return {
        "claim_id": claim.id,
        "firm": claim.deal.terms.other(firm).id,
        "made_by": "you" if claim.sender is firm else "them",
        "kind": claim.kind,
        "about": claim.about.id,
        "lines": _line_views(claim.lines),
        "amount": claim.cents / 100 or None,
        "days": claim.days or None,
        "expires_day": claim.expires_day,
    }


def standing_order_view(order: StandingOrder, firm: Firm) -> StandingOrderView:
    return {
        "order_id": order.id,
        "firm": order.terms.other(firm).id,
        "you": "buy" if order.terms.buyer is firm else "sell",
        "lines": _line_views(order.terms.lines),
        "next_day": order.next_day,
        "every_days": order.schedule.every_days,
        "deliveries_left": order.deliveries_left,
        "penalty_to_break": order.penalty_for(order.deliveries_left) / 100,
    }


def deal_view(deal: Deal, firm: Firm) -> DealView:
    terms = deal.terms
    return {
        "deal_id": deal.id,
        "firm": terms.other(firm).id,
        "you": "buy" if terms.buyer is firm else "sell",
        "day": deal.day,
        "status": deal.status,
        "due_day": deal.due_day,
        "total": terms.total / 100,
        "payment_days": terms.payment_days,
        "lines": [
            {"product": name, "quantity": units, "unit_price": price / 100, "delivered": delivered}
            for (name, units, price), delivered in zip(
                terms.lines, deal.delivered or [None] * len(terms.lines), strict=True
            )
        ],
        "days_late": deal.due_day - terms.delivery_day or None,
        "charged_for_missing": deal.overcharged / 100 or None,
        "standing_order": deal.standing_order,
    }


def invoice_view(invoice: Invoice, firm: Firm) -> InvoiceView:
    return {
        "invoice_id": invoice.id,
        "firm": invoice.deal.terms.other(firm).id,
        "deal_id": invoice.deal.id,
        "balance": invoice.balance / 100,
        "due_day": invoice.due_day,
        "status": invoice.status,
        "extended_by": invoice.extended_by or None,
    }


def printed_offer(offer: OfferView) -> str:
    whose = f"from {offer['firm']}" if offer["made_by"] == "them" else f"yours to {offer['firm']}"
    fee = f" for a fee of {offer['delivery_fee']:.2f}" if offer["delivery_fee"] else ""
    repeat = offer["repeat"] and _STANDING_ORDER.format(**offer["repeat"])
    round = f", round {offer['round']}" * (offer["round"] > 1)
    return (
        f"offer_id: {offer['offer_id']} {whose}, open through day {offer['expires_day']}: {_goods(offer)}, "
        f"{_payment(offer['payment_days'])}, delivery day {offer['delivery_day']}{fee}{repeat or ''} "
        f"(thread {offer['thread']}{round})"
    )


def printed_deal(deal: DealView) -> str:
    notes = [
        *[f"{deal['days_late']} day(s) later than agreed"] * bool(deal["days_late"]),
        *[f"{deal['charged_for_missing'] or 0:.2f} was charged for missing goods"] * bool(deal["charged_for_missing"]),
        *[f"part of standing order {deal['standing_order']}"] * bool(deal["standing_order"]),
    ]
    return (
        f"deal_id: {deal['deal_id']} with {deal['firm']}, of day {deal['day']}: {_goods(deal)}, "
        f"{_payment(deal['payment_days'])}. " + ", ".join([f"{deal['status']}, due day {deal['due_day']}", *notes])
    )


def printed_acceptance(deal: DealView) -> str:
    """The goods and prices are those of the offer, which the firm has just read."""
    order = f", the first of standing order {deal['standing_order']}" if deal["standing_order"] else ""
    payment = _payment(deal["payment_days"]) if deal["payment_days"] else "paid now"
    terms = f"Total {deal['total']:.2f}, {payment}, delivery day {deal['due_day']}"
    return f"deal_id: {deal['deal_id']}{order}, as offered. {terms}"


def _goods(terms: OfferView | DealView) -> str:
    def line_text(line: LineView) -> str:
        delivered = line.get("delivered")
        short = f" ({delivered} delivered)" if delivered not in (None, line["quantity"]) else ""
        return f"{line['quantity']} {line['product']} at {line['unit_price']:.2f}{short}"

    return f"you {terms['you']} {', '.join(map(line_text, terms['lines']))}. Total {terms['total']:.2f}"


def _payment(days: int) -> str:
    return f"payable {days} days after delivery" if days else "paid in advance"
