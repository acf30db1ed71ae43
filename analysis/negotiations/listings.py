"""CoffeeBench's public listings, and the bids on them. Both are known from the calls that made them."""

from bisect import bisect
from operator import itemgetter
from typing import NamedTuple

from ...market.accounting.money import to_cents
from ...plugins.coffee.trading import MakeOffer, PostListing
from ..records.folders import Run
from ..records.lookups import stamp
from .calls import product_named, successful_calls


class Listing(NamedTuple):
    event_id: int
    day: int
    minute: int
    id: str
    seller: str
    product: str
    quantity: int
    cents: int
    payment_days: int


def listings_in(run: Run) -> list[Listing]:
    """The market numbers them in the order in which they are posted."""
    found: list[Listing] = []
    for number, (event, call) in enumerate(successful_calls(run, PostListing), start=1):
        terms = product_named(run, call.item_id), call.qty, to_cents(call.asking_price), call.payment_terms_days
        found.append(Listing(*stamp(event), f"L{number}", event["firm"], *terms))
    return found


def listing_ids_by_offer(run: Run) -> dict[str, str]:
    """A bid is the first offer after its call. The log of a run that was killed can end between the two."""
    offers, ids = run.events["offer"], {}
    for event, call in successful_calls(run, MakeOffer):
        if (index := bisect(offers, event["id"], key=itemgetter("id"))) < len(offers):
            ids[offers[index]["offer"]] = call.listing_id.strip().upper()
    return ids
