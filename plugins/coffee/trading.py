"""Tools for listings, offers, deals, invoices and returns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal

from ...market.accounting.money import format_cents
from ...market.config.schema import Days
from ...market.errors import NotFound, OutOfTime, short_repr
from ...market.events import LineItem
from ...market.tools.arguments import Id, Quantity, Subject, UnitPrice, find_firm, find_product
from ...market.trade import offers, payments, returns
from ...market.trade.records import Deal, Invoice, Offer
from ...plugins import to_cents
from .board import Bid, Board
from .observation import debts, position
from .office import MAX_ROWS, HalfHourTool, Limit, Note
from .settings import CoffeeRules

if TYPE_CHECKING:
    from ...plugins import Firm, Market


def pending_bid(market: Market, firm: Firm, id: str, own: bool) -> Offer:
    """Only a bid on a listing. A firm with other tools can send offers of its own kind."""
    offer = firm.offers.get(id.strip().upper())
    if offer is None or offer.id not in market.state(Board).bids or (offer.sender is firm) != own:
        direction = "outgoing" if own else "incoming"
        raise NotFound(f"You have no pending {direction} offer {short_repr(id)}. Use view_offers.")
    return offer


def _bid_view(bid: Bid) -> dict[str, Any]:
    status = bid.offer.status
    return {**bid.row, "status": "pending" if status == "open" else status}


def deal_view(deal: Deal) -> dict[str, Any]:
    terms = deal.terms
    product, units, price = terms.lines[0]
    if deal.status in ("short", "returned"):
        units = deal.delivered[0]
    return {
        "deal_id": deal.id,
        "day": deal.day,
        "buyer": terms.buyer.id,
        "seller": terms.seller.id,
        "item_id": product,
        "qty": units,
        "unit_price": price / 100,
        "total": units * price / 100,
        "payment_terms_days": terms.payment_days,
        "delivery_day": deal.due_day,
        "status": deal.status,
        "invoice_id": deal.invoice.id if deal.invoice else None,
    }


def invoice_rows(firm: Firm, invoices: Iterable[Invoice], limit: int | None = None) -> list[dict[str, Any]]:
    return [
        {
            "invoice_id": invoice.id,
            "counterparty": invoice.deal.terms.other(firm).id,
            "deal_id": invoice.deal.id,
            "balance": invoice.balance / 100,
            "late_fees": invoice.fees / 100,
            "due_day": invoice.due_day,
        }
        for invoice in sorted(invoices, key=attrgetter("due_day"))[:limit]
    ]


class PostListing(HalfHourTool):
    """Advertise goods that you hold to every firm. It reserves nothing, and binds nobody until you accept an offer."""

    acts = True
    item_id: Id
    qty: Quantity
    asking_price: UnitPrice
    """For one kg."""
    payment_terms_days: Days = 30

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        product, price = find_product(market, self.item_id), to_cents(self.asking_price)
        return {"listing_id": market.state(Board).post(firm, product, self.qty, price, self.payment_terms_days).id}


class ViewListings(HalfHourTool):
    """Open listings, newest first."""

    item_id: Id | None = None
    only_others: bool = True

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        product = find_product(market, self.item_id) if self.item_id else None
        hidden = firm if self.only_others else None
        return {
            "listings": [
                {
                    "listing_id": each.id,
                    "day": each.day,
                    "seller": each.seller.id,
                    "item_id": each.product,
                    "qty": each.units,
                    "asking_price": each.price / 100,
                    "payment_terms_days": each.payment_days,
                    "delivery_day": offers.earliest_delivery(market, each.seller),
                    **each.expiry,
                }
                for each in reversed(market.state(Board).listings.values())
                if each.seller.active and each.seller is not hidden and product in (None, each.product)
            ]
        }


class MakeOffer(HalfHourTool):
    """Bid on a listing. Your price and terms bind you if the seller accepts."""

    acts = True
    listing_id: Id
    offered_price: UnitPrice
    """For one kg."""
    qty: Quantity
    payment_terms_days: Days = 30
    """Counted from delivery."""
    message: Note = ""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        board = market.state(Board)
        listing = board.listings.get(self.listing_id.strip().upper())
        if listing is None or not listing.seller.active:
            raise NotFound(f"There is no open listing {short_repr(self.listing_id)}. Use view_listings.")
        offer = board.bid(firm, listing, self.qty, to_cents(self.offered_price), self.payment_terms_days, self.message)
        return {"offer_id": offer.id, "total": offer.terms.total / 100}


class WithdrawOffer(HalfHourTool):
    """Take back a pending offer of yours."""

    acts = True
    offer_id: Id

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        offer = pending_bid(market, firm, self.offer_id, own=True)
        offers.withdraw(market, offer)
        return {"withdrawn": offer.id}


class AcceptOffer(HalfHourTool):
    """Accept an offer on one of your listings. The goods leave your stock at once."""

    acts = True
    offer_id: Id

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        deal = market.state(Board).accept(pending_bid(market, firm, self.offer_id, own=False))
        return {"deal": deal_view(deal), **position(market, firm)}


class ViewOffers(HalfHourTool):
    """Every pending offer, and then the latest closed ones."""

    direction: Literal["all", "incoming", "outgoing"] = "all"

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        board = market.state(Board)
        pending = [
            board.bids[id]
            for id, offer in firm.offers.items()
            if id in board.bids and self.direction != ("incoming" if offer.sender is firm else "outgoing")
        ]
        history = board.history[firm.id, self.direction]
        closed = [bid for bid in history[: -market.rules.tools.page_size - 1 : -1] if bid.offer.status != "open"]
        shown = pending + closed
        return {"offers": [_bid_view(bid) for bid in shown], "older": len(history) - len(shown)}


class ViewDeals(HalfHourTool):
    """Your latest deals, newest first."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        shown = firm.deals[: -MAX_ROWS - 1 : -1]
        return {"deals": [deal_view(deal) for deal in shown], "older": len(firm.deals) - len(shown)}


