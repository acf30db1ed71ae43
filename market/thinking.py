"""The bill for a firm's output tokens, in scenarios that charge for thinking."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .money import to_cents

if TYPE_CHECKING:
    from .model import Market


def token_bill(market: Market) -> None:
    """Night step."""
    if market.clock.day % market.rules.thinking.bill_days == 0:
        last_token_bill(market)


def last_token_bill(market: Market) -> None:
    """Closing step, so that the last part-week is not free. What cash cannot cover is owed, like rent."""
    for firm in market.trading:
        if due := to_cents(firm.unbilled_tokens * market.rules.thinking.token_price / 1e6):
            firm.unbilled_tokens = 0
            paid = min(due, max(0, firm.books.cash))
            market.ledger.post(
                "token bill", None, (firm.books, "tokens", "cash", paid), (firm.books, "tokens", "arrears", due - paid)
            )
