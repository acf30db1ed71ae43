"""The bill for a firm's output tokens, in scenarios that charge for thinking."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from ..accounting.money import to_cents
from ..plugin import step

if TYPE_CHECKING:
    from ..agents import Firm
    from ..model import Market


class TokenMeter:
    def __init__(self, market: Market) -> None:
        self._actors = market.turns.actors
        self._billed: Counter[str] = Counter()

    def unbilled(self, firm: Firm) -> int:
        return self._actors[firm.id].tokens - self._billed[firm.id]

    def mark_billed(self, firm: Firm) -> None:
        self._billed[firm.id] = self._actors[firm.id].tokens


@step("thinking.token_price", "thinking.billed_roles")
def last_token_bill(market: Market) -> None:
    """Closing step, so that the last part-week is not free. What cash cannot cover is owed, like rent."""
    meter = market.state(TokenMeter)
    for firm in market.active_firms:
        if due := to_cents(meter.unbilled(firm) * market.rules.thinking.token_price / 1e6):
            meter.mark_billed(firm)
            firm.charge("tokens", due, "token bill")


@step(*last_token_bill.reads, "thinking.bill_days")
def token_bill(market: Market) -> None:
    """Night step."""
    if market.clock.day % market.rules.thinking.bill_days == 0:
        last_token_bill(market)
