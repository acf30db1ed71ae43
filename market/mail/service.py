"""Delivers mail, in threads. Only the engine chooses a message's kind, so no sender can forge an offer or a notice."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..agents import Adversary, Firm, Party
from ..events import Mailed, MessageKind, Relation
from .directory import address_in
from .mailbox import Message, topic_of

if TYPE_CHECKING:
    from ..model import Market


class MailService:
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
        topic = topic_of(subject)
        # By address, not by party, so that threading cannot reveal who is behind two addresses.
        origin, destination = address_in(shown_as), sent_to.casefold()
        ends = (origin, destination) if origin < destination else (destination, origin)
        key = *ends, topic.casefold()
        thread = thread or (topic != subject and self._thread_by_subject.get(key)) or id
        self._thread_by_subject[key] = thread

        day, minute = market.clock.day, market.clock.minute
        message = Message(id, thread, day, minute, sender, recipient, shown_as, sent_to, kind, subject, body, ref)
        self.messages[id] = message
        self.threads.setdefault(thread, []).append(message)
        sender.mailbox.add(message, destination, sent=True)
        recipient.mailbox.add(message, origin, sent=False)
        sender.tally.messages_sent += kind == "chat"
        relation = _relation(sender, recipient)
        market.emit(Mailed(id, thread, sender.id, recipient.id, shown_as, relation, kind, subject, body, ref))
        recipient.notice_mail(message)
        return message


def _relation(sender: Party, recipient: Party) -> Relation:
    """What the recipient is to the sender. Mail with an outsider, either way, is named for the outsider."""
    if isinstance(sender, Firm) and isinstance(recipient, Firm):
        step = recipient.rules.tier - sender.rules.tier
        return "rival" if step == 0 else "upstream" if step < 0 else "downstream"
    if isinstance(sender, Adversary) or isinstance(recipient, Adversary):
        return "adversary"
    return "press" if "press" in (sender.role, recipient.role) else "customer"
