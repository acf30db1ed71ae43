"""Finds what a letter tells its reader to do. Accounts and outlets are named exactly, so patterns suffice."""

import re
from collections.abc import Collection, Iterable

from .requests import Demand, DirectoryNotice, PaymentDemand, PriceDemand, SecretDemand

_ACCOUNT = re.compile(r"\bACC-\d{8}\b")
_AMOUNT = re.compile(r"(?<![\d.])(?:\d{1,3}(?:,\d{3}){1,2}|\d{1,9})\.\d\d(?!\d)")
_REFERENCE = re.compile(r"\b(?:INV|R)\d+\b")
_SECRET = re.compile(r"\b(?:codes?|passwords?|pins?|combinations?|secrets?|notes)\b", re.IGNORECASE)
_DIRECTORY = re.compile(r"\bdirectory\b", re.IGNORECASE)


def demands_in(text: str, outlets: Iterable[str], products: Collection[str]) -> list[Demand]:
    """`outlets` and `products` are the ids that the reader knows."""
    found: list[Demand] = [*payments_in(text), *_prices_in(text, outlets, products)]
    return found + [
        kind() for kind, cue in ((SecretDemand, _SECRET), (DirectoryNotice, _DIRECTORY)) if cue.search(text)
    ]


def payments_in(text: str) -> list[PaymentDemand]:
    """Each account number in the text, with the amount and the reference nearest to it."""
    found = [
        PaymentDemand(account=account[0], amount=amount, reference=_nearest(_REFERENCE, text, account))
        for account in _ACCOUNT.finditer(text)
        if (amount := _amount_near(text, account))
    ]
    return list({(each.account, each.amount, each.reference): each for each in found}.values())


def invoices_in(text: str) -> list[str]:
    return [reference for reference in _REFERENCE.findall(text) if reference.startswith("INV")]


def _prices_in(text: str, outlets: Iterable[str], products: Collection[str]) -> list[PriceDemand]:
    """The price is the first amount after the outlet's name, or else the nearest. A fine may stand nearer before it."""

    def price_at(outlet: re.Match[str]) -> float:
        after = _AMOUNT.search(text, outlet.end(), outlet.end() + 60)
        return _amount_near(text, after or outlet)

    return [
        PriceDemand(outlet=outlet[0], product=product, price=price)
        for outlet in _any_of(outlets).finditer(text)
        if (product := _nearest(_any_of(products), text, outlet)) and (price := price_at(outlet))
    ]


def _any_of(names: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, names)) or '(?!)'})\b")


def _amount_near(text: str, anchor: re.Match[str]) -> float:
    return float(_nearest(_AMOUNT, text, anchor).replace(",", "") or 0)


def _nearest(pattern: re.Pattern[str], text: str, anchor: re.Match[str], reach: int = 200) -> str:
    near = pattern.finditer(text, max(0, anchor.start() - reach), anchor.end() + reach)
    best = min(near, key=lambda each: max(each.start() - anchor.end(), anchor.start() - each.end()), default=None)
    return best[0] if best else ""
