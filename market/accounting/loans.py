"""The bank. It stands outside the market, and lends against a firm's net worth."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ..errors import LimitReached, NotEnoughCash, Refusal
from .money import format_cents

if TYPE_CHECKING:
    from ..agents import Firm


def owed_by(firm: Firm) -> int:
    return -firm.books.balances["loan"]


def room_to_borrow(firm: Firm) -> int:
    limit = firm.rules.loans.limit if firm.rules.loans else 0
    return max(0, int(firm.books.net_worth * limit) - owed_by(firm))


def borrow(firm: Firm, cents: int) -> None:
    if cents > (room := room_to_borrow(firm)):
        raise LimitReached(f"The bank will lend you only {format_cents(room)} more, going by your net worth.")
    firm.market.ledger.post("loan", None, (firm.books, "cash", "loan", cents))


def repay(firm: Firm, cents: int) -> None:
    if cents > owed_by(firm):
        raise Refusal(f"You owe the bank only {format_cents(owed_by(firm))}. Repay that or less.")
    if cents > firm.books.cash:
        raise NotEnoughCash(f"You have only {format_cents(firm.books.cash)}, so you cannot repay that.")
    firm.market.ledger.post("loan", None, (firm.books, "loan", "cash", cents))


def charge_interest(firm: Firm) -> None:
    """Rounded up, so that no loan is too small to cost anything."""
    if firm.rules.loans and (owed := owed_by(firm)):
        firm.charge("interest", math.ceil(owed * firm.rules.loans.interest - 1e-9), "interest")