class _ViewInvoices(HalfHourTool):
    only_overdue: bool = False
    counterparty: Id | None = None
    limit: Limit = 20

    def report(self, market: Market, firm: Firm, invoices: Mapping[str, Invoice]) -> dict[str, Any]:
        other = find_firm(market, firm, self.counterparty) if self.counterparty else None
        chosen = list(invoices.values())
        if other:
            chosen = [invoice for invoice in chosen if invoice.deal.terms.other(firm) is other]
        if self.only_overdue:
            chosen = [invoice for invoice in chosen if invoice.due_day < market.clock.day]
        return {**debts(market, chosen), "invoices": invoice_rows(firm, chosen, min(self.limit, MAX_ROWS))}


class ViewPayables(_ViewInvoices):
    """What you owe: totals, and open invoices by due day."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return self.report(market, firm, firm.payables)


class ViewReceivables(_ViewInvoices):
    """What you are owed: totals, and open invoices by due day."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return self.report(market, firm, firm.receivables)


class PayInvoice(HalfHourTool):
    """Pay the whole balance of an invoice."""

    acts = True
    invoice_id: Id

    def run(self, market: Market, firm: Firm) -> dict[str, float]:
        invoice = firm.payables.get(self.invoice_id.strip().upper())
        if invoice is None:
            raise NotFound(f"You have no unpaid invoice {short_repr(self.invoice_id)}. Use view_payables.")
        cents, subject = invoice.balance, f"Invoice {invoice.id} is paid"
        payments.pay(market, firm, invoice.creditor, cents, invoice.id)
        market.mail.send(firm, invoice.creditor, subject, "", "notice", ref=invoice.id, thread=invoice.deal.thread)
        return {"paid": cents / 100, "cash": firm.books.cash / 100}


class ReturnShipment(HalfHourTool):
    """Send back all or part of a recent delivery, for a credit at the deal's price. The seller need not agree."""

    acts = True
    invoice_id: Id
    quantity_kg: Quantity
    reason: Subject = ""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        invoice = market.trade.invoices.get(self.invoice_id.strip().upper())
        if invoice is None or invoice.deal.terms.buyer is not firm or invoice.deal.invoice is not invoice:
            raise NotFound(f"You have no invoice {short_repr(self.invoice_id)} for a purchase. Use view_deals.")
        if market.clock.day > (last := invoice.deal.due_day + market.rules.settings(CoffeeRules).return_days):
            raise OutOfTime(f"That delivery could be returned only through day {last}.")
        deal, line = invoice.deal, invoice.deal.terms.lines[0]._replace(quantity=self.quantity_kg)
        cents = line.quantity * line.price
        returns.check_return(market, deal, [line], cents)
        credited = self._send_back(market, deal, line, cents)
        subject = f"Return on deal {deal.id}"
        body = f"{line.quantity} {line.product} came back, for a credit of {format_cents(cents)}.\n\n{self.reason}"
        market.mail.send(firm, deal.terms.seller, subject, body.rstrip(), "notice", ref=deal.id, thread=deal.thread)
        return {"credited": credited / 100, "refunded": (cents - credited) / 100, **position(market, firm)}

    def _send_back(self, market: Market, deal: Deal, line: LineItem, cents: int) -> int:
        return returns.return_goods(market, deal, [line], cents)
