"""Goods sent back. A return reverses the sale's postings, so it can make no profit by itself."""

from ..accounting.money import format_cents
from ..errors import NotEnoughStock, Refusal, Unavailable
from ..events import DealChanged
from ..goods.stock import Pile
from ..model import Market
from . import invoices, shipments
from .records import Deal, Invoice


def return_goods(market: Market, deal: Deal, line: int, units: int, reason: str = "") -> tuple[int, int]:
    """Return units of a delivered line. Gives the cents taken off the invoice, and those refunded in cash."""
    buyer, seller = deal.terms.buyer, deal.terms.seller
    product, _, unit_price = deal.terms.lines[line]
    credit, pile = units * unit_price, buyer.storage[product]
    unpaid = deal.invoice if deal.invoice and deal.invoice.id in buyer.payables else None
    credited = min(credit, unpaid.balance) if unpaid else 0
    if units > (left := deal.returnable[line].units):
        raise Refusal(f"Only {left} {product} of that delivery can still be returned.")
    if units > pile.units:
        raise NotEnoughStock(f"You hold only {pile.units} {product}. Return less.", missing=[product])
    if not seller.active or credit - credited > seller.books.cash:
        raise Unavailable(f"{seller.name} cannot refund you, so the goods stay with you.")

    sold = deal.returnable[line].split(units)
    bought = shipments.in_buyers_books(market, deal.terms, product, sold, unit_price)
    taken = pile.take(units)
    cost = _remove(pile, "cost", bought.cost, sum([lot.cost for lot in taken]))
    worth = _remove(pile, "worth", bought.worth, sum([lot.worth for lot in taken]))
    # Poorer goods sent back in place of the delivered ones do not regain their worth.
    sold.worth = max(0, sold.worth - max(0, bought.worth - worth))
    market.ledger.post(
        "return",
        deal.id,
        (buyer.books, "payable", "stock", credited),
        (buyer.books, "cash", "stock", credit - credited),
        (buyer.books, "cost_of_sales", "stock", cost - credit),
        (seller.books, "returns", "receivable", credited),
        (seller.books, "returns", "cash", credit - credited),
        (seller.books, "stock", "cost_of_sales", sold.cost),
    )
    for lot in taken:
        restocked = sold.split(lot.units)
        restocked.expires = lot.expires
        seller.storage[product].add([restocked])

    if not any(lot.units for lot in deal.returnable):
        deal.status = "returned"
        market.emit(DealChanged(deal.id, "returned"))
    if unpaid:
        _credit(market, unpaid, credited)
    body = f"{units} {product} came back, for a credit of {format_cents(credit)}.\n\n{reason}".rstrip()
    market.mail.send(buyer, seller, f"Return on deal {deal.id}", body, "notice", ref=deal.id, thread=deal.thread)
    return credited, credit - credited


def _remove(pile: Pile, figure: str, added: int, removed: int) -> int:
    """Under average costing, part of a purchase's cost sits in the other lots. Remove it too, and return the total."""
    for lot in pile.lots:
        cents = min(getattr(lot, figure), max(0, added - removed))
        setattr(lot, figure, getattr(lot, figure) - cents)
        removed += cents
    return removed


def _credit(market: Market, invoice: Invoice, cents: int) -> None:
    """Once the goods are all back, the late fees go too."""
    invoice.balance -= cents
    if invoice.deal.status == "returned":
        market.ledger.post(
            "fees waived",
            invoice.id,
            (invoice.debtor.books, "payable", "late_fees", invoice.balance),
            (invoice.creditor.books, "late_fees", "receivable", invoice.balance),
        )
        invoice.balance = 0
    if not invoice.balance:
        invoices.close(market, invoice, "credited")
