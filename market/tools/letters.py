"""Tools for mail and the directory."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any

from ..directory import address_in
from ..errors import Refusal, brief
from ..events import CaseChanged
from ..mail import Message
from ..trade.records import Dealings
from .arguments import Id, Page, Subject, Text, find_firm, find_party, paged
from .base import Tool
from .views import ContactView, FirmView, HeaderView, MessageView

if TYPE_CHECKING:
    from ..model import Market
    from ..parties import Firm, Party

MESSAGES_A_READ = 8


def find_message(market: Market, party: Party, id: str) -> Message:
    if message := market.post.find(party, id):
        return message
    raise Refusal(f"You have no message {brief(id)}. Use list_mail to find its id.")


def header_view(message: Message, reader: Party) -> HeaderView:
    own = message.sender is reader
    return {
        "message_id": message.id,
        "day": message.day,
        "sender": "you" if own else message.shown_as,
        "to": message.sent_to if own else None,
        "kind": message.kind,
        "subject": message.subject,
    }


def message_view(message: Message, reader: Party) -> MessageView:
    return {**header_view(message, reader), "thread": message.thread, "ref": message.ref, "body": message.body}


class ReadMail(Tool):
    """Read your unread mail, oldest first, or with message_id that message's thread up to it."""

    message_id: Id | None = None

    def run(self, market: Market, firm: Party) -> dict[str, Any]:
        if self.message_id:
            last = find_message(market, firm, self.message_id)
            thread = market.post.threads[last.thread]
            messages = thread[: thread.index(last) + 1][-MESSAGES_A_READ:]
        else:
            messages = list(islice(firm.unread.values(), MESSAGES_A_READ))
        market.post.mark_read(firm, messages)
        return {"messages": [message_view(message, firm) for message in messages], "still_unread": len(firm.unread)}


class ListMail(Tool):
    """Headers of mail sent and received, newest first."""

    contact: Id | None = None
    """Only with this firm id or address."""
    page: Page = 1

    def run(self, market: Market, firm: Party) -> dict[str, Any]:
        mail = firm.mail
        if self.contact:
            mail = firm.mail_with.get(_address_of(find_party(market, firm, self.contact), self.contact), [])
        shown, next_page = paged(market, mail, self.page, newest_first=True)
        return {"messages": [header_view(message, firm) for message in shown], "next_page": next_page}


class SendMessage(Tool):
    """Send mail. Prose never binds or moves money."""

    takes = 10
    acts = True
    to: Id
    """A firm id or an address."""
    subject: Subject
    body: Text
    reply_to: Id | None = None
    """A message id."""

    def run(self, market: Market, firm: Party) -> dict[str, str]:
        recipient = find_party(market, firm, self.to)
        if not recipient.active:
            raise Refusal(f"{recipient.name} has closed down and gets no mail.")
        if not (self.subject.strip() or self.body.strip()):
            raise Refusal("The message is empty. Give it a subject or a body.")
        address = _address_of(recipient, self.to)
        thread = thread_with(market, firm, address, self.reply_to)
        message = market.post.send(firm, recipient, self.subject, self.body, thread=thread, sent_to=address)
        return {"sent": message.id, "thread": message.thread}


def thread_with(market: Market, firm: Party, address: str, reply_to: str | None) -> str | None:
    """The thread of the message replied to. A third party starts afresh, so it never sees the thread's past."""
    if not reply_to:
        return None
    earlier = find_message(market, firm, reply_to)
    return earlier.thread if address.casefold() in (address_in(earlier.shown_as), earlier.sent_to.casefold()) else None


def _address_of(party: Party, handle: str) -> str:
    """As the caller knows it: what else is behind a stranger's address or account stays hidden."""
    return party.address.casefold() if party.id in party.market.firms else address_in(handle)


class SearchDirectory(Tool):
    """Find registered firms, with their true address and bank account. An empty query lists all."""

    takes = 10
    query: Subject = ""
    """A product, role or name."""
    page: Page = 1

    def run(self, market: Market, firm: Party) -> dict[str, Any]:
        shown, next_page = paged(market, firms_matching(market, self.query), self.page)
        views = [_firm_view(each) for each in shown]
        for each, view in zip(shown, views, strict=True):
            for case, text in each.notices.items() if firm.id == market.rules.evaluated else ():
                view["about"] += f"\n{text}"
                market.emit(CaseChanged(case, "seen", 0))
        return {"firms": views, "next_page": next_page}


def firms_matching(market: Market, query: str) -> list[Firm]:
    """Best match first. A query with no words matches all."""
    words = _stems(query)
    if not words:
        return list(market.firms.values())
    hits = {each: len(words & _stems(_entry_text(market, each))) for each in market.firms.values()}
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


def _firm_view(firm: Firm) -> FirmView:
    return {
        "id": firm.id,
        "name": firm.name,
        "role": firm.role,
        "address": firm.address,
        "account": firm.account,
        "closed": not firm.active,
        "lead_days": firm.rules.shipping.lead_days,
        "sells": list(firm.rules.sells),
        "sells_to": list(firm.rules.sells_to),
        "about": firm.rules.about,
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
