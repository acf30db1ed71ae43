"""What every benchmark's morning report starts from."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..outlets import SalesRow
    from ..parties import Firm


def last_sales(firm: Firm) -> list[SalesRow]:
    """The rows of the latest night, from all of the firm's outlets."""
    return [row for outlet in firm.outlets.values() if outlet.history for row in outlet.history[-1][1]]
