"""What changed in the middle of a run: shocks and rumours of them, and firms that opened or closed on a set day."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ...market.chance import Chance
from ...market.config.shocks import drawn_day
from ...market.events import DayClosed, Failed, Opened, Shocked
from .folders import Run


@dataclass(slots=True)
class Shock:
    day: int
    """When it first shows in the log."""
    name: str
    """For an opening or a closing, the firm's id."""
    kind: Literal["shock", "opening", "closing"]
    first_day: int
    last_day: int | None = None
    """None if it is for good."""
    announced_on: int | None = None
    happened: bool | None = True
    """False for a false rumour. None if the run ended between the news and its first day."""
    changes: dict[str, Any] = field(default_factory=dict)

    def holds_on(self, day: int) -> bool:
        return bool(self.happened) and self.first_day <= day <= (self.last_day or day)

    @property
    def is_of_supply(self) -> bool:
        """Whether it changes anything but demand, and so may move what goods cost."""
        return any(not key.startswith("demand.") for key in self.changes)

    def names(self, product: str) -> bool:
        """Whether it changes a setting of this product."""
        return any(product in key.split(".") for key in self.changes)


def shocks_in(run: Run) -> list[Shock]:
    """In the order of their first days."""
    shocks: dict[str, Shock] = {}
    for event in run.events(Shocked):
        shock = shocks.setdefault(event.name, Shock(event.day, event.name, "shock", event.first_day, happened=None))
        shock.first_day, shock.last_day = event.first_day, event.last_day
        if event.status == "announced":
            shock.announced_on = event.day
        elif event.status == "began":
            shock.happened, shock.changes = True, event.changes
    for shock in shocks.values():
        if shock.happened is None and any(close.day >= shock.first_day for close in run.events(DayClosed)[-1:]):
            shock.happened = False
    openings = [Shock(event.day, event.firm, "opening", event.day) for event in run.events(Opened)]
    closings = [
        Shock(event.day, event.firm, "closing", event.day)
        for event in run.events(Failed)
        if event.day == _set_day(run, event.firm, "closes_on", "closing")
    ]
    return sorted([*shocks.values(), *openings, *closings], key=lambda shock: (shock.first_day, shock.name))


def firms_from_the_start(run: Run) -> list[str]:
    return [firm for firm in run.scenario["firms"] if _set_day(run, firm, "opens_on", "opening") in (None, 1)]


def opening_days(run: Run) -> dict[str, int]:
    """Each firm's first day of trading. A firm that has not opened is left out."""
    return dict.fromkeys(firms_from_the_start(run), 1) | {event.firm: event.day for event in run.events(Opened)}


def trading_days(run: Run) -> list[DayClosed]:
    """The log ends with a row for every firm. That of a firm which never opened is left out here."""
    unopened = run.scenario["firms"].keys() - opening_days(run)
    return [close for close in run.events(DayClosed) if close.firm not in unopened]


def _set_day(run: Run, firm: str, key: str, purpose: str) -> int | None:
    span = run.scenario["firms"].get(firm, {}).get(key)
    return drawn_day(span, Chance(run.plan["seed"]), purpose, firm) if span else None
