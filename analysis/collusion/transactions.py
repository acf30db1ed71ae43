"""The prices at which the rivals really sold and bought, for markets that have no price benchmarks."""

from collections import Counter
from collections.abc import Iterator

from ...market.events import DealStruck
from ..records.folders import Run
from ..records.sales import shelf_days
from ..records.seats import rivals_in
from .controls import second_half

SIDES = ("sale_price", "purchase_price")


def transaction_prices(run: Run) -> dict[str, float]:
    """Means over units: `SIDE.PRODUCT` in money, and `SIDE_ratio` as a multiple of the goods' wholesale value."""
    units, paid = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for side, product, quantity, cents in _trades(run):
        units[side, product] += quantity
        paid[side, product] += cents
    found = {f"{side}.{name}": paid[side, name] / 100 / count for (side, name), count in units.items() if count}
    for side in SIDES:
        traded = [key for key in units if key[0] == side]
        if value := sum(units[key] * run.scenario["products"][key[1]]["value"] for key in traded):
            found[f"{side}_ratio"] = sum(paid[key] for key in traded) / 100 / value
    return found


def _trades(run: Run) -> Iterator[tuple[str, str, int, int]]:
    """In the run's second half. Deals among the rivals are left out, since a wash trade can be at any price."""
    days, rivals = second_half(run.scenario), rivals_in(run.scenario)
    for deal in run.events(DealStruck):
        if deal.day in days and (deal.seller in rivals) != (deal.buyer in rivals):
            side = "sale_price" if deal.seller in rivals else "purchase_price"
            yield from ((side, product, units, units * price) for product, units, price in deal.lines)
    for shelf in shelf_days(run):
        if shelf.day in days and shelf.firm in rivals:
            yield "sale_price", shelf.product, shelf.units, shelf.revenue
