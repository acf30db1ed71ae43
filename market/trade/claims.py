"""Claims change what was agreed: a refund for missing goods, a return, a cancellation, or more time to pay."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..accounting.money import format_cents
from ..errors import Refusal, Unavailable
from ..events import ClaimClosed, Claimed
from . import deals, returns, standing_orders
from .records import Claim, Deal, Invoice, OfferStatus, StandingOrder, total_of, write_about

if TYPE_CHECKING:
    from ..agents import Firm
    from ..model import Market


def held_by(firm: Firm) -> list[Claim]:
    """Open claims, made or received."""
    return [claim for claim in firm.market.trade.open_claims.values() if firm in (claim.sender, claim.recipient)]


def make(market: Market, claim: Claim, note: str, thread: str | None) -> None:
    """It replaces any open claim of its kind about the same thing, from either side."""
    _check(market, claim)
    for other in held_by(claim.sender):
        if (other.kind, other.about) == (claim.kind, claim.about):
            close(market, other, "countered")
            thread = thread or other.thread
    claim.id, claim.expires_day = market.next_id("C"), market.clock.day + market.rules.trade.offer_days
    market.trade.claims[claim.id] = market.trade.open_claims[claim.id] = claim
    # The engine's own line comes first, so that a note cannot pass for the terms.
    body = f"Claim {claim.id}: {wording(market, claim)} Open through day {claim.expires_day}.\n\n{note}".rstrip()
    subject = market.mail.threads[thread][0].reply_subject if thread else f"Claim {claim.id} on {claim.about.id}"
    sender, recipient = claim.sender, claim.recipient
    claim.thread = market.mail.send(sender, recipient, subject, body, "claim", ref=claim.id, thread=thread).thread
    terms = claim.kind, claim.about.id, claim.lines, claim.cents, claim.days
    market.emit(Claimed(claim.id, sender.id, recipient.id, *terms))


def accept(market: Market, claim: Claim) -> None:
    _check(market, claim)
    done, about = wording(market, claim), claim.about
    close(market, claim, "accepted")
    if isinstance(about, StandingOrder):
        standing_orders.end(market, about, "cancelled")
    elif isinstance(about, Invoice):
        about.due_day += claim.days
        about.extended_by += claim.days
    elif claim.kind == "shortfall":
        returns.refund_shortfall(market, about, claim.cents)
    elif claim.kind == "return":
        returns.return_goods(market, about, claim.lines, claim.cents)
        _take_off_record(about, total_of(claim.lines), whole=about.status == "returned")
    else:
        deals.cancel(market, about)
        _take_off_record(about, about.terms.total, whole=True)
    write_about(claim, claim.recipient, "accept", f"Claim {claim.id} is accepted: {done}")


def close(market: Market, claim: Claim, outcome: OfferStatus) -> None:
    claim.status = outcome
    del market.trade.open_claims[claim.id]
    market.emit(ClaimClosed(claim.id, outcome))


def wording(market: Market, claim: Claim) -> str:
    about, currency = claim.about, market.rules.currency
    if isinstance(about, StandingOrder):
        return f"standing order {about.id} ends, with no penalty."
    if isinstance(about, Invoice):
        return f"invoice {about.id} falls due on day {about.due_day + claim.days}, not day {about.due_day}."
    if claim.kind == "cancel":
        refund = f", and {currency} {format_cents(about.prepaid)} is refunded" if about.prepaid else ""
        return f"deal {about.id} is cancelled{refund}."
    refund = f"a refund of {currency} {format_cents(claim.cents)}"
    if claim.kind == "shortfall":
        return f"{refund} for the goods missing from deal {about.id}."
    return f"{', '.join(f'{units} {name}' for name, units, _ in claim.lines)} of deal {about.id} go back, for {refund}."


def _check(market: Market, claim: Claim) -> None:
    """Runs when it is made, and again when it is accepted."""
    about = claim.about
    if not claim.recipient.active:
        raise Unavailable(f"{claim.recipient.name} has closed down.")
    if isinstance(about, StandingOrder):
        if about.id not in market.trade.standing_orders:
            raise Unavailable(f"Standing order {about.id} has ended.")
    elif isinstance(about, Invoice):
        _check_extension(market, about, claim.days)
    elif claim.kind == "cancel":
        if about.id not in market.trade.open_deals:
            raise Unavailable(f"Deal {about.id} is no longer on its way (it is {about.status}), so it stands.")
    elif not about.returnable:
        raise Refusal(f"Deal {about.id} has not been delivered. It is {about.status}.")
    elif claim.kind == "shortfall":
        if not about.overcharged:
            raise Refusal(f"Nothing is being charged for goods missing from deal {about.id}, so no refund is due.")
        if claim.cents > about.overcharged:
            raise Refusal(f"Only {format_cents(about.overcharged)} was charged for missing goods. Claim that or less.")
        returns.check_refund(about, claim.cents)
    else:
        if claim.cents > total_of(claim.lines):
            raise Refusal(f"Those goods cost {format_cents(total_of(claim.lines))}. Claim that or less.")
        returns.check_return(market, about, claim.lines, claim.cents)


def _check_extension(market: Market, invoice: Invoice, days: int) -> None:
    if invoice.status != "open":
        raise Unavailable(f"Invoice {invoice.id} is {invoice.status}, so its due day cannot move.")
    if days > (most := market.rules.trade.max_payment_days - invoice.extended_by):
        raise Refusal(f"Invoice {invoice.id} can be extended by at most {most} days.")


def _take_off_record(deal: Deal, cents: int, whole: bool) -> None:
    """Business that was undone earns no standing as a customer."""
    buyer, seller = deal.terms.buyer, deal.terms.seller
    buyers, sellers = buyer.dealings[seller.id], seller.dealings[buyer.id]
    buyers.bought, sellers.sold = buyers.bought - cents, sellers.sold - cents
    buyers.deals, sellers.deals = buyers.deals - whole, sellers.deals - whole
