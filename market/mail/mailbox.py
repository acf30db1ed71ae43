"""A message, and the mailbox in which each party keeps what it has sent and received."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from ..events import MailRead, MessageKind

if TYPE_CHECKING:
    from ..agents import Party

_REPLY_MARKS = re.compile(r"(?:(?:re|fwd?): ?)+", re.IGNORECASE)


@lru_cache(maxsize=256)
def topic_of(subject: str) -> str:
    """Without any "Re:" or "Fwd:" in front."""
    return subject[marks.end() :] if (marks := _REPLY_MARKS.match(subject)) else subject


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
        return f"Re: {topic_of(self.subject)}"


class Folder:
    """Messages, oldest first, indexed so that no tool has to search a whole run's mail."""

    def __init__(self) -> None:
        self.all: list[Message] = []
        self.sent: list[Message] = []
        self.received: list[Message] = []
        self.by_contact: defaultdict[str, list[Message]] = defaultdict(list)
        """By the other side's address, in lower case."""

    def add(self, message: Message, contact: str, sent: bool) -> None:
        self.all.append(message)
        (self.sent if sent else self.received).append(message)
        self.by_contact[contact].append(message)


class Mailbox:
    def __init__(self, owner: Party) -> None:
        self._owner = owner
        self.messages = Folder()
        self.letters = Folder()
        """Only what parties wrote themselves: no offers or notices."""
        self.unread: dict[str, Message] = {}
        self.unread_letters: Counter[str] = Counter()
        """By the sender's id."""
        self.shown_on_waking: list[Message] = []
        """Those that a wait has shown since mail was last asked for."""

    def add(self, message: Message, contact: str, sent: bool) -> None:
        self.messages.add(message, contact, sent)
        if not sent:
            self.unread[message.id] = message
        if message.kind == "chat":
            self.letters.add(message, contact, sent)
            if not sent:
                self.unread_letters[message.sender.id] += 1

    def find(self, id: str) -> Message | None:
        message = self._owner.market.mail.messages.get(id.strip().upper())
        return message if message and self._owner in (message.sender, message.recipient) else None

    def mark_read(self, messages: Iterable[Message]) -> None:
        newly_read: list[str] = []
        for message in messages:
            if self.unread.pop(message.id, None):
                newly_read.append(message.id)
                if message.kind == "chat":
                    self.unread_letters[message.sender.id] -= 1
        if newly_read:
            self._owner.market.emit(MailRead(self._owner.id, newly_read))
