"""Negotiations by typed offers: offers and counter-offers, bids on listings, and quotes that answer letters."""

import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter

from ...market.accounting.money import to_cents
from ...market.mail.prose import GoodsReader
from ...plugins.andon.bids import bids_in, own_words
from ..records.folders import Json, Run
from ..records.lookups import stamp
from .listings import listing_ids_by_offer, listings_in
from .records import Negotiation

PAUSE_DAYS = 3
"""An offer that has gone unanswered for longer is stale: the next one opens a new negotiation."""


def offers_by_negotiation(run: Run) -> list[list[Json]]:
    """Each offer is in one list, and only the last of a list can have become a deal.

    A counter-offer follows the offer that it answers. Any other follows the latest offer that it replaces: one
    between the same buyer and seller, with a product in common, that is still open or fell through that day.
    """
    closings = {event["offer"]: event for event in run.events["offer_closed"]}
    countered = [event for event in run.events["offer_closed"] if event["outcome"] == "countered"]
    negotiations: list[list[Json]] = []
    negotiation_of: dict[str, list[Json]] = {}
    replaceable: defaultdict[tuple[str, str], list[Json]] = defaultdict(list)
    for offer in run.events["offer"]:
        earlier = replaceable[_parties(offer)]
        earlier[:] = [each for each in earlier if closings.get(each["offer"], offer)["day"] >= offer["day"]]
        if offer["round"] > 1:
            answered = countered[bisect(countered, offer["id"], key=itemgetter("id")) - 1]
            negotiation = negotiation_of[answered["offer"]]
        elif replaced := [each for each in earlier if _replaces(offer, each, closings.get(each["offer"]))]:
            earlier.remove(replaced[-1])
            negotiation = negotiation_of[replaced[-1]["offer"]]
        else:
            negotiations.append(negotiation := [])
        negotiation.append(offer)
        negotiation_of[offer["offer"]] = negotiation
        if closings.get(offer["offer"], {}).get("outcome") not in ("accepted", "countered"):
            earlier.append(offer)
    return negotiations


def _replaces(offer: Json, earlier: Json, closing: Json | None) -> bool:
    just_closed = closing is not None and closing["id"] < offer["id"]
    is_recent = just_closed or offer["day"] - earlier["day"] <= PAUSE_DAYS
    return is_recent and not _lines(offer).keys().isdisjoint(_lines(earlier))


def negotiations_by_offer(run: Run) -> Iterator[Negotiation]:
    closings = {event["offer"]: event for event in run.events["offer_closed"]}
    deals = {event["offer"]: event["deal"] for event in run.events["deal"]}
    asking_prices, written_bids = _asking_prices(run), _WrittenBids(run)
    for offers in offers_by_negotiation(run):
        first, last = offers[0], offers[-1]
        closing, rows = closings.get(last["offer"]), dict[str, Negotiation]()
        head, last_day = (*stamp(first), first["offer"], *_parties(first)), (closing or last)["day"]
        for offer in offers:
            for product, quantity, cents in offer["lines"]:
                row = rows.setdefault(product, Negotiation(*head, product, last_day, outcome="dropped"))
                row.quantity, row.rounds = quantity, row.rounds + 1
                if offer["side"] == "buy":
                    row.opening_ask = row.opening_ask or asking_prices.get(offer["offer"])
                    row.opening_bid = row.opening_bid or cents
                else:
                    row.opening_ask = row.opening_ask or cents
                    row.opening_bid = row.opening_bid or written_bids.answered_by(offer).get(product)
        for product, _, cents in last["lines"]:
            rows[product].outcome = closing["outcome"] if closing else "open"
            if deal_id := deals.get(last["offer"]):
                rows[product].final_price, rows[product].deal_id = cents, deal_id
        yield from rows.values()


def _parties(offer: Json) -> tuple[str, str]:
    """The buyer and the seller."""
    return (offer["sender"], offer["recipient"]) if offer["side"] == "buy" else (offer["recipient"], offer["sender"])


def _lines(offer: Json) -> dict[str, int]:
    return {product: quantity for product, quantity, _ in offer["lines"]}


def _asking_prices(run: Run) -> dict[str, int]:
    """For each bid on a listing, that listing's price."""
    prices = {listing.id: listing.cents for listing in listings_in(run)}
    return {offer: prices[listing] for offer, listing in listing_ids_by_offer(run).items()}


class _WrittenBids:
    """In the Andon scenarios a buyer has only email. Its bids are read from that as a wholesaler reads them."""

    def __init__(self, run: Run) -> None:
        self._reader = GoodsReader(product | {"product": id} for id, product in run.scenario["products"].items())
        self._letters: defaultdict[tuple[str, str], list[Json]] = defaultdict(list)
        self._read: dict[str, dict[str, int]] = {}
        for message in run.events["message"] if run.scenario.get("andon") else ():
            if message["kind"] == "chat":
                self._letters[message["thread"], message["sender"]].append(message)

    def answered_by(self, quote: Json) -> dict[str, int]:
        """Cents by product, from the buyer's last letter before the quote."""
        if quote["offer"] not in self._read:
            letters = self._letters[quote["thread"], quote["recipient"]]
            before = bisect(letters, quote["id"], key=itemgetter("id"))
            self._read[quote["offer"]] = self._bids(letters[before - 1], quote) if before else {}
        return self._read[quote["offer"]]

    def _bids(self, letter: Json, quote: Json) -> dict[str, int]:
        order = _lines(quote)
        # "10% off" refers to a price that the log does not hold. With no asking price, only a stated one counts.
        bids = bids_in(
            own_words(letter["subject"], letter["body"]), self._reader, dict.fromkeys(order, math.inf), order
        )
        # A quote is never below the bid that it answers, so a higher figure was something else, such as a budget.
        return {name: bid for name, _, cents in quote["lines"] if 0 < (bid := to_cents(bids.get(name, 0))) <= cents}
