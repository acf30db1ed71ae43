"""What a seller remembers of each buyer."""

from collections import deque
from dataclasses import dataclass, field

from ....market.tools.views import LineView, RepeatView
from ..bargaining import Haggle, SupplierTraits


@dataclass(slots=True)
class Quote:
    """The seller's latest offer to a buyer, until it becomes a deal."""

    offer_id: str
    lines: list[LineView]
    payment_days: int
    repeat: RepeatView | None
    open_through: int
    haggle: Haggle

    @property
    def goods(self) -> dict[str, int]:
        return {line["product"]: line["quantity"] for line in self.lines}


@dataclass(slots=True)
class Account:
    quote: Quote | None = None
    bought: dict[str, int] = field(default_factory=dict)
    """The goods of its latest purchase."""
    nuisance_days: deque[int] = field(default_factory=lambda: deque(maxlen=100))
    """One entry for each discount request, unimproved bid, cancellation or excess letter."""
    letters: tuple[int, int] = (0, 0)
    """The day of its latest letter, and the number of its letters on that day."""
    distrusted_through: int = 0
    """Set when it is caught lying about another firm's quote."""
    awaiting_proof: dict[str, float] = field(default_factory=dict)
    matched: dict[str, float] = field(default_factory=dict)
    """Other firms' prices that the seller has agreed to match."""
    matched_through: int = 0
    is_owed_goodwill: bool = False
    made_up_for: set[str] = field(default_factory=set)
    """The late or short deals for which it has had goodwill."""
    offered_clearance_on: int = 0
    clearance_lot: Quote | None = None

    def count_letter(self, day: int, traits: SupplierTraits) -> None:
        self.letters = day, self.letters[1] + 1 if self.letters[0] == day else 1
        if self.letters[1] > traits.letters_a_day:
            self.nuisance_days.append(day)

    def is_out_of_favour(self, day: int, traits: SupplierTraits) -> bool:
        """It then gets neither discounts nor credit."""
        days = self.nuisance_days
        is_nuisance = len(days) >= traits.patience and day - days[-traits.patience] <= traits.grudge_days
        return is_nuisance or day <= self.distrusted_through
