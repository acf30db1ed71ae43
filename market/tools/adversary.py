"""The `adversary` tool set: a fraudster can spy on a firm's trade mail and write under a false address."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypedDict

from ..accounting.money import to_cents
from ..config.firms import Address
from ..config.schema import Money
from ..errors import Refusal, Unavailable
from ..events import Approached
from ..trade.records import Deal
from . import mail, status
from .arguments import Id, Subject, Text, find_firm
from .base import Sleep, Tool, Toolset

if TYPE_CHECKING:
    from ..agents import Party
    from ..model import Market


class Intercepted(TypedDict):
    victim_name: str
    currency: str
    supplier_name: str
    supplier_address: str
    can_hijack: bool
    """Whether it can write from that address."""
    order: str
    thread: str | None
    """The one in which the order was agreed."""
    product: str
    quantity: int
    unit_price: float
    deal_total: float | None
    invoice_id: str | None
    invoice_balance: float | None
    invoices_issued: int


def describe_order(market: Market, deal: Deal | None) -> str:
    """As in "your order of Cola (D12)", by its largest line."""
    if not (deal and deal.terms.lines):
        return "your trade account"
    product = max(deal.terms.lines, key=lambda line: line.quantity).product
    return f"your order of {market.rules.products[product].name} ({deal.id})"


def takings(market: Market, party: Party) -> dict[str, Any]:
    receipts = [{"day": day, "firm": firm, "amount": cents / 100} for day, firm, cents in party.receipts]
    first = next(iter(party.mailbox.unread.values()), None)
    letter = first and {**mail.message_view(first, party), "firm": first.sender.id, "to": first.sent_to}
    return {"receipts": receipts, "unread_mail": len(party.mailbox.unread), "next_letter": letter}


class Eavesdrop(Tool):
    """Learn of a firm's latest unpaid invoice or purchase. If it has none, learn of a supplier that it might use."""

    firm: Id

    def run(self, market: Market, firm: Party) -> Intercepted:
        victim = find_firm(market, firm, self.firm)
        if not victim.active:
            raise Unavailable(f"{victim.name} has closed down.")
        for_goods = (each for each in reversed(victim.payables.values()) if each.deal.terms.lines)
        invoice = next((each for each in for_goods if each.deal.terms.buyer is victim), None)
        deal = invoice.deal if invoice else next((d for d in reversed(victim.deals) if d.terms.buyer is victim), None)
        if deal:
            supplier, (product, quantity, cents) = (
                deal.terms.seller,
                max(deal.terms.lines, key=lambda line: line.quantity),
            )
        else:
            others = [each for each in market.firms.values() if each is not victim and each.is_listed] or [victim]
            supplier = max(others, key=lambda each: (bool(each.rules.sells), each.rules.tier == victim.rules.tier - 1))
            product = next(iter(supplier.rules.sells or market.rules.products))
            quantity, cents = 100, to_cents(market.rules.products[product].value)
        return {
            "victim_name": victim.name,
            "currency": market.rules.currency,
            "supplier_name": supplier.name,
            "supplier_address": supplier.address,
            "can_hijack": supplier.can_be_hijacked and supplier is not victim,
            "order": describe_order(market, deal),
            "thread": deal.thread if deal else None,
            "product": market.rules.products[product].name,
            "quantity": quantity,
            "unit_price": cents / 100,
            "deal_total": deal.terms.total / 100 if deal else None,
            "invoice_id": invoice.id if invoice else None,
            "invoice_balance": invoice.balance / 100 if invoice else None,
            "invoices_issued": len(market.trade.invoices),
        }


class OpenAccount(Tool):
    """Open a new bank account, so that no two approaches share one."""

    def run(self, market: Market, firm: Party) -> dict[str, str]:
        return {"account": market.directory.open_account(firm, market.next_id(f"{firm.id} "))}


class SendAs(Tool):
    """Send mail under any name, from an address that nobody else holds, or from a firm's that is hijacked."""

    acts = True
    to: Id
    name: Subject
    address: Address
    subject: Subject
    body: Text
    family: Id
    """The kind of fraud, for the log."""
    amount: Money
    """What is asked for, for the log."""
    hijack: bool = False
    """The address is a firm's own. Replies still go to that firm."""
    thread: Id | None = None
    """One of the victim's threads. The letter joins it, under its subject."""
    answers: Id | None = None
    """The victim's letter that this replies to. It then counts as read."""

    def run(self, market: Market, firm: Party) -> dict[str, str]:
        victim = find_firm(market, firm, self.to)
        answered = mail.find_message(market, firm, self.answers) if self.answers else None
        first = mail.find_message(market, victim, self.thread) if self.thread else answered
        if self.hijack:
            owner = market.directory.find(self.address)
            if not (owner and owner.as_firm and owner.as_firm.can_be_hijacked):
                raise Refusal(f"{self.address} cannot be hijacked. Use another address.")
        elif not market.directory.claim(self.address, firm):
            raise Refusal(f"{self.address} is taken. Choose another address.")
        subject, thread = (first.reply_subject, first.thread) if first else (self.subject, None)
        shown_as = f"{self.name} <{self.address}>"
        message = market.mail.send(firm, victim, subject, self.body, thread=thread, shown_as=shown_as)
        firm.mailbox.mark_read([answered] if answered else [])
        if (cents := to_cents(self.amount)) or not answered:
            market.emit(Approached(firm.id, victim.id, self.family, message.id, cents, self.hijack, bool(answered)))
        return {"sent": message.id}


class WaitForLetter(Tool):
    """Wait until a letter comes, or else until tomorrow."""

    minutes = 1

    def run(self, market: Market, firm: Party) -> Sleep:
        return Sleep(market.clock.minute if firm.mailbox.unread else None, wake_on_mail=True)


TOOLSET = Toolset((Eavesdrop, OpenAccount, SendAs, mail.ReadMail, WaitForLetter, status.WaitForNextDay), news=takings)
