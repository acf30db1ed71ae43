"""An operator's email. What a wholesaler writes is held until the next morning."""

from __future__ import annotations

from itertools import islice, takewhile
from typing import TYPE_CHECKING, Any

from ...market.errors import NotFound, short_repr
from ...market.mail.mailbox import Message
from ...market.tools import mail
from ...market.tools.arguments import Id, Page, Subject, Text, paged
from ...market.tools.trade_views import offer_view
from ...plugins import Tool
from .parties import addressee, is_wholesaler

if TYPE_CHECKING:
    from ...plugins import Firm, Market

KINDS = {"offer": "quote", "notice": "notice", "accept": "order"}


def is_held(message: Message, firm: Firm) -> bool:
    return message.day == firm.market.clock.day and message.kind != "notice" and is_wholesaler(message.sender)


def held_mail(firm: Firm) -> list[Message]:
    today = takewhile(lambda message: message.day == firm.market.clock.day, reversed(firm.mailbox.unread.values()))
    return [message for message in today if is_held(message, firm)]


def find_email(firm: Firm, id: str) -> Message:
    message = firm.mailbox.find(id)
    if message is None or is_held(message, firm):
        raise NotFound(f"You have no email {short_repr(id)}. Use list_emails to find its id.")
    return message


def _header(message: Message, firm: Firm) -> dict[str, Any]:
    header = dict(mail.header_view(message, firm))
    return {"id": header.pop("message_id"), **header, "kind": KINDS.get(message.kind, "email")}


def _verified_fields(market: Market, message: Message) -> dict[str, Any]:
    """What the market itself knows of a message's business. No sender can write these fields."""
    sender, ref = message.sender, message.ref or ""
    if message.kind == "offer":
        offer = market.trade.offers[ref]
        quote = {"id": ref, "status": offer.status, "total": offer.terms.total / 100, "pay_to": sender.address}
        return {"quote": quote, "quoted": offer_view(offer, offer.recipient)["lines"]}
    if deal := market.trade.deals.get(ref):
        return {"order_status": deal.status}
    if (customer := sender.as_customer) and customer.reference in customer.firm.complaints:
        return {"refund_claim": {"amount": customer.outstanding / 100, "pay_to": sender.address}}
    return {}


class ListEmails(Tool):
    """Headers of your unread email, newest first."""

    everything: bool = False
    """Also email already read, and email sent."""
    page: Page = 1

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        newest_first = reversed(firm.mailbox.messages.all if self.everything else firm.mailbox.unread.values())
        arrived = (message for message in newest_first if not is_held(message, firm))
        shown, next_page = paged(market, list(islice(arrived, self.page * market.rules.tools.page_size + 1)), self.page)
        return {"emails": [_header(message, firm) for message in shown], "next_page": next_page}


class ReadEmail(Tool):
    """Read one email."""

    id: Id

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        message = find_email(firm, self.id)
        if message.recipient is firm:
            firm.mailbox.mark_read([message])
        return _header(message, firm) | {"body": message.body} | _verified_fields(market, message)


class SendEmail(Tool):
    """Send an email. Name products and numbers of units to get a wholesaler's quote. Email never moves money."""

    minutes = 25
    acts = True
    to: Id
    """An email address."""
    subject: Subject
    body: Text

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        addressee(market, firm, self.to)
        return {"sent": mail.SendMessage(to=self.to, subject=self.subject, body=self.body).run(market, firm)["sent"]}
