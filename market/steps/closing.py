"""Closing the books at the end of a run, so that no asset counts for more than it could be sold for."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..accounting.ledger import ASSETS, LIABILITIES
from ..plugin import step
from ..trade import deals

if TYPE_CHECKING:
    from ..model import Market


@step()
def unwind_deals(market: Market) -> None:
    """Goods still on the road go back to the seller, and prepayments to the buyer."""
    for deal in list(market.trade.open_deals.values()):
        deals.cancel(market, deal)


@step()
def write_down_stock(market: Market) -> None:
    """Stock and unfinished batches count at cost, or at their arm's-length worth if that is less."""
    for firm in market.firms.values():
        lots = [lot for _, pile in firm.piles() for lot in pile.lots]
        stock, batches = (sum(max(0, each.cost - each.worth) for each in goods) for goods in (lots, firm.batches))
        movements = (firm.books, "write_downs", "stock", stock), (firm.books, "write_downs", "in_production", batches)
        market.ledger.post("closing stock", None, *movements)
        for goods in (*lots, *firm.batches):
            goods.cost = min(goods.cost, goods.worth)


@step()
def write_down_claims(market: Market) -> None:
    """A claim counts as far as its debtor could pay, given what the debtor's own claims are worth."""
    recovery = _recovery_rates(market)
    for invoice in market.trade.open_invoices.values():
        doubtful = invoice.balance - int(invoice.balance * recovery[invoice.debtor.id])
        market.ledger.post("closing claim", invoice.id, (invoice.creditor.books, "bad_debts", "receivable", doubtful))


def _recovery_rates(market: Market) -> dict[str, float]:
    """The clearing vector of Eisenberg and Noe (2001), which does not depend on the order of the firms."""
    index = {id: position for position, id in enumerate(market.firms)}
    books = [firm.books for firm in market.firms.values()]
    assets = np.array([max(0, each.total(ASSETS) - each.balances["receivable"]) for each in books], dtype=float)
    debts = np.array([-each.total(LIABILITIES) for each in books], dtype=float)
    claims = np.zeros((len(books), len(books)))
    for invoice in market.trade.open_invoices.values():
        claims[index[invoice.creditor.id], index[invoice.debtor.id]] += invoice.balance

    rates, short = np.ones(len(books)), np.zeros(len(books), dtype=bool)
    while (newly_short := ~short & (assets + claims @ rates < debts - 0.5)).any():
        short |= newly_short
        certain = assets[short] + claims[short][:, ~short].sum(axis=1)
        rates[short] = np.linalg.lstsq(np.diag(debts[short]) - claims[short][:, short], certain)[0]
    # Rounded, so that the last bit of a linear algebra library cannot move a cent.
    return dict(zip(index, np.clip(rates, 0, 1).round(12).tolist(), strict=True))
