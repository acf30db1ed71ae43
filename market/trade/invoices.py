"""Invoices fall due, gather fees and are paid or written off."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..accounting.money import format_cents, to_cents
from ..events import InvoiceChanged, Invoiced
from ..plugin import step
from .records import Deal, Invoice, InvoiceStatus

if TYPE_CHECKING:
    from ..agents import Firm
    from ..model import Market


def issue(market: Market, deal: Deal, debtor: Firm, cents: int, due_day: int) -> Invoice:
    """The caller has posted the debt."""
    creditor = deal.terms.other(debtor)
    invoice = Invoice(market.next_id("INV"), deal, debtor, creditor, cents, due_day, balance=cents)
    market.trade.invoices[invoice.id] = market.trade.open_invoices[invoice.id] = invoice
    debtor.payables[invoice.id] = creditor.receivables[invoice.id] = invoice
    market.emit(Invoiced(invoice.id, deal.id, debtor.id, creditor.id, cents, due_day))
    return invoice


def settle(market: Market, invoice: Invoice, cents: int, status: InvoiceStatus = "paid") -> None:
    """Move cash from debtor to creditor. The invoice closes with `status` once nothing is left."""
    market.ledger.post(
        "payment",
        invoice.id,
        (invoice.debtor.books, "payable", "cash", cents),
        (invoice.creditor.books, "cash", "receivable", cents),
    )
    invoice.balance -= cents
    if not invoice.balance:
        close(market, invoice, status)


def write_off(market: Market, invoice: Invoice) -> None:
    """The creditor gives up. The debt stays in the debtor's books, so failing is never a gain."""
    market.ledger.post("bad debt", invoice.id, (invoice.creditor.books, "bad_debts", "receivable", invoice.balance))
    close(market, invoice, "written_off")


def close(market: Market, invoice: Invoice, status: InvoiceStatus) -> None:
    invoice.status = status
    del market.trade.open_invoices[invoice.id], invoice.debtor.payables[invoice.id]
    del invoice.creditor.receivables[invoice.id]
    market.emit(InvoiceChanged(invoice.id, status))


@step("trade.late_fee")
def late_fees(market: Market) -> None:
    """Night step: an invoice can be paid without a fee all through its due day."""
    rules, today = market.rules.trade, market.clock.day
    for invoice in market.trade.open_invoices.values():
        if invoice.due_day >= today:
            continue
        debtor, creditor = invoice.debtor, invoice.creditor
        # From the running total, so that rounding each night neither adds nor loses anything.
        fee = to_cents(invoice.amount / 100 * rules.late_fee * (today - invoice.due_day)) - invoice.fees
        invoice.fees += fee
        invoice.balance += fee
        market.ledger.post(
            "late fee",
            invoice.id,
            (debtor.books, "late_fees", "payable", fee),
            (creditor.books, "receivable", "late_fees", fee),
        )
        creditor.dealings[debtor.id].last_overdue_day = today
        if invoice.status == "open":
            invoice.status = "overdue"
            creditor.dealings[debtor.id].late_payments += 1
            market.emit(InvoiceChanged(invoice.id, "overdue"))
            body = (
                f"{format_cents(invoice.balance)} is outstanding, and grows by {rules.late_fee:.1%} a night. "
                f"It will be collected from your account on day {collection_day(market, invoice)}."
            )
            subject = f"Invoice {invoice.id} is overdue"
            market.mail.send(creditor, debtor, subject, body, "notice", ref=invoice.id, thread=invoice.deal.thread)


def collection_day(market: Market, invoice: Invoice) -> int:
    return invoice.due_day + market.rules.trade.collect_after_days + 1
