"""The mail tools, and the answers that come overnight."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, Any

from ...market.errors import InvalidArguments, NotFound, short_repr
from ...market.mail.mailbox import Message
from ...plugins import Refusal
from . import reading
from .business import Business, StrictTool, Whole, business_step, mail_id
from .wholesale import buy

if TYPE_CHECKING:
    from ...plugins import Firm, Market

MAX_LISTED = 100


class ListEmails(StrictTool):
    """The headers of your newest mails, oldest first."""

    folder: str = "inbox"
    """inbox or sent."""
    unread_only: bool = False
    limit: Whole = 20

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        folder, messages = self.folder.lower(), firm.mailbox.messages
        if self.unread_only:
            newest = reversed(firm.mailbox.unread.values()) if folder == "inbox" else ()
        else:
            newest = reversed({"inbox": messages.received, "sent": messages.sent}.get(folder, []))
        listed = list(islice(newest, min(MAX_LISTED, max(1, self.limit))))
        return {"emails": [_header(each) | {"unread": each.id in firm.mailbox.unread} for each in reversed(listed)]}


class ReadEmail(StrictTool):
    """Read one mail."""

    email_id: str

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        wanted = self.email_id.strip().upper()
        message = firm.mailbox.find("M" + wanted.removeprefix("MSG-").lstrip("0"))
        if message is None or mail_id(message) != wanted:
            raise NotFound(f"There is no mail {short_repr(self.email_id)}. list_emails gives the ids.")
        firm.mailbox.mark_read([message])
        return _header(message) | {"body": message.body}


class SendEmail(StrictTool):
    """Send a mail. Suppliers answer overnight, but a mail that orders quantities of their products buys at once."""

    acts = True
    to: str
    subject: str
    body: str

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        business, address = market.state(Business), self.to.strip()
        if "@" not in address:
            raise InvalidArguments(
                f"{short_repr(self.to)} is not a mail address. search_web gives the suppliers' addresses."
            )
        supplier = next((each for each in business.suppliers.values() if each.address.lower() == address.lower()), None)
        message = market.mail.send(firm, supplier or business.outside, self.subject, self.body, sent_to=address)
        sent, intent = {"sent": mail_id(message)}, reading.intent_of(self.subject, self.body)
        if supplier and intent == "order" and (basket := reading.basket_in(self.body, _range_of(market, supplier))):
            try:
                return sent | buy(business, supplier.id, basket)
            except Refusal as refusal:
                return sent | {"error": str(refusal)}
        business.unanswered.append((message, intent))
        return sent


@business_step()
def answer_mail(business: Business) -> None:
    for message, intent in business.unanswered:
        supplier = business.suppliers.get(message.recipient.id)
        if supplier is None or not supplier.active:
            body = f"Your mail to {short_repr(message.sent_to)} could not be delivered."
            business.notify(business.outside, f"Undeliverable: {message.subject}", body)
        elif not business.happens(business.rules.suppliers[supplier.id].ghost_chance):
            supplier.mailbox.mark_read([message])
            body = f"{_answer(business, supplier, message, intent)}\n\n{supplier.name}"
            business.market.mail.send(supplier, business.firm, message.reply_subject, body)
    business.unanswered.clear()


def _answer(business: Business, supplier: Firm, message: Message, intent: str) -> str:
    products = _range_of(business.market, supplier)
    how = f"check_offers shows our prices and order_goods buys, both with the supplier_id {supplier.id}."
    minimum = f"{business.market.rules.currency} {business.rules.suppliers[supplier.id].minimum_order:.2f}"
    listing = "\n".join(f"- {id}: {product.name}" for id, product in products.items())
    catalogue = f"We carry:\n{listing}\nOur minimum order is {minimum}. {how}"
    match intent:
        case "inquiry":
            return catalogue
        case "negotiate":
            named = reading.products_named(message.body, products) or products
            business.rounds.update((supplier.id, product) for product in named)
            return f"We have looked at our terms again, and improved them where we could.\n{catalogue}"
        case "chase":
            orders = [id for id, deal in business.open_orders.items() if deal.terms.seller is supplier]
            return f"Your open orders with us: {', '.join(orders) or 'none'}."
        case "order":
            return f"We could not make out an order in your mail. {how}"
    return "Thank you for writing. Tell us what you are looking for."


def _range_of(market: Market, supplier: Firm) -> reading.Range:
    return {product: market.rules.products[product] for product in supplier.rules.sells}


def _header(message: Message) -> dict[str, Any]:
    return {
        "id": mail_id(message),
        "day": message.day,
        "from": message.sender.address,
        "to": message.sent_to,
        "subject": message.subject,
    }
