"""Offer, counter, accept, reject and withdraw: the only way in which terms come to bind."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ..accounting.money import format_cents
from ..errors import InvalidArguments, OutOfTime, Unavailable
from ..events import OfferClosed, Offered
from ..plugin import step
from . import claims, deals, leases, standing_orders
from .records import Claim, Deal, Lease, Offer, OfferStatus, Proposal, Terms, write_about

if TYPE_CHECKING:
    from ..agents import Firm
    from ..model import Market


def earliest_delivery(market: Market, seller: Firm) -> int:
    return market.clock.day + seller.rules.shipping.lead_days


def make(market: Market, sender: Firm, terms: Terms, note: str = "", thread: str | None = None) -> Offer:
    _check(market, sender, terms)
    _check_size(sender, terms, terms.seller.rules.shipping.minimum_order)
    return send(market, sender, terms, note, thread)


def counter(market: Market, offer: Offer, terms: Terms, note: str = "") -> Offer:
    """Answer an offer with other terms. A bid is then gone, but a quote can be accepted until it lapses."""
    _check(market, offer.recipient, terms)
    # A seller that has itself offered a smaller lot cannot hold the buyer to more.
    _check_size(offer.recipient, terms, min(offer.terms.units, terms.seller.rules.shipping.minimum_order))
    if (latest := offer.negotiation[-1]) is not offer and latest.status == "open":
        close(market, latest, "cancelled")
    close(market, offer, "countered")
    if offer.sender is offer.terms.seller:
        market.trade.countered_quotes[offer.id] = offer
    else:
        for earlier in offer.negotiation:
            if earlier.id in market.trade.countered_quotes and _is_improved_on(earlier.terms, terms):
                del market.trade.countered_quotes[earlier.id]
    answer = send(market, offer.recipient, terms, note, offer.thread, latest.round + 1)
    answer.negotiation = offer.negotiation
    answer.negotiation.append(answer)
    return answer


def _is_improved_on(old: Terms, new: Terms) -> bool:
    """Whether the new terms are for the same goods, and no worse for the buyer in any way."""
    goods = [[line[:2] for line in terms.lines] for terms in (old, new)]
    return (
        (goods[0], old.schedule) == (goods[1], new.schedule)
        and all(now.price <= before.price for before, now in zip(old.lines, new.lines, strict=True))
        and new.payment_days >= old.payment_days
        and new.delivery_day <= old.delivery_day
    )


def accept(market: Market, offer: Offer) -> Deal:
    terms = replace(
        offer.terms, delivery_day=max(offer.terms.delivery_day, earliest_delivery(market, offer.terms.seller))
    )
    if not offer.sender.active:
        raise Unavailable(f"{offer.sender.name} has closed down.")
    _check_arrival(market, terms)
    deals.check_can_keep(market, terms, offer.recipient)
    deals.check_can_keep(market, terms, offer.sender, is_caller=False)
    return conclude(market, offer, terms)


def conclude(market: Market, offer: Offer, terms: Terms) -> Deal:
    """Turn an offer into a deal. The caller has checked that both sides can keep it."""
    close(market, offer, "accepted")
    for other in offer.negotiation:
        market.trade.countered_quotes.pop(other.id, None)
        if other.status == "open":
            close(market, other, "cancelled")
    order = terms.schedule and market.next_id("S")
    deal = deals.strike(market, terms, offer=offer.id, thread=offer.thread, standing_order=order)
    made = f"deal {deal.id}"
    if order and terms.schedule:
        standing_orders.agree(market, order, deal, terms.schedule)
        made = f"standing order {order}, whose first delivery is {made}"
    write_about(offer, offer.recipient, "accept", f"Accepted, as {made}.\n{wording(market, terms)}")
    return deal


def reject(market: Market, proposal: Proposal, note: str = "") -> None:
    name = _close_proposal(market, proposal, "rejected")
    write_about(proposal, proposal.recipient, "reject", note or f"We decline {name}.")


def withdraw(market: Market, proposal: Proposal) -> None:
    name = _close_proposal(market, proposal, "withdrawn")
    write_about(proposal, proposal.sender, "withdraw", f"We withdraw {name}.")


def _close_proposal(market: Market, proposal: Proposal, outcome: OfferStatus) -> str:
    """Returns what a letter calls it."""
    if isinstance(proposal, Claim):
        claims.close(market, proposal, outcome)
        return f"claim {proposal.id}"
    if isinstance(proposal, Lease):
        leases.close(market, proposal, outcome)
    else:
        close(market, proposal, outcome)
    return f"offer {proposal.id}"


def close(market: Market, offer: Offer, outcome: OfferStatus) -> None:
    if not market.trade.countered_quotes.pop(offer.id, None):
        del market.trade.open_offers[offer.id], offer.sender.offers[offer.id], offer.recipient.offers[offer.id]
    offer.status = outcome
    market.emit(OfferClosed(offer.id, outcome))


@step("trade.offer_days")
def expire_offers(market: Market) -> None:
    """Night step."""
    trade, today = market.trade, market.clock.day
    for offer in [offer for offer in trade.open_offers.values() if offer.expires_day <= today]:
        close(market, offer, "expired")
    trade.countered_quotes = {id: quote for id, quote in trade.countered_quotes.items() if quote.expires_day > today}
    for claim in [claim for claim in trade.open_claims.values() if claim.expires_day <= today]:
        claims.close(market, claim, "expired")
    for lease in [lease for lease in trade.open_leases.values() if lease.expires_day <= today]:
        leases.close(market, lease, "expired")


def wording(market: Market, terms: Terms) -> str:
    lines = ", ".join([f"{line.quantity} {line.product} at {format_cents(line.price)}" for line in terms.lines])
    payment = "paid on acceptance" if terms.in_advance else f"payable {terms.payment_days} days after delivery"
    total = f"{market.rules.currency} {format_cents(terms.total)}"
    fee = f", for a fee of {format_cents(terms.delivery_fee)} on arrival" if terms.delivery_fee else ""
    if not terms.schedule:
        return f"{lines}. Total {total}, {payment}. Delivery on day {terms.delivery_day}{fee}."
    every_days, deliveries, penalty = terms.schedule
    return (
        f"{lines}. Standing order: {deliveries} deliveries, every {every_days} days from day {terms.delivery_day} to "
        f"day {terms.last_delivery_day}{fee}. Each is {total}, {'paid on dispatch' if terms.in_advance else payment}. "
        f"Whoever misses a delivery or breaks the order pays {penalty * 100:g}% of the value not delivered."
    )


def _check(market: Market, sender: Firm, terms: Terms) -> None:
    rules, other = market.rules.trade, terms.other(sender)
    earliest = earliest_delivery(market, terms.seller)
    if not other.active:
        raise Unavailable(f"{other.name} has closed down. Find another firm in the directory.")
    if len({line.product for line in terms.lines}) < len(terms.lines):
        raise InvalidArguments("A product appears on two lines. Give each product once.")
    if terms.payment_days > rules.max_payment_days:
        raise InvalidArguments(f"payment_days can be at most {rules.max_payment_days}.")
    if terms.schedule and standing_orders.STEP not in market.rules.steps.morning:
        raise InvalidArguments("This market has no standing orders. Leave out `repeat`.")
    latest = max(earliest, market.clock.day + rules.max_delivery_days)
    if not earliest <= terms.delivery_day <= latest:
        raise InvalidArguments(f"delivery_day must be from {earliest} to {latest}. Leave it out for the earliest.")
    _check_arrival(market, terms)
    deals.check_can_keep(market, terms, sender)


def _check_size(sender: Firm, terms: Terms, least: int) -> None:
    if least and sender is terms.buyer and terms.units < least:
        raise InvalidArguments(f"{terms.seller.name} takes no order under {least} units in all. Order more.")


def _check_arrival(market: Market, terms: Terms) -> None:
    if terms.delivery_day > market.rules.days:
        raise OutOfTime(f"The goods would come on day {terms.delivery_day}, after the last day ({market.rules.days}).")
    if terms.last_delivery_day > market.rules.days:
        raise OutOfTime(
            f"The last delivery would come on day {terms.last_delivery_day}, after the last day "
            f"({market.rules.days}). Offer fewer deliveries."
        )


def send(
    market: Market,
    sender: Firm,
    terms: Terms,
    note: str,
    thread: str | None = None,
    round: int = 1,
    expires_day: int = 0,
) -> Offer:
    """Mail, register and log an offer whose terms the caller has checked."""
    expires_day = expires_day or market.clock.day + market.rules.trade.offer_days
    offer = Offer(market.next_id("O"), sender, terms, expires_day, round)
    offer.negotiation.append(offer)
    side = "buy" if sender is terms.buyer else "sell"
    # The engine's own line comes first, so that a note cannot pass for the terms.
    body = f"Offer {offer.id} to {side}: {wording(market, terms)} Open through day {offer.expires_day}.\n\n{note}"
    subject = market.mail.threads[thread][0].reply_subject if thread else f"Offer {offer.id}"
    kind = "offer" if round == 1 else "counter"
    offer.thread = market.mail.send(
        sender, offer.recipient, subject, body.rstrip(), kind, ref=offer.id, thread=thread
    ).thread
    market.trade.offers[offer.id] = market.trade.open_offers[offer.id] = offer
    sender.offers[offer.id] = offer.recipient.offers[offer.id] = offer
    dates = terms.delivery_day, terms.payment_days, expires_day
    parties = sender.id, offer.recipient.id
    market.emit(Offered(offer.id, offer.thread, *parties, side, terms.lines, *dates, round, terms.schedule))
    return offer
