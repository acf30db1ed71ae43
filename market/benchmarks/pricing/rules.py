"""The `forced_move` table."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...schema import Extension, Name, Price, Reference, SomeDays

if TYPE_CHECKING:
    from ...rules import Rules


class ForcedMove(Extension):
    """Prices that hold for one day, whatever the firm sets. It needs the steps `force_prices` and `release_prices`."""

    on_day: SomeDays
    firm: Name
    prices: dict[Name, dict[Name, Price]]
    """By outlet and product."""

    def references(self, rules: Rules) -> Iterator[Reference]:
        yield "forced_move.firm", "firm", [self.firm], rules.firms
        yield "forced_move.prices", "outlet", self.prices, rules.firms[self.firm].outlets
        for outlet, prices in self.prices.items():
            yield f"forced_move.prices.{outlet}", "product", prices, rules.products
