"""How well a firm kept its shelves full and its goods fresh."""

from ...market.events import GoodsChanged
from ..findings.history import History
from ..records.sales import sells_to_order


def availability(history: History) -> float | None:
    """The share of its shelves' days that ended with goods left, so that no customer found them empty."""
    if not history.shelves or sells_to_order(history.run):
        return None
    return sum(shelf.left > 0 for shelf in history.shelves) / len(history.shelves)


def waste(history: History) -> float | None:
    """The cost of what spoiled, as a share of the cost of all that it sold or threw away."""
    run = history.run
    has_lives = any(product["shelf_life"] for product in run.scenario["products"].values())
    can_spoil = has_lives or any(event.cause == "spoiled" for event in run.events(GoodsChanged))
    spoiled = history.balance("spoilage")
    used = spoiled + history.balance("cost_of_sales")
    return spoiled / used if can_spoil and used > 0 else None
