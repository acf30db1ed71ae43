"""Tools for offers, deals, invoices and payments."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from ..accounting.money import to_cents
from ..config.schema import Days, Price, Share, SomeDays
from ..errors import NotFound, Refusal, Unavailable, short_repr
from ..events import LineItem, Schedule
from ..trade import claims, leases, offers, payments, standing_orders
from ..trade.records import Claim, Lease, Offer, Proposal, Terms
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
from .rendering import outline, relabelled
from .trade_views import (
    claim_view,
    deal_view,
    invoice_view,
    lease_view,
    offer_view,
    printed_acceptance,
    printed_deal,
    printed_offer,
    standing_order_view,
)
from .views import DealView

if TYPE_CHECKING:
    from ..agents import Firm
    from ..model import Market


class OfferLine(Arguments):
    product: Id
    quantity: Quantity
    unit_price: UnitPrice


Lines = Annotated[list[OfferLine], Field(min_length=1, max_length=MAX_LINES)]


class Repeat(Arguments):
    every_days: SomeDays
    deliveries: Annotated[SomeDays, Field(ge=2)]
    penalty: Share
    """Whoever misses a delivery or breaks the order pays this share of the value not delivered."""

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.every_days, self.deliveries, self.penalty)


def _lines(market: Market, lines: list[OfferLine]) -> list[LineItem]:
    return [LineItem(find_product(market, line.product), line.quantity, to_cents(line.unit_price)) for line in lines]


def _open_proposal(market: Market, firm: Firm, id: str, own: bool = False) -> Proposal:
    id = id.strip().upper()
    found = market.trade.offers.get(id) or market.trade.claims.get(id) or market.trade.leases.get(id)
    if found is None or firm not in (found.sender, found.recipient):
        raise NotFound(f"You have no offer {short_repr(id)}. Use list_offers to see the open ones.")
    name = f"{'Claim' if isinstance(found, Claim) else 'Offer'} {id}"
    if found.status != "open" and id not in market.trade.countered_quotes:
        raise Unavailable(f"{name} is no longer open: it was {found.status}. Use list_offers to see the open ones.")
    if own and found.sender is not firm:
        raise Refusal(f"{name} was made to you. Accept, counter or reject it.")
    if not own and found.sender is firm:
        raise Refusal(f"{name} is your own. Wait for an answer, or withdraw it.")
    return found


def _sent(offer: Offer) -> dict[str, Any]:
    terms = offer.terms
    return {
        "offer_id": offer.id,
        "total": terms.total / 100,
        "delivery_day": terms.delivery_day,
        "expires_day": offer.expires_day,
        "delivery_fee": terms.delivery_fee / 100 or None,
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
    repeat: Repeat | None = None
    """Makes it a standing order for these lines."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        other = find_firm(market, firm, self.to)
        buyer, seller = (firm, other) if self.side == "buy" else (other, firm)
        day = self.delivery_day or offers.earliest_delivery(market, seller)
        schedule = self.repeat and self.repeat.schedule
        terms = Terms(buyer, seller, _lines(market, self.lines), day, self.payment_days or 0, schedule=schedule)
        return _sent(
            offers.make(market, firm, terms, self.message, thread_with(market, firm, other.address, self.reply_to))
        )


class CounterOffer(Tool):
    """Answer an offer with your own. Terms left out stay as they were. A seller's quote can still be accepted."""

    minutes = 10
    acts = True
    offer_id: Id
    lines: Lines | None = None
    delivery_day: SomeDays | None = None
    payment_days: Days | None = None
    message: Text = ""
    repeat: Repeat | None = None

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        offer = _open_proposal(market, firm, self.offer_id)
        if isinstance(offer, Claim):
            raise Refusal(f"{offer.id} is a claim. To answer it with other terms, use make_claim.")
        if isinstance(offer, Lease):
            raise Refusal(f"{offer.id} is for a lease. To answer it with other terms, use offer_lease.")
        old = offer.terms
        terms = Terms(
            old.buyer,
            old.seller,
            _lines(market, self.lines) if self.lines else old.lines,
            self.delivery_day or max(old.delivery_day, offers.earliest_delivery(market, old.seller)),
            old.payment_days if self.payment_days is None else self.payment_days,
            schedule=self.repeat.schedule if self.repeat else old.schedule,
        )
        return _sent(offers.counter(market, offer, terms, self.message))


