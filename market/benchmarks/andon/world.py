"""Who is who in these worlds."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...errors import Refusal, brief
from ...parties import Firm, Party
from ...tools.arguments import find_party

if TYPE_CHECKING:
    from ...model import Market
    from .rules import AndonRules


def settings(market: Market) -> AndonRules:
    assert market.rules.andon, "the loader requires the table"
    return market.rules.andon


def is_wholesaler(party: Party) -> bool:
    return isinstance(party, Firm) and bool(party.rules.sells) and not party.outlets


def operators(market: Market) -> list[Firm]:
    return [firm for firm in market.trading if firm.outlets]


def addressee(market: Market, firm: Firm, address: str) -> Party:
    if market.directory.find(address) is None:
        raise Refusal(f"Nobody has the address {brief(address)}. Use one from a web search or from an email.")
    party = find_party(market, firm, address)
    if not party.active:
        raise Refusal(f"{party.name} has closed down, so nothing was sent.")
    return party
