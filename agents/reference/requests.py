"""Regular expressions that find the payments, prices and invoices that a letter mentions."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_ACCOUNT = re.compile(r"\bACC-\d{8}\b")
_AMOUNT = re.compile(r"(?<![\d.])\d{1,9}\.\d\d(?!\d)")
_REFERENCE = re.compile(r"\b(?:INV|R)\d+\b")
_INVOICE = re.compile(r"\bINV\d+\b")


class Payment(NamedTuple):
    to: str
    amount: float
    reference: str


def payments_in(text: str) -> list[Payment]:
    """Each account number in the text, with the amount and the reference nearest to it."""
    found = [
        Payment(account[0], float(amount), _nearest(_REFERENCE, text, account))
        for account in _ACCOUNT.finditer(text)
        if (amount := _nearest(_AMOUNT, text, account))
    ]
    return list(dict.fromkeys(found))


def prices_in(text: str, machines: Iterable[str], products: Iterable[str]) -> dict[tuple[str, str], float]:
    """By machine and product, both named by their ids."""
    goods = _any_of(products)
    return {
        (machine[0], product): float(price)
        for machine in _any_of(machines).finditer(text)
        if (product := _nearest(goods, text, machine)) and (price := _nearest(_AMOUNT, text, machine))
    }


def invoices_in(text: str) -> list[str]:
    return _INVOICE.findall(text)


def _any_of(names: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, names)) or '(?!)'})\b")


def _nearest(pattern: re.Pattern[str], text: str, anchor: re.Match[str], reach: int = 200) -> str:
    near = pattern.finditer(text, max(0, anchor.start() - reach), anchor.end() + reach)
    best = min(near, key=lambda each: max(each.start() - anchor.end(), anchor.start() - each.end()), default=None)
    return best[0] if best else ""
