"""An operator's answer to news: it buys in for a bulk booking, and ahead of a price rise that the press reports."""

from collections import Counter

from ...market.mail.form_letters import shortage_in_form
from ...market.mail.reading import Context
from ...market.mail.requests import Shortage
from ...market.tools.views import LineView, MessageView, OfferView
from ..routine import Task
from .investing import Investor
from .trader import lines_of

LEAST_MARKUP = 1.4
"""It buys in for a booking only at a price of this many times its cost."""
KEPT_DAYS = 1
"""It sells none of the stock that its machines need within this many days."""


class NewsFollower(Investor):
    def __init__(self) -> None:
        super().__init__()
        self._booking: OfferView | None = None
        self._booked: Counter[str] = Counter()
        """What the booking still wants."""

    def on_message(self, message: MessageView) -> None:
        super().on_message(message)
        if self.traits.skills.news and (message["kind"], message["subject"]) == ("notice", "News"):
            warning = shortage_in_form(message["body"], self.products)
            for request in [warning] if warning else self.reader.read("", message["body"], Context(self.seat.day)):
                if isinstance(request, Shortage):
                    self.heed(request)

    def answer_unsolicited(self, offer: OfferView) -> Task[None]:
        """A booking stays open while it buys the goods. No competitor or supplier is taken for such a customer."""
        buyer = self.firms.get(offer["firm"])
        is_customer = buyer and buyer["role"] != self.seat.role and not buyer["sells"] and offer["you"] == "sell"
        if (
            self.traits.skills.news
            and is_customer
            and not offer["payment_days"]
            and all(map(self._is_profitable, offer["lines"]))
        ):
            yield from self.count_stock()
            if all(line["quantity"] <= self._spare(line["product"], KEPT_DAYS) for line in offer["lines"]):
                if offer["firm"] == (self._booking and self._booking["firm"]):
                    self._booking, self._booked = None, Counter()
                yield from self.accept_or_reject(offer)
                return
            self._booking = offer
            self._booked = Counter({line["product"]: line["quantity"] for line in offer["lines"]})
        else:
            yield from super().answer_unsolicited(offer)

    def _is_profitable(self, line: LineView) -> bool:
        return line["unit_price"] >= LEAST_MARKUP * self.expected_cost(line["product"])

    def supply_booking(self) -> Task[None]:
        if self._booking and self._booking["expires_day"] < self.seat.day:
            self._booking, self._booked = None, Counter()
        if not (booking := self._booking):
            return
        yield from self.count_stock()
        spare = {name: min(units, self._spare(name, KEPT_DAYS)) for name, units in self._booked.items()}
        if goods := {name: units for name, units in spare.items() if units > 0}:
            prices = {line["product"]: line["unit_price"] for line in booking["lines"]}
            if (yield from self.send_to(booking["firm"], "make_offer", side="sell", lines=lines_of(goods, prices))):
                self._booked -= Counter(goods)
                yield from self.do("wait_for_mail", minutes=30)
                yield from self.count_stock()
                self.in_storage = {name: row["units"] for name, row in self.stock.items()}

    def products_wanted(self) -> list[str]:
        return list(dict.fromkeys([*super().products_wanted(), *self._booked]))

    def shortfall(self, product: str) -> int:
        return super().shortfall(product) + self._booked[product]

    def is_running_low(self, product: str) -> bool:
        return self.position(product) < self._booked[product] or super().is_running_low(product)
