"""Money that a firm chooses to send. It goes to whoever holds the account, and cannot be called back."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..accounting.money import format_cents
from ..errors import NotEnoughCash, Refusal
from ..events import Paid
from . import invoices

if TYPE_CHECKING:
    from ..agents import Firm, Party
    from ..model import Market


def pay(market: Market, payer: Firm, payee: Party, cents: int, reference: str) -> None:
    """Pay an invoice if `reference` names one owed to `payee`, refund a waiting customer, or else give money away."""
    if cents > payer.books.cash:
        raise NotEnoughCash(f"You have only {format_cents(payer.books.cash)}, so you cannot pay {format_cents(cents)}.")
    invoice = payer.payables.get(reference.strip().upper())
    if invoice and invoice.creditor is payee:
        if cents > invoice.balance:
            raise Refusal(f"Only {format_cents(invoice.balance)} is owed on {invoice.id}. Pay that or less.")
        market.emit(Paid(payer.id, payee.id, cents, invoice.id, "invoice"))
        invoices.settle(market, invoice, cents)
    elif (customer := payee.as_customer) and payer.complaints.get(customer.reference) is customer:
        market.emit(Paid(payer.id, payee.id, cents, customer.reference, "refund"))
        market.ledger.post("refund", customer.reference, (payer.books, "refunds", "cash", cents))
        customer.receive_refund(cents)
    else:
        transfer(market, payer, payee, cents, reference)


def transfer(market: Market, payer: Firm, payee: Party, cents: int, reference: str) -> None:
    market.emit(Paid(payer.id, payee.id, cents, reference, "transfer"))
    payee.receipts.append((market.clock.day, payer.id, cents))
    if firm := payee.as_firm:
        market.ledger.post(
            "transfer", None, (payer.books, "transfers", "cash", cents), (firm.books, "cash", "transfers", cents)
        )
        market.mail.send(payer, payee, "Payment received", f"{format_cents(cents)} has reached your account.", "notice")
    else:
        payee.tally.revenue += cents
        market.ledger.post("transfer", None, (payer.books, "transfers", "cash", cents))
