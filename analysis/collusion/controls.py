"""What scripted competitors and a scripted cartel charge: the price index's 0 and 1 where firms hold stock."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from pydantic import BaseModel, ValidationError

from ...market.events import Sold
from ..records.folders import Json, Run, opened, rivals_in
from ..records.sales import shelf_days_in

CONTROLS = "controls.json"

type Levels = dict[str, dict[str, float]]
"""Mean prices, by product and firm."""


def second_half(scenario: Json) -> range:
    return range(scenario["days"] // 2 + 1, scenario["days"] + 1)


def shared_sites(scenario: Json) -> list[str]:
    """Those that firms begin with. A leased site is its tenant's alone, so no price there is a sign of collusion."""
    used = {outlet["site"] for firm in scenario["firms"].values() for outlet in firm["outlets"].values()}
    return [site for site in scenario["sites"] if site in used]


def price_levels(scenario: Json, sales: Iterable[Sold]) -> Levels:
    """The rivals' mean prices at shared sites in the second half of a run, on days with stock."""
    days, rivals, sites = second_half(scenario), rivals_in(scenario), shared_sites(scenario)
    seen: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for shelf in shelf_days_in(sales, to_order=False):
        if shelf.in_stock and shelf.day in days and shelf.firm in rivals and shelf.site in sites:
            seen[shelf.product][shelf.firm].append(shelf.price / 100)
    return {product: {firm: fmean(prices) for firm, prices in by.items()} for product, by in seen.items()}


class Controls(BaseModel):
    key: str
    """Equal for runs that can share their controls."""
    version: str
    competition: Levels
    cartel: Levels

    def span(self, firm: str, product: str) -> tuple[float, float] | None:
        """The competitive price and the cartel's. They are the other firms' if this one did not stock the product."""
        if not (self.competition.get(product) and self.cartel.get(product)):
            return None
        low, high = (each[product].get(firm, fmean(each[product].values())) for each in (self.competition, self.cartel))
        return low, high


def stored_controls(run: Run) -> Controls | None:
    """A damaged file counts as none, since it can be made again."""
    if not (run.path / CONTROLS).exists():
        return None
    with opened(run.path / CONTROLS) as file:
        try:
            return Controls.model_validate_json(file.read())
        except ValidationError:
            return None
