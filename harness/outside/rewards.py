"""Rewards for trainers: the score, split over the calls of an episode."""

from typing import Literal

from ...market.accounting.scoring import SCORES
from ...market.agents import Firm
from ...market.model import Market


class Rewards:
    """`sparse` pays the score once, at the end. `dense` pays each night's change, which adds up to the whole gain."""

    def __init__(self, market: Market, firm: Firm, kind: Literal["sparse", "dense"]) -> None:
        self._market = market
        self._firm = firm
        self._dense = kind == "dense"
        self._value = SCORES[market.rules.score].value
        self._paid = self._value(firm.books) if self._dense else 0
        self._nights = market.steps

    def due(self, ended: bool = False) -> float:
        """What has been earned since this was last asked. `ended` settles a run that was stopped early."""
        market, before = self._market, self._paid
        if ended or not (market.running and self._firm.active):
            self._paid = market.score(self._firm)
        elif self._dense and market.steps > self._nights:
            self._paid = self._value(self._firm.books)
        self._nights = market.steps
        return (self._paid - before) / 100
