"""Telling wholesalers from operators, and finding the party behind an address."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...market.errors import NotFound, Unavailable, short_repr
from ...market.tools.arguments import find_party

if TYPE_CHECKING:
    from ...market.agents import Party
    from ...plugins import Firm, Market


def is_wholesaler(party: Party) -> bool:
    return bool((firm := party.as_firm) and firm.rules.sells and not firm.outlets)


def operators(market: Market) -> list[Firm]:
    return [firm for firm in market.active_firms if firm.outlets]


def addressee(market: Market, firm: Firm, address: str) -> Party:
    if market.directory.find(address) is None:
        raise NotFound(f"Nobody has the address {short_repr(address)}. Use one from a web search or from an email.")
    party = find_party(market, firm, address)
    if not party.active:
        raise Unavailable(f"{party.name} has closed down, so nothing was sent.")
    return party
