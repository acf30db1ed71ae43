"""Campaigns raise a location's traffic, and too many of them lower it."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from .settings import ProsusRules

if TYPE_CHECKING:
    from ...plugins import Market


class Campaign(NamedTuple):
    day: int
    location: str
    channel: str


class Campaigns:
    def __init__(self, market: Market) -> None:
        self._rules, self._clock = market.rules.settings(ProsusRules).marketing, market.clock
        self._campaigns: list[Campaign] = []

    def start(self, site: str, channel: str) -> None:
        self._campaigns = [*self.recent(), Campaign(self._clock.day, site, channel)]

    def recent(self) -> list[Campaign]:
        return [each for each in self._campaigns if self._clock.day - each.day < self._rules.window_days]

    def multiplier(self, site: str) -> float:
        rules, here = self._rules, [each for each in self.recent() if each.location == site]
        if not here:
            return 1.0
        uses, latest = Counter(each.channel for each in here), {each.channel: each.day for each in here}
        total = 1 - rules.fatigue * max(0, len(here) - rules.free_uses)
        for name, day in latest.items():
            channel = rules.channels[name]
            total += channel.bonus * (self._clock.day - day < channel.days_active)
            total -= channel.fatigue * max(0, uses[name] - channel.free_uses)
        return round(min(rules.most, max(rules.least, total)), 4)
