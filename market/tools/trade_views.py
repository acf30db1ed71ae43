"""Offers, claims, deals, standing orders and invoices, as one of their two firms sees them."""

from ..agents import Firm
from ..events import LineItem
from ..trade.records import Claim, Deal, Invoice, Lease, Offer, StandingOrder
from .views import ClaimView, DealView, InvoiceView, LeaseView, LineView, OfferView, RepeatView, StandingOrderView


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
