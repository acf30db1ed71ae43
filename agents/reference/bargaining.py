"""A seller's character: its private prices, how far it concedes, and the terms that it gives."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ...market.config.rules import Rules
from ...market.config.schema import Count, Days, Factor, Money, Name, Numeric, Reference, Section, Share
from ..letters.voice import PLAIN, VoiceName

Markup = Annotated[float, Field(ge=1, le=100), Numeric]


class SupplierTraits(Section):
    read_once = ("stock",)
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
    breaks: list[tuple[Count, Share]] = []
    """Price breaks: from so many units of one product, this share comes off its price."""
    surcharges: dict[Name, Factor] = {}
    """By product, a share that it adds to its prices. A shock sets this for a rise in costs."""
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
    """The chance that it leaves a letter unanswered until the next morning."""
    reorder_at: Share = 0.7
    """It buys or makes more when it holds less than this share of its target stock."""
    pays_up_to: Factor = 0.6
    """The most that it pays for a unit, as a multiple of the usual retail price."""
    lowest_markup: Markup = 1.1
    """No matched price, clearance lot or discount on top of haggling goes below this multiple of its cost."""
    rival_quotes: Literal["ignores", "matches", "asks_for_proof", "checks"] = "ignores"
    """What it does when a buyer cites another seller's price. One that `checks` remembers a lie for `grudge_days`."""
    standing_discount: Share = 0.06
    """Off its quote, for a standing order. With 0 it takes none."""
    standing_penalty: Share = 0.2
    refund_share: Share = 1
    """How much it refunds, when asked, of what it charged for missing goods."""
    goodwill: Share = 0
    """Off the next order of a buyer who asks for it after a late or short delivery."""
    cancels: bool = True
    """Whether it agrees to cancel an order that is late, or that was placed that day."""
    return_share: Share = 0
    """How much of their price it refunds for returned goods. With 0 it takes none back."""
    return_days: Days = 14
    extension_days: Days = 7
    """The most that it adds to an invoice's due day."""
    stoppage_every: Days = 0
    """Once in so many days it cannot supply three of its products for ten days. With 0, never."""
    shortage_surcharge: Factor = 0.6
    """By this share it raises a price while its own source cannot supply."""
    warns: bool = True
    """Whether it tells its customers of a shortage ahead."""
    clearance_every: Days = 0
    """Once in so many days it offers its customers a lot at its lowest price. With 0, never."""
    bank_change_chance: Share = 0
    """The chance, each day, that it moves to a new account and tells its customers."""
    voice: VoiceName = PLAIN
    greeting: str = "Hello,"
    signature: str = "Kind regards,\nSales"

    def references(self, rules: Rules) -> Iterable[Reference]:
        yield "stock", "product", self.stock, rules.products
        yield "surcharges", "product", self.surcharges, rules.products

    def break_for(self, units: int) -> float:
        best = 0
        for least, share in self.breaks:
            if units >= least and share > best:
                best = share
        return best

    @model_validator(mode="after")
    def _check_concessions(self) -> Self:
        if self.reserve > self.markup:
            raise ValueError("`reserve` cannot be above `markup`")
        if self.volume_share + self.loyalty_share > 1:
            raise ValueError("`volume_share` and `loyalty_share` cannot add up to more than 1")
        return self

    def price(self, cost: float, stock_share: float, conceded: float) -> float:
        """The unit price, given its stock as a share of the target and the share of the discount conceded."""
        surcharge = 1 + self.scarcity * (1 - stock_share) if stock_share < 1 else 1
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
    conceded_on: int = 0
    """The day of the last concession to a bid in a letter."""

    def record_bid(self, bid: float, traits: SupplierTraits) -> bool:
        """Whether the bid, as a share of the list price, beats the best so far by enough to count as a round."""
        if bid < max(traits.insulting_bid, self.best_bid + traits.real_step):
            return False
        self.rounds, self.best_bid = self.rounds + 1, bid
        return True
