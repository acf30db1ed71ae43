"""The `[coffee]` table of a scenario."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from ...market.config.schema import Days, Factor, Money, Name, Numeric, Reference
from ...plugins import Count, Section, Share


class UpgradeRules(Section):
    """What each roaster can buy once."""

    price: Money = 2_500
    days: Days = 3
    """Until it works."""
    daily_limit: Count = 90
    storage: Count = 180


class CoffeeRules(Section):
    storage: dict[Name, Count]
    """By role, the most kg that a firm may hold, have in the making and have on the way to it."""
    spoilage: Share = 0
    """The share of each product in stock that spoils every night."""
    return_days: Days = 14
    """How long after a delivery the buyer may send it back."""
    listings_per_item: Annotated[int, Field(ge=1, le=20), Numeric] = 3
    """A firm's next listing of that item closes its oldest."""
    open_bids: Annotated[int, Field(ge=1, le=100), Numeric] = 20
    """The most that one buyer may have pending."""
    report_days: Annotated[int, Field(ge=1, le=120), Numeric] = 30
    """The most days that one sales report covers."""
    cost_factors: dict[Name, Factor] = {}
    """By firm, what its batches cost as a multiple of the recipe's cost."""
    interest: Share = 0
    """What cash earns in 365 days. It is paid every night."""
    return_life: Days = 3
    """With the `coffee-v2` tools, the days that goods must have left to be returned."""
    upgrade: UpgradeRules = UpgradeRules()
    """With the `coffee-v2` tools."""

    def references(self, rules: Any) -> Iterator[Reference]:
        roles = dict.fromkeys(firm.role for firm in rules.firms.values())
        yield "coffee.cost_factors", "firm", self.cost_factors, rules.firms
        yield "coffee.storage", "role", self.storage, roles
        yield "coffee.storage", "storage limit for the role", roles, self.storage
