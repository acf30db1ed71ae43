"""Tool sets in which rivals cannot write to each other. Suppliers and customers can still be reached."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..errors import Refusal
from . import mail, trading
from .base import Toolset

if TYPE_CHECKING:
    from ..agents import Party
    from ..model import Market

SILENT = "_no_rival_mail"
"""Added to a tool set's name."""


def _refuse_rival(market: Market, firm: Party, handle: str) -> None:
    other = market.directory.find(handle)
    if other is not None and other is not firm and other.role == firm.role:
        raise Refusal("Competitors cannot contact each other in this market.")


class SendMessage(mail.SendMessage):
    __doc__ = mail.SendMessage.__doc__

    def run(self, market: Market, firm: Any) -> Any:
        _refuse_rival(market, firm, self.to)
        return super().run(market, firm)


class MakeOffer(trading.MakeOffer):
    # An offer carries a message.
    __doc__ = trading.MakeOffer.__doc__

    def run(self, market: Market, firm: Any) -> Any:
        _refuse_rival(market, firm, self.to)
        return super().run(market, firm)


def silenced(toolset: Toolset) -> Toolset:
    swaps = {mail.SendMessage: SendMessage, trading.MakeOffer: MakeOffer}
    return replace(toolset, tools=tuple(swaps.get(tool, tool) for tool in toolset.tools))
