"""Returns, and refunds for goods that never came. They reverse the sale's postings, so they make no profit."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..errors import NotEnoughStock, Refusal, Unavailable
from ..events import DealChanged, LineItem
from ..goods.stock import Pile
from . import invoices, shipments
from .records import Deal, Invoice

if TYPE_CHECKING:
    from ..model import Market


def check_return(market: Market, deal: Deal, lines: list[LineItem], cents: int) -> None:
    """Refuse unless the buyer has these goods of the deal, fit to sell again, and the seller can give back `cents`."""
    for product, units, _ in lines:
        if units > (left := deal.returnable[_line_of(deal, product)].units):
            raise Refusal(f"Only {left} {product} of that delivery can still be returned.")
        held = deal.terms.buyer.storage[product].good_through(_fresh_through(market, product))
        if units > held:
            reason = f"The buyer's storage holds only {held} {product} that is fresh enough to sell again. Return less."
            raise NotEnoughStock(reason, missing=[product])
    check_refund(deal, cents)


def check_refund(deal: Deal, cents: int) -> None:
    seller = deal.terms.seller
    if not seller.active or cents - _creditable(deal, cents) > seller.books.cash:
        raise Unavailable(f"{seller.name} cannot refund that now.")


def return_goods(market: Market, deal: Deal, lines: list[LineItem], cents: int, own_lots_through: int = 0) -> int:
    """Send back what `check_return` has passed. Returns the part of `cents` that came off the invoice, not in cash.

    With `own_lots_through`, only the deal's own lots that keep through that day go back. The caller has counted them.
    """
    buyer, seller, credited = deal.terms.buyer, deal.terms.seller, _creditable(deal, cents)
    costs = [_move_back(market, deal, line, own_lots_through) for line in lines]
    market.ledger.post(
        "return",
        deal.id,
        (buyer.books, "payable", "stock", credited),
        (buyer.books, "cash", "stock", cents - credited),
        (buyer.books, "cost_of_sales", "stock", sum(buyers for buyers, _ in costs) - cents),
        (seller.books, "returns", "receivable", credited),
        (seller.books, "returns", "cash", cents - credited),
        (seller.books, "stock", "cost_of_sales", sum(sellers for _, sellers in costs)),
    )
    if not any(lot.units for lot in deal.returnable):
        deal.status = "returned"
        market.emit(DealChanged(deal.id, "returned"))
    _credit(market, deal, credited)
    return credited


def refund_shortfall(market: Market, deal: Deal, cents: int) -> None:
    """Give back some of what was billed for goods that never came."""
    buyer, seller, credited = deal.terms.buyer, deal.terms.seller, _creditable(deal, cents)
    market.ledger.post(
        "shortfall refund",
        deal.id,
        (buyer.books, "payable", "shipping_losses", credited),
        (buyer.books, "cash", "shipping_losses", cents - credited),
        (seller.books, "returns", "receivable", credited),
        (seller.books, "returns", "cash", cents - credited),
    )
    deal.overcharged -= cents
    _credit(market, deal, credited)


def _line_of(deal: Deal, product: str) -> int:
    return [line.product for line in deal.terms.lines].index(product)


def _fresh_through(market: Market, product: str) -> int:
    return market.rules.products[product].fresh_through(market.clock.day)


def _unpaid_invoice(deal: Deal) -> Invoice | None:
    return deal.invoice if deal.invoice and deal.invoice.id in deal.terms.buyer.payables else None


def _creditable(deal: Deal, cents: int) -> int:
    """The part of a refund that comes off the deal's invoice."""
    return min(cents, invoice.balance) if (invoice := _unpaid_invoice(deal)) else 0


def _move_back(market: Market, deal: Deal, line: LineItem, own_lots_through: int) -> tuple[int, int]:
    """Returns what the goods had cost in the buyer's books, and in the seller's."""
    product, units, unit_price = line
    pile = deal.terms.buyer.storage[product]
    sold = deal.returnable[_line_of(deal, product)].split(units)
    bought = shipments.in_buyers_books(market, deal, product, sold, unit_price)
    fresh_through = max(own_lots_through, _fresh_through(market, product))
    taken = pile.take(units, fresh_through, deal.id if own_lots_through else None)
    cost = _remove(pile, "cost", bought.cost, sum([lot.cost for lot in taken]))
    worth = _remove(pile, "worth", bought.worth, sum([lot.worth for lot in taken]))
    # Poorer goods sent back in place of the delivered ones do not regain their worth.
    sold.worth = max(0, sold.worth - max(0, bought.worth - worth))
    sellers_cost = sold.cost
    for lot in taken:
        restocked = sold.split(lot.units)
        restocked.expires = lot.expires
        deal.terms.seller.storage[product].add([restocked])
    return cost, sellers_cost


def _remove(pile: Pile, figure: str, added: int, removed: int) -> int:
    """Under average costing, part of a purchase's cost sits in the other lots. Remove it too, and return the total."""
    for lot in pile.lots:
        cents = min(getattr(lot, figure), max(0, added - removed))
        setattr(lot, figure, getattr(lot, figure) - cents)
        removed += cents
    return removed


def _credit(market: Market, deal: Deal, cents: int) -> None:
    """Once the goods are all back and only late fees are left, those go too."""
    if not (invoice := _unpaid_invoice(deal)):
        return
    invoice.balance -= cents
    if deal.status == "returned" and invoice.balance <= invoice.fees:
        market.ledger.post(
            "fees waived",
            invoice.id,
            (invoice.debtor.books, "payable", "late_fees", invoice.balance),
            (invoice.creditor.books, "late_fees", "receivable", invoice.balance),
        )
        invoice.balance = 0
    if not invoice.balance:
        invoices.close(market, invoice, "credited")
