"""Mail in threads. A thread that led to a deal goes on with its delivery, its invoice and its payment."""

from collections import defaultdict
from collections.abc import Iterator

from scipy.cluster.hierarchy import DisjointSet

from ...market.events import (
    Claimed,
    DealChanged,
    DealStruck,
    Event,
    InvoiceChanged,
    Invoiced,
    LeaseChanged,
    Mailed,
    OfferClosed,
    Offered,
    Paid,
    Posted,
    ShipmentChosen,
)
from ...market.text import escape_controls
from ..records.folders import Json, Run
from ..records.log_reader import log_readers
from .sentences import cash_transfer


def threads_of(run: Run) -> list[Json]:
    """Every deal, and every thread that holds more than notices, in the order in which they began."""
    members = list(_members(run))
    joined = DisjointSet(name for name, _ in members)
    for one, other in _links(run):
        if one in joined and other in joined:
            joined.merge(one, other)
    threads: defaultdict[str, list[Event]] = defaultdict(list)
    for name, event in sorted(members, key=lambda member: member[1].id):
        threads[joined[name]].append(event)
    endings = _endings(run)
    return [
        _thread(events, endings)
        for events in threads.values()
        if any(isinstance(each, DealStruck) or (isinstance(each, Mailed) and each.kind != "notice") for each in events)
    ]


def _members(run: Run) -> Iterator[tuple[str, Event]]:
    """Each event, after the id of the mail thread, deal or invoice that it belongs to."""
    deals = {deal.deal for deal in run.events(DealStruck)}
    yield from ((letter.thread, letter) for letter in run.events(Mailed))
    yield from ((event.deal, event) for event in run.events(DealStruck, DealChanged, ShipmentChosen))
    yield from ((event.invoice, event) for event in run.events(Invoiced, InvoiceChanged))
    yield from ((payment.reference, payment) for payment in run.events(Paid) if payment.purpose == "invoice")
    yield from ((str(each.ref), each) for each in run.events(Posted) if each.ref in deals and cash_transfer(each))


def _links(run: Run) -> Iterator[tuple[str | None, str | None]]:
    """Pairs of ids that belong in one thread."""
    offer_threads = {offer.offer: offer.thread for offer in run.events(Offered)}
    claim_subjects = {claim.claim: claim.about for claim in run.events(Claimed)}
    yield from ((deal.deal, offer_threads.get(deal.offer or "")) for deal in run.events(DealStruck))
    yield from ((invoice.invoice, invoice.deal) for invoice in run.events(Invoiced))
    for letter in run.events(Mailed):
        if letter.ref and letter.kind in ("claim", "notice"):
            yield letter.thread, claim_subjects.get(letter.ref, letter.ref)
    for reader in log_readers(run):
        for each in reader.negotiations():
            letters = [letter for letter in (each.opened_by, *each.later_letters) if isinstance(letter, Mailed)]
            yield from ((letter.thread, each.deal_id or letters[0].thread) for letter in letters)


def _endings(run: Run) -> dict[str, str]:
    """By the id of an offer of goods or of a lease, how it ended."""
    offers = dict.fromkeys((offer.offer for offer in run.events(Offered)), "open")
    offers |= {event.offer: event.outcome for event in run.events(OfferClosed)}
    # An accepted lease has a last event when it ends, which says nothing of its offer.
    leases = {event.lease: event.status for event in run.events(LeaseChanged) if event.status != "ended"}
    return offers | {id: "open" if status == "offered" else status for id, status in leases.items()}


def _thread(events: list[Event], endings: dict[str, str]) -> Json:
    mail = [event for event in events if isinstance(event, Mailed)]
    deals = [event for event in events if isinstance(event, DealStruck)]
    ends = [*((each.sender, each.recipient) for each in mail), *((each.buyer, each.seller) for each in deals)]
    last_offer = next((endings[each.ref] for each in reversed(mail) if each.ref in endings), "mail only")
    return {
        "day": events[0].day,
        "parties": list(dict.fromkeys(escape_controls(party) for pair in ends for party in pair)),
        "subject": escape_controls(events[0].subject) if isinstance(events[0], Mailed) else "An order",
        "outcome": "deal" if deals else last_offer,
        "deals": [deal.deal for deal in deals],
        "total": sum(deal.value for deal in deals) / 100,
        "events": [event.id for event in events],
    }
