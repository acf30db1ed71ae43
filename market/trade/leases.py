"""Leases of sites. Either side offers terms, and the other accepts, declines or offers its own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from ..accounting.money import format_cents
from ..errors import InvalidArguments, Refusal, Unavailable
from ..events import LeaseChanged
from ..goods import machines
from .records import Lease, OfferStatus, write_about

if TYPE_CHECKING:
    from ..agents import Firm
    from ..model import Market


def offers_held_by(firm: Firm) -> list[Lease]:
    """Made or received."""
    return [lease for lease in firm.market.trade.open_leases.values() if firm in (lease.landlord, lease.tenant)]


def landlord_of(market: Market, site: str) -> Firm | None:
    return next((firm for firm in market.active_firms if site in firm.rules.lets), None)


def offer(market: Market, lease: Lease, note: str) -> None:
    """It replaces its sender's last offer to that firm for the site. A landlord's answer also replaces the bid."""
    _check(market, lease)
    thread = None
    for other in offers_held_by(lease.tenant):
        if other.site == lease.site:
            thread = other.thread
            if lease.sender in (other.sender, lease.landlord):
                close(market, other, "countered")
    lease.id, lease.expires_day = market.next_id("L"), market.clock.day + market.rules.trade.offer_days
    market.trade.leases[lease.id] = market.trade.open_leases[lease.id] = lease
    # The engine's own line comes first, so that a note cannot pass for the terms.
    body = f"Offer {lease.id}: {wording(market, lease)} Open through day {lease.expires_day}.\n\n{note}".rstrip()
    subject = f"{'Re: ' if thread else ''}Lease of {lease.site}"
    sent = market.mail.send(lease.sender, lease.recipient, subject, body, "lease", ref=lease.id, thread=thread)
    lease.thread = sent.thread
    _record(market, lease, "offered")


def accept(market: Market, lease: Lease) -> None:
    """It holds from tonight, in place of any lease that the tenant has of the site. All other offers for it lapse."""
    _check(market, lease)
    close(market, lease, "accepted")
    if renewed := market.trade.tenancies.get(lease.site):
        renewed.status = "ended"
        _record(market, renewed, "ended")
    market.trade.tenancies[lease.site] = lease
    write_about(lease, lease.recipient, "accept", f"Offer {lease.id} is accepted: {wording(market, lease)}")
    for other in [each for each in market.trade.open_leases.values() if each.site == lease.site]:
        close(market, other, "cancelled")
        if other.tenant is not lease.tenant:
            write_about(other, other.landlord, "withdraw", f"Offer {other.id} has lapsed: the site is let.")


def close(market: Market, lease: Lease, outcome: OfferStatus) -> None:
    lease.status = outcome
    del market.trade.open_leases[lease.id]
    _record(market, lease, outcome)


def end(market: Market, lease: Lease) -> None:
    """The tenant's machine there is sold."""
    lease.status = "ended"
    del market.trade.tenancies[lease.site]
    _record(market, lease, "ended")
    body = f"Your lease of {lease.site} has ended."
    if outlet := machines.machine_at(lease.tenant, lease.site):
        body += f" Your machine there was sold for {format_cents(machines.sell(market, outlet))}."
    if lease.tenant.active:
        write_about(lease, lease.landlord, "notice", body)


def collect_rents(market: Market) -> None:
    """Rent that the tenant cannot pay goes to its arrears, and is lost to the landlord."""
    for lease in list(market.trade.tenancies.values()):
        paid = lease.tenant.charge("leases", lease.rent, "lease", lease.site)
        market.ledger.post("lease", lease.site, (lease.landlord.books, "cash", "leases", paid))
        if lease.last_day <= market.clock.day < market.last_day:
            end(market, lease)


def wording(market: Market, lease: Lease) -> str:
    rent = f"{market.rules.currency} {format_cents(lease.rent)}"
    return f"a lease of {lease.site} at {rent} a night, from acceptance through day {lease.last_day}."


def _check(market: Market, lease: Lease) -> None:
    """Runs when it is offered, and again when it is accepted."""
    if not lease.tenant.rules.machines:
        raise Refusal(f"{lease.tenant.name} runs no machines, so it cannot lease a site.")
    if not (lease.tenant.active and lease.landlord.active):
        raise Unavailable(f"{(lease.landlord if lease.tenant.active else lease.tenant).name} has closed down.")
    if (held := market.trade.tenancies.get(lease.site)) and held.tenant is not lease.tenant:
        raise Unavailable(f"{lease.site} is let to another firm through day {held.last_day}.")
    if not market.clock.day <= lease.last_day <= market.rules.days:
        raise InvalidArguments(f"A lease must end on a day from {market.clock.day} to {market.rules.days}.")


def _record(market: Market, lease: Lease, status: OfferStatus | Literal["offered", "ended"]) -> None:
    parties = lease.landlord.id, lease.tenant.id, lease.sender.id
    market.emit(LeaseChanged(lease.id, lease.site, *parties, lease.rent, lease.last_day, status))
