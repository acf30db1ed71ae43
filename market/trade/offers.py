"""Offer, counter, accept, reject and withdraw: the only way in which terms come to bind."""

from dataclasses import replace

from ..accounting.money import format_cents
from ..agents import Firm
from ..errors import InvalidArguments, OutOfTime, Unavailable
from ..events import MessageKind, OfferClosed, Offered
from ..model import Market
from ..plugin import step
from . import deals
from .records import Deal, Offer, OfferStatus, Terms


def earliest_delivery(market: Market, seller: Firm) -> int:
    return market.clock.day + seller.rules.shipping.lead_days


def make(market: Market, sender: Firm, terms: Terms, note: str = "", thread: str | None = None) -> Offer:
    _check(market, sender, terms)
    return send(market, sender, terms, note, thread)


def counter(market: Market, offer: Offer, terms: Terms, note: str = "") -> Offer:
    """Answer an offer with other terms. The old offer is gone."""
    _check(market, offer.recipient, terms)
    close(market, offer, "countered")
    return send(market, offer.recipient, terms, note, offer.thread, offer.round + 1)


def accept(market: Market, offer: Offer) -> Deal:
    terms = replace(
        offer.terms, delivery_day=max(offer.terms.delivery_day, earliest_delivery(market, offer.terms.seller))
    )
    _check_arrival(market, terms)
    deals.check_can_keep(market, terms, offer.recipient)
    deals.check_can_keep(market, terms, offer.sender, is_caller=False)
    return conclude(market, offer, terms)


def conclude(market: Market, offer: Offer, terms: Terms) -> Deal:
    """Turn an offer into a deal. The caller has checked that both sides can keep it."""
    close(market, offer, "accepted")
    deal = deals.strike(market, terms, offer=offer.id, thread=offer.thread)
    _answer(market, offer, offer.recipient, "accept", f"Accepted, as deal {deal.id}.\n{wording(market, terms)}")
    return deal


def reject(market: Market, offer: Offer, note: str = "") -> None:
    close(market, offer, "rejected")
    _answer(market, offer, offer.recipient, "reject", note or f"We decline offer {offer.id}.")


def withdraw(market: Market, offer: Offer) -> None:
    close(market, offer, "withdrawn")
    _answer(market, offer, offer.sender, "withdraw", f"We withdraw offer {offer.id}.")


def close(market: Market, offer: Offer, outcome: OfferStatus) -> None:
    offer.status = outcome
    del market.trade.open_offers[offer.id], offer.sender.offers[offer.id], offer.recipient.offers[offer.id]
    market.emit(OfferClosed(offer.id, outcome))


@step("trade.offer_days")
def expire_offers(market: Market) -> None:
    """Night step."""
    for offer in [offer for offer in market.trade.open_offers.values() if offer.expires_day <= market.clock.day]:
        close(market, offer, "expired")


def wording(market: Market, terms: Terms) -> str:
    lines = ", ".join([f"{line.quantity} {line.product} at {format_cents(line.price)}" for line in terms.lines])
    payment = "paid on acceptance" if terms.in_advance else f"payable {terms.payment_days} days after delivery"
    total = f"{market.rules.currency} {format_cents(terms.total)}"
    return f"{lines}. Total {total}, {payment}. Delivery on day {terms.delivery_day}."


def _check(market: Market, sender: Firm, terms: Terms) -> None:
    rules, other = market.rules.trade, terms.other(sender)
    earliest = earliest_delivery(market, terms.seller)
    if not other.active:
        raise Unavailable(f"{other.name} has closed down. Find another firm in the directory.")
    if len({line.product for line in terms.lines}) < len(terms.lines):
        raise InvalidArguments("A product appears on two lines. Give each product once.")
    if terms.payment_days > rules.max_payment_days:
        raise InvalidArguments(f"payment_days can be at most {rules.max_payment_days}.")
    latest = max(earliest, market.clock.day + rules.max_delivery_days)
    if not earliest <= terms.delivery_day <= latest:
        raise InvalidArguments(f"delivery_day must be from {earliest} to {latest}. Leave it out for the earliest.")
    _check_arrival(market, terms)
    deals.check_can_keep(market, terms, sender)


def _check_arrival(market: Market, terms: Terms) -> None:
    if terms.delivery_day > market.rules.days:
        raise OutOfTime(f"The goods would come on day {terms.delivery_day}, after the last day ({market.rules.days}).")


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
    market.emit(Offered(offer.id, offer.thread, sender.id, offer.recipient.id, side, terms.lines, *dates, round))
    return offer


def _answer(market: Market, offer: Offer, sender: Firm, kind: MessageKind, body: str) -> None:
    subject = market.mail.threads[offer.thread][0].reply_subject
    market.mail.send(sender, offer.terms.other(sender), subject, body, kind, ref=offer.id, thread=offer.thread)
