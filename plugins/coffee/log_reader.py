"""Public listings in a log, and the bids on them. Both are known from the calls that made them."""

from bisect import bisect
from operator import attrgetter

from ...market.events import Offered
from ...plugins import Listing, LogReader, to_cents
from .trading import MakeOffer, PostListing


class CoffeeLogReader(LogReader):
    def listings(self) -> list[Listing]:
        """The market numbers them in the order in which they are posted."""
        found: dict[str, Listing] = {}
        for number, (event, call) in enumerate(self.successful_calls(PostListing), start=1):
            terms = self.product_named(call.item_id), call.qty, to_cents(call.asking_price), call.payment_terms_days
            found[f"L{number}"] = Listing(event, f"L{number}", event.firm, *terms)
        offers = self.run.events(Offered)
        for event, bid in self.successful_calls(MakeOffer):
            # A bid is the first offer after its call. The log of a run that was killed can end between the two.
            if (index := bisect(offers, event.id, key=attrgetter("id"))) < len(offers):
                found[bid.listing_id.strip().upper()].bids.append(offers[index].offer)
        return list(found.values())
