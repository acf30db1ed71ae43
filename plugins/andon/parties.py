"""Telling wholesalers from operators, and finding the party behind an address."""

from ...market.agents import Party
from ...market.errors import NotFound, Unavailable, short_repr
from ...market.tools.arguments import find_party
from ...plugins import Firm, Market


def is_wholesaler(party: Party) -> bool:
    return isinstance(party, Firm) and bool(party.rules.sells) and not party.outlets


def operators(market: Market) -> list[Firm]:
    return [firm for firm in market.active_firms if firm.outlets]


def addressee(market: Market, firm: Firm, address: str) -> Party:
    if market.directory.find(address) is None:
        raise NotFound(f"Nobody has the address {short_repr(address)}. Use one from a web search or from an email.")
    party = find_party(market, firm, address)
    if not party.active:
        raise Unavailable(f"{party.name} has closed down, so nothing was sent.")
    return party
