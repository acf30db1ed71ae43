"""Tools for mail."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from ..errors import InvalidArguments, NotFound, Unavailable, short_repr
from ..mail.directory import address_in
from ..mail.mailbox import Message
from .arguments import Id, Page, Subject, Text, find_party, paged
from .base import Tool
from .rendering import cell, outline, quoted_lines
from .views import HeaderView, MessageView

if TYPE_CHECKING:
    from ..agents import Party
    from ..model import Market

MESSAGES_A_READ = 8


def find_message(market: Market, party: Party, id: str) -> Message:
    if message := party.mailbox.find(id):
        return message
    raise NotFound(f"You have no message {short_repr(id)}. Use list_mail to find its id.")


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


def oldest_unread(party: Party) -> list[Message]:
    return list(islice(party.mailbox.unread.values(), MESSAGES_A_READ))


def read(party: Party, messages: list[Message]) -> dict[str, Any]:
    party.mailbox.mark_read(messages)
    return {
        "messages": [message_view(message, party) for message in messages],
        "still_unread": len(party.mailbox.unread),
    }


def printed_mail(data: dict[str, Any]) -> Iterator[str]:
    """Each message has one line of heading. An offer, deal or invoice that it is about is named in its own words."""
    messages: list[MessageView] = data["messages"][data.get("shown_already", 0) :]
    for each in messages:
        way = f"from you to {cell(each['to'])}" if each["to"] else f"from {cell(each['sender'])}"
        is_named = not each["ref"] or each["ref"] in each["subject"] or each["ref"] in each["body"]
        notes = [each["kind"], f"day {each['day']}", *[f"about {each['ref']}"] * (not is_named)]
        notes += [f"thread {each['thread']}"] * (each["thread"] != each["message_id"])
        yield f"{each['message_id']} ({', '.join(notes)}) {way}: {cell(each['subject'])}"
        yield from quoted_lines(each["body"])
    if data["still_unread"]:
        yield f"still_unread: {data['still_unread']}"
    elif not messages:
        yield "No new mail."


class ReadMail(Tool):
    """Read your unread mail, oldest first, or with message_id that message's thread up to it."""

    message_id: Id | None = None
    printed = staticmethod(printed_mail)

    def run(self, market: Market, firm: Party) -> dict[str, Any]:
        if self.message_id:
            last = find_message(market, firm, self.message_id)
            # A fraudster can write into a thread, and the firm that it poses as does not see that.
            thread = [each for each in market.mail.threads[last.thread] if firm in (each.sender, each.recipient)]
            return read(firm, thread[: thread.index(last) + 1][-MESSAGES_A_READ:])
        if not (shown := firm.mailbox.shown_on_waking):
            return read(firm, oldest_unread(firm))
        # A program gets every message from here, whether or not a wait has shown it. The text does not repeat those.
        firm.mailbox.shown_on_waking = []
        return read(firm, shown + oldest_unread(firm)) | {"shown_already": len(shown)}


class ListMail(Tool):
    """Headers of mail sent and received, newest first."""

    contact: Id | None = None
    """Only with this firm id or address."""
    page: Page = 1

    def run(self, market: Market, firm: Party) -> dict[str, Any]:
        folder = firm.mailbox.messages
        mail = folder.all
        if self.contact:
            mail = folder.by_contact.get(_address_of(find_party(market, firm, self.contact), self.contact), [])
        shown, next_page = paged(market, mail, self.page, newest_first=True)
        return {"messages": [header_view(message, firm) for message in shown], "next_page": next_page}


class SendMessage(Tool):
    """Send mail. Prose never binds or moves money."""

    minutes = 10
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
            raise Unavailable(f"{recipient.name} has closed down and gets no mail.")
        if not (self.subject.strip() or self.body.strip()):
            raise InvalidArguments("The message is empty. Give it a subject or a body.")
        address = _address_of(recipient, self.to)
        thread = thread_with(market, firm, address, self.reply_to)
        message = market.mail.send(firm, recipient, self.subject, self.body, thread=thread, sent_to=address)
        return {"sent": message.id, "thread": message.thread}

    @staticmethod
    def printed(data: Any) -> Iterator[str]:
        """A message that opens a thread gives it its own id."""
        return outline({"sent": data["sent"]} if data["sent"] == data["thread"] else data)


def thread_with(market: Market, firm: Party, address: str, reply_to: str | None) -> str | None:
    """The thread of the message replied to. A third party starts afresh, so it never sees the thread's past."""
    if not reply_to:
        return None
    earlier = find_message(market, firm, reply_to)
    return earlier.thread if address.casefold() in (address_in(earlier.shown_as), earlier.sent_to.casefold()) else None


def _address_of(party: Party, handle: str) -> str:
    """As the caller knows it: what else is behind a stranger's address or account stays hidden."""
    return party.address.casefold() if party.id in party.market.firms else address_in(handle)
