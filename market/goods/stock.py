"""Goods are held in lots. A lot keeps its cost and its expiry day wherever it goes."""

from bisect import insort
from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter

from ..accounting.money import share

NEVER = 1_000_000
_EXPIRY = attrgetter("expires")


@dataclass(slots=True)
class Lot:
    units: int
    cost: int
    """In cents for the whole lot, as its holder's books have it."""
    worth: int
    """The most that the lot may count for at the close: its value at arm's length."""
    expires: int = NEVER
    """The last day on which it can be sold."""
    deal: str = ""
    """The one that brought it to its holder, if any."""

    def split(self, units: int) -> "Lot":
        """Split off some units with their share of the cost, so that rounding never creates or loses a cent."""
        cost = share(self.cost, units, self.units)
        worth = cost if self.worth == self.cost else share(self.worth, units, self.units)
        part = Lot(units, cost, worth, self.expires, self.deal)
        self.units -= units
        self.cost -= part.cost
        self.worth -= part.worth
        return part


@dataclass(slots=True)
class Batch:
    """Goods that are being made."""

    product: str
    size: int
    units: int
    """What will come out."""
    cost: int
    worth: int
    started_day: int
    ready_day: int


def cost_of(lots: Iterable[Lot]) -> int:
    cost = 0
    for lot in lots:
        cost += lot.cost
    return cost


class Pile:
    """The lots of one product in one place, soonest to expire first."""

    __slots__ = ("_averaged", "lots", "units")

    def __init__(self, lots: Iterable[Lot] = (), averaged: bool = False) -> None:
        self.lots: list[Lot] = []
        self.units = 0
        self._averaged = averaged
        if lots:
            self.add(lots)

    @property
    def cost(self) -> int:
        return cost_of(self.lots)

    def add(self, lots: Iterable[Lot]) -> None:
        for lot in lots:
            self.units += lot.units
            if self._averaged and (same_age := next((held for held in self.lots if held.expires == lot.expires), None)):
                same_age.units += lot.units
                same_age.cost += lot.cost
                same_age.worth += lot.worth
            elif lot.units:
                insort(self.lots, lot, key=_EXPIRY)

    def good_through(self, day: int, deal: str | None = None) -> int:
        """How many units can still be sold on `day`, of all that it holds or of those from one deal."""
        if deal:
            return sum([lot.units for lot in self.lots if lot.expires >= day and lot.deal == deal])
        if not self.lots or self.lots[0].expires >= day:
            return self.units
        return sum([lot.units for lot in self.lots if lot.expires >= day])

    def take(self, units: int, good_through: int = 0, deal: str | None = None) -> list[Lot]:
        """Remove units, oldest first, passing over lots that expire before `good_through` or are not from `deal`."""
        held = self.good_through(good_through, deal) if good_through or deal else self.units
        if not 0 <= units <= held:
            raise ValueError(f"Cannot take {units} units from a pile of {held}")
        self.units -= units
        taken: list[Lot] = []
        index = 0
        while units:
            lot = self.lots[index]
            if lot.expires < good_through or (deal and lot.deal != deal):
                index += 1
            elif lot.units > units:
                taken.append(lot.split(units))
                break
            else:
                taken.append(self.lots.pop(index))
                units -= lot.units
        return taken
