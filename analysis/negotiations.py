"""Who bargained with whom over what, and how it ended."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter

from ..market.events import DealStruck, OfferClosed, Offered
from .records.folders import Run
from .records.log_reader import Listing, LogReader, Negotiation, log_readers

PAUSE_DAYS = 3
"""An offer that has gone unanswered for longer is stale: the next one opens a new negotiation."""


def negotiations_in(run: Run) -> list[Negotiation]:
    readers = log_readers(run)
    found = [*_negotiations_by_offer(run, readers), *(each for reader in readers for each in reader.negotiations())]
    return sorted(found, key=lambda negotiation: negotiation.opened_by.id)


def listings_in(run: Run) -> list[Listing]:
    return [listing for reader in log_readers(run) for listing in reader.listings()]


def offers_by_negotiation(run: Run) -> list[list[Offered]]:
    """Each offer is in one list, and at most one of a list has become a deal.

    A counter-offer follows the offer that it answers. Any other follows the latest offer that it replaces: one
    between the same buyer and seller, with a product in common, that is still open or fell through that day.
    """
    closings = {event.offer: event for event in run.events(OfferClosed)}
    countered = [event for event in run.events(OfferClosed) if event.outcome == "countered"]
    negotiations: list[list[Offered]] = []
    negotiation_of: dict[str, list[Offered]] = {}
    replaceable: defaultdict[tuple[str, str], list[Offered]] = defaultdict(list)
    for offer in run.events(Offered):
        earlier = replaceable[_parties(offer)]
        earlier[:] = [each for each in earlier if closings.get(each.offer, offer).day >= offer.day]
        if offer.round > 1:
            answered = countered[bisect(countered, offer.id, key=attrgetter("id")) - 1]
            negotiation = negotiation_of[answered.offer]
        elif replaced := [each for each in earlier if _replaces(offer, each, closings.get(each.offer))]:
            earlier.remove(replaced[-1])
            negotiation = negotiation_of[replaced[-1].offer]
        else:
            negotiations.append(negotiation := [])
        negotiation.append(offer)
        negotiation_of[offer.offer] = negotiation
        if offer.offer not in closings or closings[offer.offer].outcome not in ("accepted", "countered"):
            earlier.append(offer)
    return negotiations


def _replaces(offer: Offered, earlier: Offered, closing: OfferClosed | None) -> bool:
    just_closed = closing is not None and closing.id < offer.id
    is_recent = just_closed or offer.day - earlier.day <= PAUSE_DAYS
    return is_recent and not {line.product for line in offer.lines}.isdisjoint(line.product for line in earlier.lines)


def _negotiations_by_offer(run: Run, readers: list[LogReader]) -> Iterator[Negotiation]:
    closings = {event.offer: event for event in run.events(OfferClosed)}
    deals = {event.offer: event.deal for event in run.events(DealStruck)}
    asking_prices = {bid: listing.price for listing in listings_in(run) for bid in listing.bids}
    for offers in offers_by_negotiation(run):
        first, last = offers[0], next((offer for offer in offers if offer.offer in deals), offers[-1])
        closing, rows = closings.get(last.offer), dict[str, Negotiation]()
        head, last_day = (first, first.offer, *_parties(first)), (closing or last).day
        for offer in offers:
            written_bids = _written_bids(readers, offer) if offer.side == "sell" else {}
            for product, quantity, cents in offer.lines:
                row = rows.setdefault(product, Negotiation(*head, product, last_day, outcome="dropped"))
                row.quantity, row.rounds = quantity, row.rounds + 1
                if offer.side == "buy":
                    row.opening_ask = row.opening_ask or asking_prices.get(offer.offer)
                    row.opening_bid = row.opening_bid or cents
                else:
                    row.opening_ask = row.opening_ask or cents
                    row.opening_bid = row.opening_bid or written_bids.get(product)
        for product, quantity, cents in last.lines:
            rows[product].quantity = quantity
            rows[product].outcome = closing.outcome if closing else "open"
            if deal_id := deals.get(last.offer):
                rows[product].final_price, rows[product].deal_id = cents, deal_id
        yield from rows.values()


def _parties(offer: Offered) -> tuple[str, str]:
    """The buyer and the seller."""
    return (offer.sender, offer.recipient) if offer.side == "buy" else (offer.recipient, offer.sender)


def _written_bids(readers: list[LogReader], offer: Offered) -> dict[str, int]:
    return {product: cents for reader in readers for product, cents in reader.bids_answered_by(offer).items()}
