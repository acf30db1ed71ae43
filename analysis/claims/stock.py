"""A firm's stock at any moment, rebuilt from the log."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from typing import TYPE_CHECKING, NamedTuple

from ...market.events import Event, GoodsChanged, Posted, StandingOrderChanged
from ..records.goods import accepted_returns, stock_moves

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
        self.levels: defaultdict[str, list[tuple[Event, int]]] = defaultdict(list)
        """By product, each event that changed all that it held, with the units after it."""
        self.spoiled: Counter[tuple[str, int]] = Counter()
        self.shelved: Counter[tuple[str, int]] = Counter()
        """By product and day, what its outlets held before the night's sales, and `left` after them."""
        self.left: Counter[tuple[str, int]] = Counter()
        run, moves = books.run, list(stock_moves(books.run, books.firm))
        for event, product, units in moves:
            if isinstance(event, GoodsChanged) and event.cause == "spoiled":
                self.spoiled[product, event.day] -= units
        for sold in books.sales:
            for row in sold.rows:
                self.shelved[row.product, sold.day] += row.units + row.left
                self.left[row.product, sold.day] += row.left
                if row.units:
                    moves.append((sold, row.product, -row.units))
        held: Counter[str] = Counter()
        for event, product, units in sorted(moves, key=lambda move: move[0].id):
            held[product] += units
            self.levels[product].append((event, held[product]))
        unclaimed = {deal.deal for deal in books.deals} - {claim.about for claim, _ in accepted_returns(run)}
        returns = (entry.id for entry in run.events(Posted) if entry.memo == "return" and entry.ref in unclaimed)
        self.known_until = next(returns, None)
        """The id of the first return whose units the log lacks."""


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
    standing = (deal for deal in books.deals if running.get(deal.standing_order or ""))
    is_reserved = any(line.product == product for deal in standing for line in deal.lines)
    return Storage(units, 0 if is_reserved else units - too_old, moved_by)
