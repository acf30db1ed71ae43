"""What every demand model is: its settings, and a night of sales."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from ..schema import Extension, Factor

if TYPE_CHECKING:
    from ..model import Market

ByWeekday = Annotated[list[Factor], Field(min_length=7, max_length=7)]
ByMonth = Annotated[list[Factor], Field(min_length=12, max_length=12)]


class Demand(Extension):
    def sell(self, market: Market) -> None:
        """Decide today's sales, and book them for every outlet that is trading."""
        raise NotImplementedError
