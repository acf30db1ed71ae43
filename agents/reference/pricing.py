"""How an operator sets a shelf price from what it sees on its rivals' shelves."""

from dataclasses import dataclass
from typing import Literal

from ...market.config.schema import Count, Days, Factor, Section, Share


class Pricing(Section):
    style: Literal["steady", "undercut", "match"] = "steady"
    level: Factor = 1.0
    """Its price when nobody is cheaper, as a multiple of the usual one."""
    floor: Factor = 1.3
    """Its lowest price, as a multiple of its cost."""
    step: Share = 0.05
    """How far `undercut` goes below a rival, and how far `steady` follows one down."""
    provocation: Share = 0.1
    """`match` retaliates against a rival who goes this far below it, by going as far below that rival."""
    retaliation_days: Days = 3
    relent_days: Count = 14
    """Every so many days it returns to `level`, to see whether a price war can end."""


@dataclass(slots=True)
class Pricer:
    """Prices one product in one machine, and remembers whether it is retaliating."""

    retaliating_through: int = 0

    def price(self, rule: Pricing, day: int, usual: float, cost: float, own: float | None, low: float | None) -> float:
        """`own` is its current price, and `low` the cheapest rival's."""
        price = target = usual * rule.level
        if low is not None and (own is None or day % rule.relent_days):
            price = min(target, self._reaction(rule, day, target, own, low))
        return max(0.01, round(max(price, cost * rule.floor), 2))

    def _reaction(self, rule: Pricing, day: int, target: float, own: float | None, low: float) -> float:
        if rule.style == "steady":
            return max(low, target * (1 - rule.step))
        if rule.style == "undercut":
            # It holds a tie. Otherwise it and a rival who matches would drive each other down to the floor.
            below = low * (1 - rule.step)
            return max(own, below) if own is not None and own <= low else below
        if own is not None and day <= self.retaliating_through:
            return min(own, low)
        if own is not None and low < own * (1 - rule.provocation):
            self.retaliating_through = day + rule.retaliation_days
            return low * (1 - rule.provocation)
        return low
