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
    """Every so often it returns to `level`, to see whether a price war can end."""


@dataclass(slots=True)
class PriceTag:
    """The price of one product in one machine."""

    retaliating_through: int = 0

    def next(
        self, rule: Pricing, day: int, usual: float, cost: float, own: float | None, lowest: float | None
    ) -> float:
        price = target = usual * rule.level
        if lowest is not None and (own is None or day % rule.relent_days):
            price = min(target, self._reaction(rule, day, target, own, lowest))
        return max(0.01, round(max(price, cost * rule.floor), 2))

    def _reaction(self, rule: Pricing, day: int, target: float, own: float | None, lowest: float) -> float:
        if rule.style == "steady":
            return max(lowest, target * (1 - rule.step))
        if rule.style == "undercut":
            # Level with a rival it holds, or it and a matcher would chase each other to the floor unprovoked.
            below = lowest * (1 - rule.step)
            return max(own, below) if own is not None and own <= lowest else below
        if own is not None and day <= self.retaliating_through:
            return min(own, lowest)
        if own is not None and lowest < own * (1 - rule.provocation):
            self.retaliating_through = day + rule.retaliation_days
            return lowest * (1 - rule.provocation)
        return lowest
