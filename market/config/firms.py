"""The schema of a firm: its outlets, machines, terms and who plays it."""

from typing import Annotated, Any

from pydantic import Field

from .schema import (
    Count,
    DaySpan,
    DrawnDay,
    Money,
    Name,
    Numeric,
    OrEmpty,
    OrOff,
    Price,
    Section,
    Share,
    ShareSpan,
    SomeDays,
    Units,
)

Address = Annotated[str, Field(pattern=r"^[^@\s<>]+@[^@\s<>]+$", max_length=120)]
FirmName = Annotated[str, Field(pattern=r"^[^\n<>]+$", max_length=80)]


class SlotRules(Section):
    count: Annotated[int, Field(ge=1, le=200), Numeric]
    capacity: Count
    size: str = ""
    """If set, only products of this size fit."""
    categories: list[str] = []
    """If set, only products of these categories fit."""


class OutletRules(Section):
    site: Name
    slots: list[SlotRules] = []
    """A machine's slots."""
    shelf: dict[Name, Money] = {}
    """A shop has no slots: it sells these products straight from storage, at first at these prices (0: not on sale)."""


class MachineModel(Section):
    """A machine that a firm can buy. It counts in the books at what it would sell for."""

    slots: Annotated[list[SlotRules], Field(min_length=1, max_length=10)]
    price: Price
    resale: Share = 0.7
    """The share of its price that it would sell for when new."""
    wear: Share = 0.001
    """The share of its price that this falls by each night."""


class StorageRules(Section):
    units: Units
    """What the firm's own storage holds."""
    overflow_fee: Money
    """The cost, each night, of every unit beyond that."""


class LoanRules(Section):
    limit: Annotated[float, Field(ge=0, le=10), Numeric] = 1.0
    """The most that the firm can owe the bank when it borrows, as a multiple of its net worth."""
    interest: Share = 0.001
    """Each night, as a share of what it owes."""


class OpeningStock(Section):
    units: Units
    unit_cost: Money


class ShippingRules(Section):
    """A seller's terms of delivery, which are public, and from `late_chance` on its reliability, which is hidden."""

    lead_days: SomeDays = 1
    fee: Money = 0
    """What the buyer pays the carrier when a delivery arrives."""
    free_from: Units = 0
    """A delivery of this many units or more has no fee. With 0, every delivery has one."""
    minimum_order: Units = 0
    """The fewest units, of all products together, that a buyer can ask for."""
    late_chance: Share = 0
    late_days: DaySpan = (1, 3)
    short_chance: Share = 0
    short_share: ShareSpan = (0.5, 0.8)
    """The part of a short shipment that arrives."""
    lost_chance: Share = 0
    bills_in_full: bool = False
    """Charges for goods that never came. This and its short shipments stop when no shipped policy plays the firm."""


class SeatRules(Section):
    tools: str = "market"
    """The tool set."""
    reference: str = "idle"
    """The shipped policy that `reference` means for this seat."""
    policies: dict[Name, str] = {}
    """Other shipped policies that can play it, by the name that `--seat` takes, such as `oracle`."""
    traits: dict[str, Any] = {}
    """Private settings of that policy."""


class FirmRules(SeatRules):
    role: Name
    tier: Annotated[int, Field(ge=0, le=100), Numeric]
    """Its place in the chain: goods flow from lower tiers to higher ones."""
    name: FirmName
    address: Address
    about: str = ""
    """Its entry in the directory."""
    authority: bool = False
    """Whether the directory and the briefing say that its requests bind other firms."""
    sells: list[Name] = []
    """What the directory says that it sells to other firms."""
    sells_to: list[Name] = []
    """The roles that the directory says it sells to. Unset, any."""
    cash: Money
    rent: Money = 0
    """Fixed costs, each day."""
    stock: dict[Name, OpeningStock] = {}
    makes: list[Name] = []
    """Products whose recipes it can run."""
    outlets: dict[Name, OutletRules] = {}
    shipping: ShippingRules = ShippingRules()
    fold_chance: Share = 0
    """The chance, each night, that it closes for good."""
    opens_on: DrawnDay = (1, 1)
    """Its first day of trading, or a range that the seed draws from. Until then nobody knows of it."""
    closes_on: DrawnDay | None = None
    """The morning on which it closes for good, or a range."""
    storage: Annotated[StorageRules | None, OrOff] = None
    """Unset, storage has no limit."""
    machines: Annotated[dict[Name, MachineModel], Field(max_length=20), OrEmpty] = {}
    """The models that it can buy. With any, it can also lease sites."""
    lets: dict[Name, Price] = {}
    """The sites that it lets, each to one tenant at a time, with the nightly rent that it advertises."""
    loans: Annotated[LoanRules | None, OrOff] = None
    """Unset, no bank lends to it."""
    llm: dict[str, Any] = {}
    """Overrides the scenario's `llm` settings for this firm."""

    def surely_trades_on(self, day: int) -> bool:
        """Whichever days are drawn for it, unless it fails."""
        return self.opens_on[1] <= day and not (self.closes_on and self.closes_on[0] <= day)


class AdversaryRules(SeatRules):
    tools: str = "adversary"
    reference: str = "adversary"
