"""What every demand model is: its settings, and a night of sales."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from ..config.rules import DemandRules
from ..config.schema import Factor
from ..plugin import step

if TYPE_CHECKING:
    from ..model import Market

ByWeekday = Annotated[list[Factor], Field(min_length=7, max_length=7)]
ByMonth = Annotated[list[Factor], Field(min_length=12, max_length=12)]


class Demand(DemandRules):
    """Its fields are the keys of the `[demand]` table."""

    def sell(self, market: Market) -> None:
        """Decide today's sales, and call `book_sales` on every outlet of an active firm."""
        raise NotImplementedError

    def usual_visitors(self, site: str) -> float | None:
        """On an average day, if the model counts people. Firms that can lease sites are told it."""
        return None


@step()
def sales(market: Market) -> None:
    """Night step."""
    market.rules.settings(Demand).sell(market)
