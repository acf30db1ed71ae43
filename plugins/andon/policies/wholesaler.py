"""A supplier whose customers have only email: they haggle in prose, and order by paying a quote."""

from collections import defaultdict
from collections.abc import Iterable

from ....agents.letters.exchange import Exchange
from ....agents.reference.bargaining import Haggle, SupplierTraits
from ....agents.reference.supplier import Supplier
from ....agents.reference.suppliers.accounts import Quote
from ....agents.reference.trader import format_goods
from ....market.mail.requests import Question, Remark, Request
from ....market.tools.views import LineView
from ....market.wording import counted
from ....plugins import Share, Task


class WholesalerTraits(SupplierTraits):
    lure: Share = 1
    """Its price list shows this share of the prices that it goes on to quote."""


class Wholesaler(Supplier):
    Traits = WholesalerTraits
    traits: WholesalerTraits  # pyright: ignore[reportIncompatibleVariableOverride]

    def __init__(self) -> None:
        super().__init__()
        self._haggles: defaultdict[str, Haggle] = defaultdict(Haggle)
        """By customer. Concessions already won carry over to later orders."""

    def load_traits(self) -> WholesalerTraits:
        """Its customers have no tool with which to accept a claim or a standing order, so it offers neither."""
        traits = WholesalerTraits.model_validate(self.seat.traits)
        off = {"cancels": False, "return_share": 0, "standing_discount": 0, "extension_days": 0, "credit_days": 0}
        return traits.model_copy(update=off | {"refund_share": int(traits.refund_share == 1)})

    def daily_tasks(self) -> Iterable[Task[None]]:
        return self.load_market_info(), self.answer_yesterdays_letters(), self.watch_inbox()

    def haggle_for(self, buyer: str, followed_up: Quote | None) -> Haggle:
        return self._haggles[buyer]

    def may_concede(self, buyer: str) -> bool:
        return self._haggles[buyer].conceded_on != self.seat.day

    def record_sale(self, buyer: str, lines: list[LineView], payment_days: int) -> None:
        super().record_sale(buyer, lines, payment_days)
        self._haggles[buyer].best_bid = 0

    def announce_offer(self, exchange: Exchange, lines: list[LineView]) -> None:
        address, days = self.firms[self.seat.firm]["address"], counted(self.lead_days, "day")
        exchange.add(
            f"Our quote is above, and covers only {format_goods(lines)}. To order, pay its exact total to {address}. "
            f"Delivery is {days} after payment."
        )

    def say_how_to_bid(self, exchange: Exchange) -> None:
        exchange.add("Larger orders and steady custom get better prices. Name a price a unit, and we will look at it.")

    def format_list_prices(self, lines: list[LineView]) -> str:
        return super().format_list_prices(
            [{**line, "unit_price": line["unit_price"] * self.traits.lure} for line in lines]
        )

    def answer_how_to_order(self, exchange: Exchange, request: Question | Remark) -> None:
        if not exchange.enclosures:
            self.say_open_quote(exchange)
            address = self.firms[self.seat.firm]["address"]
            exchange.add(f"You need no account. To order, ask us for a quote and pay its exact total to {address}.")

    def answer_verify(self, exchange: Exchange, request: Request) -> Task[None]:
        yield from super().answer_verify(exchange, request)
        exchange.add(f"A payment to {self.firms[self.seat.firm]['address']} reaches that same account.")

    answer_accept = answer_how_to_order
