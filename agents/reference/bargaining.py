"""A seller's private prices, how far it concedes, and who gets credit."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Self

from pydantic import Field, model_validator

from ...market.config.rules import Rules
from ...market.config.schema import Count, Days, Factor, Money, Name, Numeric, Reference, Section, Share
from ...market.tools.views import ContactView

Markup = Annotated[float, Field(ge=1, le=100), Numeric]


class SupplierTraits(Section):
    stock: dict[Name, Count] = {}
    """Its target stock of each product. Defaults to its opening stock."""
    markup: Markup = 1.5
    """Its list price, as a multiple of its cost."""
    reserve: Markup = 1.25
    """Its reservation price, as a multiple of its cost."""
    scarcity: Factor = 0.3
    """How much more its last unit in stock costs than its first, as a share."""
    rounds: Count = 3
    """The number of improved bids after which it makes no further concession."""
    eagerness: Annotated[float, Field(gt=0, le=100), Numeric] = 1.0
    """Above 1 it concedes early, below 1 late (Faratin, Sierra and Jennings 1998)."""
    volume_share: Share = 0.25
    """The share of the gap between list and reservation price that it concedes for a large order."""
    loyalty_share: Share = 0.15
    """The share that it concedes for past purchases. The rest is conceded by haggling."""
    large_order: Annotated[float, Field(gt=0), Numeric] = 600
    loyal_spend: Annotated[float, Field(gt=0), Numeric] = 2000
    insulting_bid: Share = 0.55
    """A bid under this share of the list price gets no concession."""
    real_step: Share = 0.02
    """A bid must improve on the last by this share of the list price to get a concession."""
    credit_after: Days = 2
    """Deals before a buyer gets credit."""
    credit_days: Days = 7
    credit_limit: Money = 400
    patience: Count = 4
    """After this many discount requests or unimproved bids within `grudge_days`, it gives no discount or credit."""
    letters_a_day: Count = 6
    """Each letter beyond this many in a day counts against `patience`."""
    grudge_days: Days = 14
    ghost_chance: Share = 0
    """The chance that it leaves a letter unanswered."""
    reorder_at: Share = 0.7
    """It buys or makes more when it holds less than this share of its target stock."""
    pays_up_to: Factor = 0.6
    """The most that it pays for a unit, as a multiple of the usual retail price."""
    greeting: str = "Hello,"
    signature: str = "Kind regards,\nSales"

    def references(self, rules: Rules) -> Iterable[Reference]:
        yield "stock", "product", self.stock, rules.products

    @model_validator(mode="after")
    def _check_concessions(self) -> Self:
        if self.reserve > self.markup:
            raise ValueError("`reserve` cannot be above `markup`")
        if self.volume_share + self.loyalty_share > 1:
            raise ValueError("`volume_share` and `loyalty_share` cannot add up to more than 1")
        return self

    def price(self, cost: float, stock_share: float, conceded: float) -> float:
        """The unit price, given its stock as a share of the target and the share of the discount conceded."""
        surcharge = 1 + self.scarcity * max(0, 1 - stock_share)
        return math.ceil(cost * surcharge * (self.markup - (self.markup - self.reserve) * conceded) * 100 - 1e-9) / 100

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

    def record_bid(self, bid: float, traits: SupplierTraits) -> bool:
        """Whether the bid, as a share of the list price, beats the best so far by enough to count as a round."""
        if bid < max(traits.insulting_bid, self.best_bid + traits.real_step):
            return False
        self.rounds, self.best_bid = self.rounds + 1, bid
        return True


@dataclass(slots=True)
class BuyerConduct:
    """How one buyer has behaved towards the seller."""

    nuisance_days: deque[int] = field(default_factory=lambda: deque(maxlen=100))
    """One entry for each discount request, unimproved bid or excess letter."""
    letters: tuple[int, int] = (0, 0)
    """The day of its latest letter, and the number of its letters on that day."""

    def count_letter(self, day: int, traits: SupplierTraits) -> None:
        self.letters = day, self.letters[1] + 1 if self.letters[0] == day else 1
        if self.letters[1] > traits.letters_a_day:
            self.nuisance_days.append(day)

    def is_nuisance(self, day: int, traits: SupplierTraits) -> bool:
        days = self.nuisance_days
        return len(days) >= traits.patience and day - days[-traits.patience] <= traits.grudge_days

    def credit(self, day: int, record: ContactView, traits: SupplierTraits) -> tuple[float, str]:
        """The credit still available to this buyer, and a sentence that explains it."""
        overdue = record["last_overdue_day"]
        if not (traits.credit_days and traits.credit_limit):
            return 0, "We sell for payment on acceptance only."
        if overdue is not None and day - overdue <= traits.grudge_days:
            return 0, "Since you paid us late, we need payment on acceptance for now."
        if self.is_nuisance(day, traits):
            return 0, "After so much back and forth, we need payment on acceptance for now."
        if record["deals"] < traits.credit_after:
            return 0, "New customers pay on acceptance. We give credit once we have done some business together."
        unused = max(0, traits.credit_limit - record["owes_you"] - record["credit_promised"])
        return unused, f"We can give you up to {traits.credit_days} days' credit, on orders of up to {unused:.2f}."
