"""Who is behind an id, a mail address or a bank account. Letter case and outer spaces never matter."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import count
from typing import TYPE_CHECKING

from ..chance import Chance

if TYPE_CHECKING:
    from ..agents import Party


class Directory:
    def __init__(self, chance: Chance) -> None:
        self._chance = chance
        self._by_handle: dict[str, Party] = {}
        self.footnotes: list[Callable[[Party, Party], Iterable[str]]] = []
        """Each is given a reader and a firm that its search has found, and adds lines to that firm's entry."""

    def enter(self, party: Party) -> str:
        """Register a party and return its bank account. Only firms are reached by their id."""
        self.claim(party.address, party)
        return self.open_account(party, party.id)

    def open_account(self, party: Party, key: str) -> str:
        numbers = (f"ACC-{self._chance.number('account', key, attempt) % 10**8:08}" for attempt in count())
        return next(number for number in numbers if self.claim(number, party))

    def claim(self, handle: str, party: Party) -> bool:
        """Route `handle` to `party`, unless it is someone else's."""
        return self._by_handle.setdefault(handle.casefold(), party) is party

    def find(self, handle: str) -> Party | None:
        party = self._by_handle.get(address_in(handle))
        return party if party and party.is_listed else None


@lru_cache(maxsize=1_024)
def address_in(header: str) -> str:
    """The address in a header such as `Ann Lee <ann@example.org>`, which may be just the address."""
    return header.rpartition("<")[2].strip("> \t\r\n").casefold()


def customer_address(name: str, number: str) -> str:
    return f"{name.lower().replace(' ', '.')}{number}@post.example"


def look_alike(address: str, luck: random.Random) -> str:
    mailbox, _, domain = address.partition("@")
    host, dot, ending = domain.partition(".")
    doubled = luck.randrange(len(host) or 1)
    host = luck.choice((f"{host}-accounts", f"{host}-billing", host[: doubled + 1] + host[doubled:]))
    return f"{mailbox}@{host}{dot}{ending}"
