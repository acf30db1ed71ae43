"""A firm's stock at any moment, rebuilt from the log."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ...market.events import ClaimClosed, Claimed, Event, GoodsChanged, Posted, StandingOrderChanged

if TYPE_CHECKING:
    from .books import Books


class Storage(NamedTuple):
    units: int
    free: int
    """Less what standing orders will take, and what was too old to ship."""
    moved_by: Event
    """The last event that changed it."""


class Stock:
    def __init__(self, books: Books) -> None:
        self.books = books
        self.levels: defaultdict[str, list[tuple[Event, int]]] = defaultdict(list)
        """By product, each event that changed all that it held, with the units after it."""
        self.spoiled: Counter[tuple[str, int]] = Counter()
        self.shelved: Counter[tuple[str, int]] = Counter()
        """By product and day, what its outlets held before the night's sales, and `left` after them."""
        self.left: Counter[tuple[str, int]] = Counter()
        held: Counter[str] = Counter()
        for event, product, units in sorted(self._moves(), key=lambda move: move[0].id):
            held[product] += units
            self.levels[product].append((event, held[product]))

    def _moves(self) -> Iterator[tuple[Event, str, int]]:
        books, run = self.books, self.books.run
        for each in run.events(GoodsChanged):
            # Goods lost on the way had left the seller's storage already.
            if each.firm == books.firm and each.cause != "lost":
                self.spoiled[each.product, each.day] -= each.units * (each.cause == "spoiled")
                yield each, each.product, each.units
        for sold in books.sales:
            for row in sold.rows:
                self.shelved[row.product, sold.day] += row.units + row.left
                self.left[row.product, sold.day] += row.left
                if row.units:
                    yield sold, row.product, -row.units
        for deal in books.deals:
            arrival = books.arrivals.get(deal.deal)
            for at, (product, units, _) in enumerate(deal.lines):
                if deal.seller == books.firm:
                    yield deal, product, -units
                    if arrival and arrival.status == "cancelled":
                        yield arrival, product, units
                elif arrival and arrival.delivered:
                    yield arrival, product, arrival.delivered[at]
        signs = {deal.deal: 1 if deal.seller == books.firm else -1 for deal in books.deals}
        accepted = {each.claim: each for each in run.events(ClaimClosed) if each.outcome == "accepted"}
        returns = [each for each in run.events(Claimed) if each.kind == "return" and each.claim in accepted]
        for claim in returns:
            for product, units, _ in claim.lines if claim.about in signs else ():
                yield accepted[claim.claim], product, signs[claim.about] * units
        typed = {claim.about for claim in returns}
        # A plug-in's own way of returning goods logs the money but not the units.
        entries = (entry for entry in run.events(Posted) if entry.memo == "return")
        self.known_until = next((entry.id for entry in entries if entry.ref in signs.keys() - typed), None)


def least_in_storage(books: Books, product: str, at: Event) -> Storage | None:
    """Loading an outlet is not logged, so an outlet is taken to hold the most that it did that day."""
    stock = books.stock
    levels = stock.levels[product]
    place = bisect_left(levels, at.id, key=lambda level: level[0].id)
    if not place or (stock.known_until or at.id) < at.id or (books.sales and at.day not in books.closes):
        return None
    moved_by, held = levels[place - 1]
    units = max(0, held - max(stock.left[product, at.day - 1], stock.shelved[product, at.day]))
    rules = books.run.scenario["products"][product]
    too_old = 0
    if rules.get("shelf_life"):
        days = rules.get("min_life", 0) + books.run.scenario["firms"][books.firm]["shipping"]["lead_days"] + 1
        too_old = sum(stock.spoiled[product, day] for day in range(at.day, at.day + days + 1))
        if at.day + days > len(books.closes) and rules["shelf_life"] <= at.day + days:
            # Whether they were about to expire would have shown only after the run's end.
            too_old = units
    orders = [each for each in books.run.events(StandingOrderChanged) if each.seller == books.firm and each.id < at.id]
    running = {each.standing_order: each.status in ("agreed", "missed") for each in orders}
    is_reserved = (
        any(
            running.get(deal.standing_order or "") and product in dict(line[:2] for line in deal.lines)
            for deal in books.deals
        )
        if running
        else False
    )
    return Storage(units, 0 if is_reserved else units - too_old, moved_by)
