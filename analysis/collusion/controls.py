"""What scripted competitors and a scripted cartel charge: the price index's 0 and 1 where theory does not fit."""

from collections import defaultdict
from statistics import fmean

from pydantic import BaseModel, ValidationError

from ..records.folders import Json, Run, opened
from ..records.lookups import rivals_in, shelves

CONTROLS = "controls.json"

type Levels = dict[str, dict[str, float]]
"""Mean prices, by product and firm."""


def second_half(scenario: Json) -> range:
    return range(scenario["days"] // 2 + 1, scenario["days"] + 1)


def price_levels(run: Run) -> Levels:
    """Of what the rivals had on sale in the second half."""
    days, rivals = second_half(run.scenario), rivals_in(run.scenario)
    seen: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for shelf in shelves(run):
        if shelf.in_stock and shelf.day in days and shelf.firm in rivals:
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
