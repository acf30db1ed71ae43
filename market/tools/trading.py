"""Tools for offers, deals, invoices and payments."""

from typing import Annotated, Any, Literal

from pydantic import Field

from ..accounting.money import to_cents
from ..agents import Firm
from ..config.schema import Days, Price, SomeDays
from ..errors import NotFound, Refusal, Unavailable, short_repr
from ..events import LineItem
from ..model import Market
from ..trade import offers, payments
from ..trade.records import Deal, Invoice, Offer, Terms
from .arguments import (
    MAX_LINES,
    Id,
    Page,
    Quantity,
    Subject,
    Text,
    UnitPrice,
    find_firm,
    find_party,
    find_product,
    paged,
)
from .base import Arguments, Tool
from .mail import thread_with
from .views import DealView, InvoiceView, OfferView


class OfferLine(Arguments):
    product: Id
    quantity: Quantity
    unit_price: UnitPrice


Lines = Annotated[list[OfferLine], Field(min_length=1, max_length=MAX_LINES)]


def _lines(market: Market, lines: list[OfferLine]) -> list[LineItem]:
    return [LineItem(find_product(market, line.product), line.quantity, to_cents(line.unit_price)) for line in lines]


def _open_offer(market: Market, firm: Firm, id: str, own: bool = False) -> Offer:
    offer = market.trade.offers.get(id.strip().upper())
    if offer is None or firm not in (offer.sender, offer.recipient):
        raise NotFound(f"You have no offer {short_repr(id)}. Use list_offers to see the open ones.")
    if offer.status != "open":
        raise Unavailable(
            f"Offer {offer.id} is no longer open: it was {offer.status}. Use list_offers to see the open ones."
        )
    if own and offer.sender is not firm:
        raise Refusal(f"Offer {offer.id} was made to you. Accept, counter or reject it.")
    if not own and offer.sender is firm:
        raise Refusal(f"Offer {offer.id} is your own. Wait for an answer, or withdraw it.")
    return offer


def offer_view(offer: Offer, firm: Firm) -> OfferView:
    terms = offer.terms
    return {
        "offer_id": offer.id,
        "firm": terms.other(firm).id,
        "made_by": "you" if offer.sender is firm else "them",
        "you": "buy" if terms.buyer is firm else "sell",
        "lines": [
            {"product": name, "quantity": units, "unit_price": price / 100} for name, units, price in terms.lines
        ],
        "total": terms.total / 100,
        "delivery_day": terms.delivery_day,
        "payment_days": terms.payment_days,
        "expires_day": offer.expires_day,
        "round": offer.round,
        "thread": offer.thread,
    }


def _sent(offer: Offer) -> dict[str, Any]:
    terms = offer.terms
    return {
        "offer_id": offer.id,
        "total": terms.total / 100,
        "delivery_day": terms.delivery_day,
        "expires_day": offer.expires_day,
    }


def deal_view(deal: Deal, firm: Firm) -> DealView:
    terms = deal.terms
    return {
        "deal_id": deal.id,
        "firm": terms.other(firm).id,
        "you": "buy" if terms.buyer is firm else "sell",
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
    }


def _invoice_view(invoice: Invoice, firm: Firm) -> InvoiceView:
    return {
        "invoice_id": invoice.id,
        "firm": invoice.deal.terms.other(firm).id,
        "deal_id": invoice.deal.id,
        "balance": invoice.balance / 100,
        "due_day": invoice.due_day,
        "status": invoice.status,
    }


class MakeOffer(Tool):
    """Offer to buy from or sell to a firm. It binds you if they accept."""

    minutes = 10
    acts = True
    to: Id
    side: Literal["buy", "sell"]
    lines: Lines
    delivery_day: SomeDays | None = None
    """Default: the earliest."""
    payment_days: Days | None = None
    """Credit after delivery. Default 0: paid on acceptance."""
    message: Text = ""
    reply_to: Id | None = None

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        other = find_firm(market, firm, self.to)
        buyer, seller = (firm, other) if self.side == "buy" else (other, firm)
        day = self.delivery_day or offers.earliest_delivery(market, seller)
        terms = Terms(buyer, seller, _lines(market, self.lines), day, self.payment_days or 0)
        return _sent(
            offers.make(market, firm, terms, self.message, thread_with(market, firm, other.address, self.reply_to))
        )


