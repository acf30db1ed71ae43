"""Mail in threads. Only the engine chooses a message's kind, so no sender can forge an offer or a notice."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .directory import address_in
from .events import Mailed, MailRead, MessageKind, Relation
from .parties import Firm, Party

if TYPE_CHECKING:
    from .model import Market

_REPLY_MARKS = re.compile(r"(?:(?:re|fwd?): ?)+", re.IGNORECASE)


@dataclass(slots=True, eq=False)
class Message:
    id: str
    thread: str
    day: int
    minute: int
    sender: Party
    recipient: Party
    shown_as: str
    """The From line. It is all that the recipient knows of the sender."""
    sent_to: str
    """The address that the sender wrote to."""
    kind: MessageKind
    subject: str
    body: str
    ref: str | None
    """The offer, deal or invoice that it is about."""

    @property
    def reply_subject(self) -> str:
        return f"Re: {_topic_of(self.subject)}"


class Post:
    def __init__(self, market: Market) -> None:
        self._market = market
        self.messages: dict[str, Message] = {}
        self.threads: dict[str, list[Message]] = {}
        self._thread_by_subject: dict[tuple[str, str, str], str] = {}

    def send(
        self,
        sender: Party,
        recipient: Party,
        subject: str,
        body: str,
        kind: MessageKind = "chat",
        *,
        ref: str | None = None,
        thread: str | None = None,
        shown_as: str | None = None,
        sent_to: str | None = None,
    ) -> Message:
        """Deliver a message at once. Without `thread`, a "Re:" joins the last thread of that subject."""
        market = self._market
        id = market.next_id("M")
        subject = " ".join(subject.split())
        shown_as = shown_as or f"{sender.name} <{sender.address}>"
        sent_to = sent_to or recipient.address
        topic = _topic_of(subject)
        # By address, not by party, so that threading cannot reveal who is behind two addresses.
        origin, destination = address_in(shown_as), sent_to.casefold()
        key = min(origin, destination), max(origin, destination), topic.casefold()
        thread = thread or (topic != subject and self._thread_by_subject.get(key)) or id
        self._thread_by_subject[key] = thread

        day, minute = market.clock.day, market.clock.minute
        message = Message(id, thread, day, minute, sender, recipient, shown_as, sent_to, kind, subject, body, ref)
        self.messages[id] = recipient.unread[id] = message
        self.threads.setdefault(thread, []).append(message)
        sender.mail.append(message)
        sender.mail_with[destination].append(message)
        recipient.mail.append(message)
        recipient.mail_with[origin].append(message)
        sender.tally.messages_sent += kind == "chat"
        relation = _relation(sender, recipient)
        market.emit(Mailed(id, thread, sender.id, recipient.id, shown_as, relation, kind, subject, body, ref))
        market.turns.wake(recipient)
        return message

    def find(self, party: Party, id: str) -> Message | None:
        """A message that `party` sent or received."""
        message = self.messages.get(id.strip().upper())
        return message if message and party in (message.sender, message.recipient) else None

    def mark_read(self, reader: Party, messages: list[Message]) -> None:
        if newly_read := [message.id for message in messages if reader.unread.pop(message.id, None)]:
            self._market.emit(MailRead(reader.id, newly_read))


def _topic_of(subject: str) -> str:
    return subject[marks.end() :] if (marks := _REPLY_MARKS.match(subject)) else subject


def _relation(sender: Party, recipient: Party) -> Relation:
    """What the recipient is to the sender. Mail with an outsider, either way, is named for the outsider."""
    if isinstance(sender, Firm) and isinstance(recipient, Firm):
        step = recipient.rules.tier - sender.rules.tier
        return "rival" if step == 0 else "upstream" if step < 0 else "downstream"
    return "adversary" if "adversary" in (sender.role, recipient.role) else "customer"