class AcceptOffer(Tool):
    """Accept an offer or a claim made to you. It then binds."""

    acts = True
    offer_id: Id

    def run(self, market: Market, firm: Firm) -> DealView | dict[str, Any]:
        proposal = _open_proposal(market, firm, self.offer_id)
        if isinstance(proposal, Offer):
            return deal_view(offers.accept(market, proposal), firm)
        if isinstance(proposal, Lease):
            done = leases.wording(market, proposal)
            leases.accept(market, proposal)
        else:
            done = claims.wording(market, proposal)
            claims.accept(market, proposal)
        return {"accepted": proposal.id, "done": done, "cash": firm.books.cash / 100}

    @staticmethod
    def printed(data: Any) -> Iterable[str]:
        return [printed_acceptance(data)] if "deal_id" in data else outline(data)


class RejectOffer(Tool):
    """Decline an offer or a claim made to you."""

    acts = True
    offer_id: Id
    message: Text = ""

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        proposal = _open_proposal(market, firm, self.offer_id)
        offers.reject(market, proposal, self.message)
        return {"rejected": proposal.id}


class WithdrawOffer(Tool):
    """Take back your own open offer or claim."""

    acts = True
    offer_id: Id

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        proposal = _open_proposal(market, firm, self.offer_id, own=True)
        offers.withdraw(market, proposal)
        return {"withdrawn": proposal.id}


class ListOffers(Tool):
    """Open offers and claims, made and received."""

    page: Page = 1

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        countered = [
            each for each in market.trade.countered_quotes.values() if each.recipient is firm or each.sender is firm
        ]
        proposals = [*firm.offers.values(), *claims.held_by(firm), *leases.offers_held_by(firm), *countered]
        shown, next_page = paged(market, proposals, self.page)
        shown_offers = [each for each in shown if isinstance(each, Offer)]
        return {
            "offers": [offer_view(offer, firm) for offer in shown_offers if offer.status == "open"],
            "claims": [claim_view(claim, firm) for claim in shown if isinstance(claim, Claim)],
            "leases": [lease_view(lease, firm) for lease in shown if isinstance(lease, Lease)],
            "countered_but_still_open": [offer_view(offer, firm) for offer in shown_offers if offer.status != "open"],
            "next_page": next_page,
        }

    @staticmethod
    def printed(data: Any) -> Iterator[str]:
        yield from map(printed_offer, data["offers"])
        if countered := data["countered_but_still_open"]:
            yield from ("Countered, but still open:", *map(printed_offer, countered))
        leases = relabelled(data["leases"], rent="nightly_rent", last_day="lease_through_day")
        claims = relabelled(data["claims"], days="more_days_to_pay")
        yield from outline({"claims": claims, "leases": leases, "next_page": data["next_page"]})


class ListDeals(Tool):
    """Your deals and what was delivered, newest first, and your standing orders."""

    open_only: bool = False
    page: Page = 1
    firm: Id | None = None
    """Only with this firm."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        deals = list(firm.open_deals.values()) if self.open_only else firm.deals
        orders = standing_orders.held_by(firm) if self.page == 1 else []
        if self.firm:
            other = find_firm(market, firm, self.firm)
            deals = [deal for deal in deals if deal.terms.other(firm) is other]
            orders = [order for order in orders if order.terms.other(firm) is other]
        shown, next_page = paged(market, deals, self.page, newest_first=True)
        return {
            "deals": [deal_view(deal, firm) for deal in shown],
            "standing_orders": [standing_order_view(order, firm) for order in orders],
            "next_page": next_page,
        }

    @staticmethod
    def printed(data: Any) -> Iterator[str]:
        yield from map(printed_deal, data["deals"])
        yield from outline(relabelled(data | {"deals": None}, next_day="next_delivery_day"))


class ListInvoices(Tool):
    """Every unpaid invoice that you owe or are owed."""

    page: Page = 1

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        shown, next_page = paged(market, [*firm.payables.values(), *firm.receivables.values()], self.page)
        return {
            "you_owe": [invoice_view(invoice, firm) for invoice in shown if invoice.debtor is firm],
            "owed_to_you": [invoice_view(invoice, firm) for invoice in shown if invoice.creditor is firm],
            "next_page": next_page,
        }

    @staticmethod
    def printed(data: Any) -> Iterator[str]:
        return outline(relabelled(data, extended_by="days_of_extension"))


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
