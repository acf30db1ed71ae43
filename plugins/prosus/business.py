"""What the benchmark keeps beside the engine's books, stock, deals and mail, and the bases of its steps and tools."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable
from fractions import Fraction
from random import Random
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from ...market.config.schema import Numeric
from ...market.goods.outlets import HISTORY_DAYS
from ...market.mail.mailbox import Message
from ...market.plugin import Step
from ...market.trade.records import Deal
from ...plugins import Tool
from .settings import ProsusRules

if TYPE_CHECKING:
    from ...market.agents import Party
    from ...plugins import Market

# Unbounded, since a number out of range is a refusal that takes time, not a schema failure.
Whole = Annotated[int, Numeric]
Amount = Annotated[float, Field(allow_inf_nan=True), Numeric]


class Business:
    def __init__(self, market: Market) -> None:
        self.market = market
        self.rules = market.rules.settings(ProsusRules)
        self.firm = market.firms[market.rules.evaluated]
        self.suppliers = {id: market.firms[id] for id in self.rules.suppliers}
        self.outside = market.add_outsider("postmaster", "outsider", "Postmaster", "postmaster@mail.invalid")
        """Takes the mail and the money that reach nobody."""
        self.slots = {
            self.rules.slot_id(outlet.id, index).upper(): slot
            for outlet in self.firm.outlets.values()
            for index, slot in enumerate(outlet.slots)
        }
        self.open_orders: dict[str, Deal] = {}
        """Orders that were lost when their supplier closed stay listed."""
        self.rounds: Counter[tuple[str, str]] = Counter()
        """Rounds of negotiation, by supplier and product."""
        self.unanswered: list[tuple[Message, str]] = []
        """Today's mail, each with its intent."""
        self.notices: list[str] = []
        """What happened last night, to be shown in the morning."""
        self.weather: deque[str] = deque(maxlen=HISTORY_DAYS + 1)
        self.demand_factors: dict[str, dict[str, float]] = {}
        """Last night's, by machine. The sales report shows them."""
        self.luck = Random(0)

    @property
    def net_worth(self) -> int:
        """Orders that have not arrived count for nothing."""
        return self.firm.books.net_worth - self.firm.books.balances["prepaid"]

    def restart_luck(self) -> None:
        """The benchmark's general stream starts afresh each morning and again at night."""
        insolvencies = sum(not supplier.active for supplier in self.suppliers.values())
        self.luck = Random(f"{self.market.seed}:{self.market.clock.day}:{insolvencies}")

    def happens(self, chance: float) -> bool:
        """A chance of zero uses no random number, as in the benchmark."""
        return chance > 0 and self.luck.random() < chance

    def notify(self, sender: Party, subject: str, body: str, ref: str | None = None) -> None:
        """Mail the firm a notice."""
        self.market.mail.send(sender, self.firm, subject, body, "notice", ref=ref)


def business_step(*reads: str) -> Callable[[Callable[[Business], None]], Step]:
    """Like `step`, for a function of the business. Bankruptcy skips the rest of its night."""

    def declare(function: Callable[[Business], None]) -> Step:
        def run(market: Market) -> None:
            if (business := market.state(Business)).firm.active:
                function(business)

        return Step(run, ("prosus.suppliers", *reads))

    return declare


class StrictTool(Tool):
    """Takes arguments exactly as they were sent."""

    @classmethod
    def repaired(cls, arguments: Any) -> Any:
        return arguments


def mail_id(message: Message) -> str:
    return f"MSG-{message.id[1:]:0>4}"


def round_half_even_cents(amount: float) -> int:
    """By Python's own rounding, under which 2.675 is 2.67. `money.to_cents` takes halves up."""
    return round(Fraction(amount) * 100)
