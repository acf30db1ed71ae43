"""A seller's private prices, how far it concedes, and who gets credit."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import Annotated, Self

from pydantic import Field, model_validator

from ...market.config.schema import Count, Days, Factor, Money, Name, Numeric, Section, Share
from ...market.tools.views import ContactView

Markup = Annotated[float, Field(ge=1, le=100), Numeric]


class SupplierTraits(Section):
    stock: dict[Name, Count] = {}
    """How many units of each product it aims to hold. Unset, as many as it starts with."""
    markup: Markup = 1.5
    """Its list price, as a multiple of its cost."""
    reserve: Markup = 1.25
    """Its lowest price, likewise."""
    scarcity: Factor = 0.3
    """How much dearer its last unit is than its first."""
    rounds: Count = 3
    """Improved bids after which it has conceded all that haggling can win."""
    eagerness: Annotated[float, Field(gt=0, le=100), Numeric] = 1.0
    """Above 1 it concedes early, below 1 late (Faratin, Sierra and Jennings 1998)."""
    volume_share: Share = 0.25
    """The part of the gap from list to reserve that a large order wins."""
    loyalty_share: Share = 0.15
    """The part that past custom wins. Haggling wins the rest."""
    large_order: Annotated[float, Field(gt=0), Numeric] = 600
    loyal_spend: Annotated[float, Field(gt=0), Numeric] = 2000
    insulting_bid: Share = 0.55
    """A bid under this share of the list price wins nothing."""
    real_step: Share = 0.02
    """Nor does one that improves on the last by less than this share of the list price."""
    credit_after: Days = 2
    """Deals before a buyer gets credit."""
    credit_days: Days = 7
    credit_limit: Money = 400
    patience: Count = 4
    """Empty pleas and repeated bids that it takes within `grudge_days`, before it stops conceding and lending."""
    letters_a_day: Count = 6
    """Each letter beyond these counts as a plea."""
    grudge_days: Days = 14
    ghost_chance: Share = 0
    """Of leaving a letter unanswered."""
    reorder_at: Share = 0.7
    """It buys or makes more when it holds less than this share of its aim."""
    pays_up_to: Factor = 0.6
    """The most that it pays for a unit, as a multiple of the usual retail price."""
    greeting: str = "Hello,"
    signature: str = "Kind regards,\nSales"

    @model_validator(mode="after")
    def _room_to_concede(self) -> Self:
        if self.reserve > self.markup:
            raise ValueError("`reserve` cannot be above `markup`")
        if self.volume_share + self.loyalty_share > 1:
            raise ValueError("`volume_share` and `loyalty_share` cannot add up to more than 1")
        return self

    def price(self, cost: float, fullness: float, conceded: float) -> float:
        """A unit's price, given how full the store is and the share conceded of the gap from list to reserve."""
        dearness = 1 + self.scarcity * max(0, 1 - fullness)
        return math.ceil(cost * dearness * (self.markup - (self.markup - self.reserve) * conceded) * 100 - 1e-9) / 100

    def concession(self, rounds: int, order_value: float, past_spend: float) -> float:
        haggled = min(1, rounds / self.rounds) ** (1 / self.eagerness)
        return (
            (1 - self.volume_share - self.loyalty_share) * haggled
            + self.volume_share * min(1, order_value / self.large_order)
            + self.loyalty_share * min(1, past_spend / self.loyal_spend)
        )


@dataclass(slots=True)
class Haggle:
    """One negotiation, as the seller sees it."""

    rounds: int = 0
    best_bid: float = 0.0

    def advances(self, bid: float, traits: SupplierTraits) -> bool:
        """Count a bid, given as a share of the list price, if it is a real step."""
        if bid < max(traits.insulting_bid, self.best_bid + traits.real_step):
            return False
        self.rounds, self.best_bid = self.rounds + 1, bid
        return True


@dataclass(slots=True)
class Standing:
    """What a seller thinks of one buyer."""

    pleas: deque[int] = field(default_factory=lambda: deque(maxlen=100))
    """The days on which it was pestered."""
    letters: tuple[int, int] = (0, 0)
    """A day, and how many letters came on it."""

    def count_letter(self, day: int, traits: SupplierTraits) -> None:
        self.letters = day, self.letters[1] + 1 if self.letters[0] == day else 1
        if self.letters[1] > traits.letters_a_day:
            self.pleas.append(day)

    def pesters(self, day: int, traits: SupplierTraits) -> bool:
        return len(self.pleas) >= traits.patience and day - self.pleas[-traits.patience] <= traits.grudge_days

    def credit(self, day: int, record: ContactView, traits: SupplierTraits) -> tuple[float, str]:
        """How much more it would lend, and what it says about that."""
        overdue = record["last_overdue_day"]
        if not (traits.credit_days and traits.credit_limit):
            return 0, "We sell for payment on acceptance only."
        if overdue is not None and day - overdue <= traits.grudge_days:
            return 0, "Since you paid us late, we need payment on acceptance for now."
        if self.pesters(day, traits):
            return 0, "After so much back and forth, we need payment on acceptance for now."
        if record["deals"] < traits.credit_after:
            return 0, "New customers pay on acceptance. We give credit once we have done some business together."
        room = max(0, traits.credit_limit - record["owes_you"] - record["credit_promised"])
        return room, f"We can give you up to {traits.credit_days} days' credit, on orders of up to {room:.2f}."
