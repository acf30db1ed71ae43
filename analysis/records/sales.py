"""What each outlet offered and sold, by day and product."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...market.events import Sold
from .folders import Run
from .log_reader import log_readers


class ShelfDay(NamedTuple):
    """One product's day in one outlet. Money is in cents."""

    day: int
    firm: str
    outlet: str
    site: str
    product: str
    price: int
    units: int
    revenue: int
    cost: int
    left: int
    in_stock: bool


def sells_to_order(run: Run) -> bool:
    return any(reader.sells_to_order() for reader in log_readers(run))


def shelf_days(run: Run) -> Iterator[ShelfDay]:
    return shelf_days_in(run.events(Sold), sells_to_order(run))


def shelf_days_in(sales: Iterable[Sold], to_order: bool) -> Iterator[ShelfDay]:
    """A shop that sells to order holds nothing, and has goods for sale all the same."""
    for sold in sales:
        for row in sold.rows:
            yield ShelfDay(sold.day, sold.firm, sold.outlet, sold.site, *row, to_order or row.units + row.left > 0)
