"""The `[coffee]` table of a scenario."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from ...market.config.schema import Days, Name, Numeric, Reference
from ...plugins import Count, Section, Share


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

    def references(self, rules: Any) -> Iterator[Reference]:
        roles = dict.fromkeys(firm.role for firm in rules.firms.values())
        yield "coffee.storage", "role", self.storage, roles
        yield "coffee.storage", "storage limit for the role", roles, self.storage
