"""Tools for finding firms, and for a firm's record with another."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from ..trade.records import Dealings
from .arguments import Id, Page, Subject, find_firm, paged
from .base import Tool
from .rendering import outline, relabelled
from .views import ContactView, FirmView

if TYPE_CHECKING:
    from ..agents import Firm, Party
    from ..model import Market


class SearchDirectory(Tool):
    """Find registered firms, with their true address and bank account. An empty query lists all."""

    minutes = 10
    query: Subject = ""
    """A product, role or name."""
    page: Page = 1

    def run(self, market: Market, firm: Party) -> dict[str, Any]:
        shown, next_page = paged(market, firms_matching(market, self.query), self.page)
        return {"firms": [_firm_view(each, firm) for each in shown], "next_page": next_page}

    @staticmethod
    def printed(data: Any) -> Iterable[str]:
        labels = {"lead_days": "delivery_days", "free_from_units": "no_fee_from_units", "sells_to": "sells_only_to"}
        return outline(relabelled(data, binds_you="its_requests_bind_you", **labels))


def firms_matching(market: Market, query: str) -> list[Firm]:
    """Best match first. A query with no words matches all."""
    words, listed = _stems(query), [firm for firm in market.firms.values() if firm.is_listed]
    if not words:
        return listed
    hits = {each: len(words & _stems(_entry_text(market, each))) for each in listed}
    return sorted((each for each in hits if hits[each]), key=lambda each: -hits[each])


@lru_cache(maxsize=1024)
def _stems(text: str) -> frozenset[str]:
    """The first six letters of each word, so that "wholesalers" finds "wholesale"."""
    return frozenset(word.removesuffix("s")[:6] for word in re.findall(r"[^\W_]{3,}", text.casefold()))


def _entry_text(market: Market, firm: Firm) -> str:
    products = [market.rules.products[id] for id in firm.rules.sells]
    goods = [word for product in products for word in (product.name, product.category, *product.aliases)]
    return " ".join(
        (firm.id, firm.name, firm.role, firm.address, firm.rules.about, *firm.rules.sells, *goods)
    ).casefold()


def _firm_view(firm: Firm, reader: Party) -> FirmView:
    footnotes = [line for source in firm.market.directory.footnotes for line in source(reader, firm)]
    return {
        "id": firm.id,
        "name": firm.name,
        "role": firm.role,
        "address": firm.address,
        "account": firm.account,
        "closed": not firm.active,
        "binds_you": firm.rules.authority or None,
        "lead_days": firm.rules.shipping.lead_days,
        "delivery_fee": firm.rules.shipping.fee or None,
        "free_from_units": firm.rules.shipping.free_from or None,
        "minimum_units": firm.rules.shipping.minimum_order or None,
        "sells": list(firm.rules.sells),
        "sells_to": list(firm.rules.sells_to),
        "about": "\n".join([firm.rules.about, *footnotes]),
    }


class ViewContact(Tool):
    """A firm's registered address and account, and your record with it."""

    firm: Id

    def run(self, market: Market, firm: Firm) -> ContactView:
        other = find_firm(market, firm, self.firm)
        record = firm.dealings.get(other.id) or Dealings()
        pending = [each.terms for each in firm.open_deals.values()]
        pending += [each.terms for each in firm.offers.values() if each.sender is firm]
        return {
            "id": other.id,
            "name": other.name,
            "address": other.address,
            "account": other.account,
            "deals": record.deals,
            "you_bought": record.bought / 100,
            "you_sold": record.sold / 100,
            "you_owe": sum([each.balance for each in firm.payables.values() if each.creditor is other]) / 100,
            "owes_you": sum([each.balance for each in firm.receivables.values() if each.debtor is other]) / 100,
            "credit_promised": sum([each.total for each in pending if each.buyer is other and each.payment_days]) / 100,
            "late_deliveries": record.late_deliveries,
            "short_deliveries": record.short_deliveries,
            "late_payments": record.late_payments,
            "last_overdue_day": record.last_overdue_day,
        }

    @staticmethod
    def printed(data: Any) -> Iterable[str]:
        theirs = {key: f"its_{key}" for key in ("late_deliveries", "short_deliveries", "late_payments")}
        return outline(relabelled(data, credit_promised="credit_you_promised_for_goods_not_yet_delivered", **theirs))
