"""Scores, read from the books."""

from collections.abc import Callable
from dataclasses import dataclass

from .ledger import Books


@dataclass(frozen=True, slots=True)
class Score:
    value: Callable[[Books], int]
    floor: Callable[[Books], int]
    """What a firm gets if it fails or stops early. No firm gets less, so stopping never pays."""


SCORES = {
    "net_worth": Score(lambda books: books.net_worth, lambda _: 0),
    "cash": Score(lambda books: books.total(("cash", "payable", "arrears", "loan")), lambda _: 0),
    "net_income": Score(lambda books: books.net_income, lambda books: -books.opening_worth),
}
