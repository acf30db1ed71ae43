"""What every rule-based buyer keeps track of: the cost of its goods, and the cash that it is free to spend."""

from ...market.config.schema import Section
from ...market.tools.views import DealView, InvoiceView, LineView, OfferView
from ..routine import Task
from .trader import Trader


def average_cost(cost: float | None, price: float, share: float) -> float:
    """The unit cost after a purchase that makes up `share` of the stock that the firm wanted to hold.

    A seller that supplies a single unit at an odd price therefore hardly moves it.
    """
    return price if cost is None else cost + (price - cost) * min(1, share)


class Purchaser[T: Section](Trader[T]):
    """Its `unit_cost` starts from the books, and then follows only the goods that it ordered itself.

    The books would not do, since they also hold whatever price another firm put on an unasked sale.
    """

    def learn_costs(self) -> None:
        for name, row in self.stock.items():
            if name not in self.unit_cost and row["unit_cost"]:
                self.unit_cost[name] = row["unit_cost"]

    def record_purchase(self, line: LineView, wanted: int) -> None:
        """`wanted` is the number of units that it set out to buy."""
        product = line["product"]
        share = line["quantity"] / (self.position(product) + wanted)
        self.unit_cost[product] = average_cost(self.unit_cost.get(product), line["unit_price"], share)

    def arrives_soon(self, offer: OfferView) -> bool:
        """Its terms rest on today's stock, so they do not hold for a distant delivery."""
        return offer["delivery_day"] <= self.seat.day + 7

    def free_cash(self) -> Task[float]:
        """Its cash less its debts, including those for goods that are still on their way."""
        status = yield from self.do("get_status")
        bills: list[InvoiceView] = []
        deals: list[DealView] = []
        if status["invoices_to_pay"]:
            bills = yield from self.all_pages("list_invoices", "you_owe")
        if status["deliveries_due"]:
            deals = yield from self.all_pages("list_deals", "deals", open_only=True)
        unbilled = [deal["total"] for deal in deals if deal["you"] == "buy" and deal["payment_days"]]
        return status["cash"] - sum(bill["balance"] for bill in bills) - sum(unbilled)