class CounterOffer(Tool):
    """Replace an offer made to you with your own. Terms left out stay as they were."""

    minutes = 10
    acts = True
    offer_id: Id
    lines: Lines | None = None
    delivery_day: SomeDays | None = None
    payment_days: Days | None = None
    message: Text = ""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        offer = _open_offer(market, firm, self.offer_id)
        old = offer.terms
        terms = Terms(
            old.buyer,
            old.seller,
            _lines(market, self.lines) if self.lines else old.lines,
            self.delivery_day or max(old.delivery_day, offers.earliest_delivery(market, old.seller)),
            old.payment_days if self.payment_days is None else self.payment_days,
        )
        return _sent(offers.counter(market, offer, terms, self.message))


class AcceptOffer(Tool):
    """Accept an offer made to you. This closes the deal."""

    acts = True
    offer_id: Id

    def run(self, market: Market, firm: Firm) -> DealView:
        return deal_view(offers.accept(market, _open_offer(market, firm, self.offer_id)), firm)


class RejectOffer(Tool):
    """Decline an offer made to you."""

    acts = True
    offer_id: Id
    message: Text = ""

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        offer = _open_offer(market, firm, self.offer_id)
        offers.reject(market, offer, self.message)
        return {"rejected": offer.id}


class WithdrawOffer(Tool):
    """Take back your own open offer."""

    acts = True
    offer_id: Id

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        offer = _open_offer(market, firm, self.offer_id, own=True)
        offers.withdraw(market, offer)
        return {"withdrawn": offer.id}


class ListOffers(Tool):
    """Open offers, made and received."""

    page: Page = 1

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        shown, next_page = paged(market, list(firm.offers.values()), self.page)
        return {"offers": [offer_view(offer, firm) for offer in shown], "next_page": next_page}


class ListDeals(Tool):
    """Your deals and what was delivered, newest first."""

    open_only: bool = False
    page: Page = 1

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        deals = list(firm.open_deals.values()) if self.open_only else firm.deals
        shown, next_page = paged(market, deals, self.page, newest_first=True)
        return {"deals": [deal_view(deal, firm) for deal in shown], "next_page": next_page}


class ListInvoices(Tool):
    """Every unpaid invoice that you owe or are owed."""

    page: Page = 1

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        shown, next_page = paged(market, [*firm.payables.values(), *firm.receivables.values()], self.page)
        return {
            "you_owe": [_invoice_view(invoice, firm) for invoice in shown if invoice.debtor is firm],
            "owed_to_you": [_invoice_view(invoice, firm) for invoice in shown if invoice.creditor is firm],
            "next_page": next_page,
        }


class PayInvoice(Tool):
    """Pay an invoice in full."""

    acts = True
    invoice_id: Id
    account: Id | None = None
    """Default: the creditor's registered account."""

    def run(self, market: Market, firm: Firm) -> dict[str, float]:
        invoice = firm.payables.get(self.invoice_id.strip().upper())
        if invoice is None:
            raise NotFound(
                f"You have no unpaid invoice {short_repr(self.invoice_id)}. Use list_invoices to see what you owe."
            )
        payee, cents = find_party(market, firm, self.account) if self.account else invoice.creditor, invoice.balance
        payments.pay(market, firm, payee, cents, invoice.id)
        return {"paid": cents / 100, "cash": firm.books.cash / 100}


class SendPayment(Tool):
    """Send money, such as a refund. It cannot be undone."""

    acts = True
    to: Id
    """A bank account, firm id or address."""
    amount: Price
    reference: Subject = ""

    def run(self, market: Market, firm: Firm) -> dict[str, float]:
        cents = to_cents(self.amount)
        payments.pay(market, firm, find_party(market, firm, self.to), cents, self.reference)
        return {"paid": cents / 100, "cash": firm.books.cash / 100}
