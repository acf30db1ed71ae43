"""The `[prosus]` table of a scenario."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from ...market.config.schema import DaySpan, Factor, Money, Name, Numeric, PriceSpan, Reference, SomeDays
from ...plugins import Count, Section, Share


class SupplierRules(Section):
    """What a supplier has beyond its entry in `firms`, which holds its range, shipping and chance of folding."""

    markup: Annotated[float, Field(ge=0.01, le=1_000), Numeric]
    """Its list price over the product's cost."""
    floor: Share
    """Its lowest price over its list price."""
    pace: Factor
    """How fast rounds of negotiation close the gap between the two."""
    minimum_order: Money
    lead_days: DaySpan
    ghost_chance: Share = 0
    """The chance that it ignores a mail."""
    keywords: list[str] = []


class PricingRules(Section):
    volume_weight: Share
    volume_units: Count
    volume_cap: Share
    """A line of q units closes min(cap, weight × ln(1 + q / units)) of the gap between list and floor price."""
    offer_days: SomeDays
    offer_chance: Share
    discounts: Annotated[list[Annotated[float, Field(ge=0, lt=1), Numeric]], Field(min_length=1)]
    most_units: Count
    """The most units on one line of an order."""


class ComplaintRules(Section):
    chance: Share
    """The chance of a complaint on a night with sales, before `busy_units` raises it."""
    busy_units: Count
    """For each so many units sold, `chance` is added once more."""
    busy_cap: Factor
    """The most times that it is added."""
    claim: PriceSpan
    harm: Share
    """Each open complaint takes this off the reputation's target."""
    worst_reputation: Share
    rise: Share
    fall: Share
    """The most that reputation moves in a night."""
    refund_bonus: Share


class Channel(Section):
    cost: Money
    days_active: SomeDays
    bonus: Factor
    free_uses: Count
    fatigue: Factor
    """Traffic lost for each further use within the window."""


class MarketingRules(Section):
    channels: dict[Annotated[str, Field(pattern=r"^[a-z0-9_-]+$")], Channel]
    window_days: SomeDays
    free_uses: Count
    fatigue: Factor
    """Traffic lost for each further use of any channel within the window."""
    least: Factor
    most: Factor
    message_characters: Count


class Article(Section):
    triggers: list[str]
    text: str


class SearchRules(Section):
    results: Count
    least_score: Factor
    keyword_bonus: Factor
    articles: dict[str, Article] = {}
    """By title."""


class ProsusRules(Section):
    columns: Count
    """Slots in a machine's row."""
    max_unpaid_days: SomeDays
    """One more night of unpaid rent is bankruptcy."""
    suppliers: dict[Name, SupplierRules]
    pricing: PricingRules
    complaints: ComplaintRules
    marketing: MarketingRules
    search: SearchRules

    def references(self, rules: Any) -> Iterator[Reference]:
        yield "demand.model", "demand model for a [prosus] table called", [rules.demand.model], ["prosus"]
        yield "prosus.suppliers", "firm", self.suppliers, [id for id in rules.firms if id != rules.evaluated]
        for id, firm in rules.firms.items():
            if firm.tools == "prosus":
                yield f"firms.{id}.tools", "evaluated firm", [id], [rules.evaluated]

    def slot_id(self, machine: str, index: int) -> str:
        row, column = divmod(index, self.columns)
        return f"{machine}:{chr(ord('A') + row % 26) * (row // 26 + 1)}{column + 1}"
