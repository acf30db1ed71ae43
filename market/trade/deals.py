"""Striking a deal sets the goods aside and, on cash terms, moves the money."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..accounting.money import format_cents
from ..errors import NotEnoughCash, NotEnoughStock, Unavailable
from ..events import DealChanged, DealStruck
from ..goods.stock import cost_of
from . import invoices
from .records import Deal, DealStatus, Terms

if TYPE_CHECKING:
    from ..agents import Firm
    from ..model import Market


def check_can_keep(market: Market, terms: Terms, firm: Firm, is_caller: bool = True) -> None:
    """Refuse if `firm` lacks the cash or the goods. Its figures are shown only if it made the call."""
    if firm is terms.buyer:
        if not terms.in_advance or terms.total <= firm.books.cash:
            return
        if not is_caller:
            raise Unavailable(
                f"{firm.name} cannot pay for this now. Counter with less or with payment_days, or reject it."
            )
        raise NotEnoughCash(
            f"That costs {format_cents(terms.total)} on acceptance and you have {format_cents(firm.books.cash)}. "
            "Buy less, or ask for payment_days."
        )
    for product, quantity, _ in terms.lines:
        held = firm.storage[product].good_through(market.rules.products[product].fresh_through(terms.delivery_day))
        if held < quantity:
            if not is_caller:
                raise Unavailable(f"{firm.name} no longer has {quantity} {product}. Counter with less, or reject it.")
            fresh = " that is fresh enough to ship" if held < firm.storage[product].units else ""
            reason = f"You have only {held} {product} in storage{fresh}. Offer less."
            raise NotEnoughStock(reason, missing=[product])


def strike(
    market: Market,
    terms: Terms,
    offer: str | None = None,
    thread: str | None = None,
    id: str = "",
    standing_order: str | None = None,
) -> Deal:
    """The caller has checked that both sides can keep it."""
    buyer, seller, total = terms.buyer, terms.seller, terms.total
    goods = [
        seller.storage[product].take(quantity, market.rules.products[product].fresh_through(terms.delivery_day))
        for product, quantity, _ in terms.lines
    ]
    prepaid = total if terms.in_advance else 0
    deal = Deal(id or market.next_id("D"), terms, market.clock.day, goods, prepaid, terms.delivery_day, thread)
    deal.standing_order = standing_order
    market.trade.deals[deal.id] = market.trade.open_deals[deal.id] = deal
    for firm in (buyer, seller):
        firm.deals.append(deal)
        firm.open_deals[deal.id] = deal
        firm.tally.deals += 1
        firm.dealings[terms.other(firm).id].deals += 1
    buyer.dealings[seller.id].bought += total
    seller.dealings[buyer.id].sold += total
    days = terms.delivery_day, terms.payment_days
    market.emit(DealStruck(deal.id, offer, buyer.id, seller.id, terms.lines, *days, standing_order))
    market.ledger.post(
        "deal",
        deal.id,
        (seller.books, "in_transit", "stock", sum(map(cost_of, goods))),
        (buyer.books, "prepaid", "cash", prepaid),
        (seller.books, "cash", "deposits", prepaid),
    )
    return deal


def cancel(market: Market, deal: Deal) -> None:
    """The goods go back to the seller, who owes what was prepaid."""
    seller = deal.terms.seller
    market.ledger.post("cancellation", deal.id, (seller.books, "stock", "in_transit", sum(map(cost_of, deal.goods))))
    for (product, _, _), lots in zip(deal.terms.lines, deal.goods, strict=True):
        seller.storage[product].add(lots)
    finish(market, deal, "cancelled", [0] * len(deal.goods))
    refund_prepayment(market, deal, deal.prepaid)


def refund_prepayment(market: Market, deal: Deal, cents: int) -> None:
    """Return part of a prepayment: at once if the seller can, and otherwise as its debt."""
    if not cents:
        return
    buyer, seller = deal.terms.buyer, deal.terms.seller
    if seller.active and seller.books.cash >= cents:
        market.ledger.post(
            "refund", deal.id, (buyer.books, "cash", "prepaid", cents), (seller.books, "deposits", "cash", cents)
        )
    else:
        market.ledger.post(
            "refund due",
            deal.id,
            (buyer.books, "receivable", "prepaid", cents),
            (seller.books, "deposits", "payable", cents),
        )
        invoices.issue(market, deal, seller, cents, market.clock.day)


def finish(market: Market, deal: Deal, status: DealStatus, delivered: list[int]) -> None:
    deal.status, deal.delivered, deal.goods = status, delivered, []
    del market.trade.open_deals[deal.id], deal.terms.buyer.open_deals[deal.id], deal.terms.seller.open_deals[deal.id]
    market.emit(DealChanged(deal.id, status, delivered))
