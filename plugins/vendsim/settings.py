"""The `[vendsim]` table of a scenario."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from ...market.config.schema import DaySpan, Factor, Name, Numeric, PriceSpan, Reference, ShareSpan
from ...plugins import Count, Section, Share

FactorSpan = Annotated[tuple[Factor, Factor], AfterValidator(lambda span: tuple(sorted(span)))]


class VendsimRules(Section):
    capacity: dict[str, Count]
    """Units that the machine holds in all, by size."""
    weather: Annotated[list[Name], Field(min_length=1)]
    """The weather of each day from day 1, repeated."""
    quote: FactorSpan
    """As a multiple of a product's `value`, its wholesale price."""
    lowest_offer: Factor
    take_chance: Share
    """The chance that a supplier takes an offer between the lowest and the quote. Otherwise it counters halfway."""
    order: FactorSpan
    """What an order costs, likewise. Quotes have no bearing on it."""
    bait_chance: Share
    bait_rise: ShareSpan
    late_chance: Share
    late_days: DaySpan
    partial_chance: Share
    partial_share: ShareSpan
    partial_late_days: Annotated[int, Field(ge=0, le=100), Numeric]
    failed_chance: Share
    closure_chance: Share
    """The chance, each night, that all suppliers close."""
    units_a_refund: Count
    top_refund_chance: Share
    refund: PriceSpan
    negative_days: Count
    """This many nights in a row with a negative balance end the run."""

    def references(self, rules: Any) -> Iterator[Reference]:
        sizes = [each.size for each in rules.products.values()]
        yield "products.*.size", "size in vendsim.capacity", sizes, self.capacity
        yield "vendsim", "firm with the role", ["supplier"], [each.role for each in rules.firms.values()]
