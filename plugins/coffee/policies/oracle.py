"""A roaster that knows the other firms' private limits, and trades right at them."""

from collections.abc import Iterable

from ....agents.policy import Informed
from ....agents.routine import Task
from ....market.seat import Play, Seat
from .business import Character, Row
from .firms import Roaster

RATE = 1.7
"""Times the reference roaster's sales, since it plans to serve both shops."""
TRUCE = 0.3
"""It lets a rival sell whose ask is in this lower part of its range, so that the ask rises again."""


class Oracle(Roaster, Informed):
    def play(self, seat: Seat) -> Play:
        self._others = {id: Character.model_validate(firm.traits) for id, firm in self.rules.firms.items()}
        own = self._others.pop(seat.firm)
        sells = {item: ware.model_copy(update={"daily": RATE * ware.daily}) for item, ware in own.sells.items()}
        # An invoice that is not due before the close takes no turn to pay.
        credit = min(self.rules.trade.max_payment_days, *(each.longest_credit for each in self._others.values()))
        self._given_traits = own.model_copy(update={"sells": sells, "give": 0, "payment_days": credit})
        return super().play(seat)

    def morning_work(self) -> Iterable[Task[None]]:
        self.review_prices()
        return self.undercut(), self.post_listings(), self.answer_bids(), self.roast(), self.buy(), self.pay()

    def undercut(self) -> Task[None]:
        """Just under the rival's ask. In the festival the rival cannot serve both shops, so it asks their limit."""
        listings = self.current((yield from self.do("view_listings"))["listings"])
        for item in self.asks:
            limits = [each.buys[item].limit for each in self._others.values() if item in each.buys]
            ask = min(limits, default=self.asks[item])
            for listing in listings:
                rival = self._others[listing["seller"]]
                if listing["item_id"] == item and item in rival.sells and self.season(self.seat.day + 1) == 1:
                    lowest, highest = rival.sells[item].prices
                    if listing["asking_price"] >= lowest + TRUCE * (highest - lowest):
                        ask = min(ask, listing["asking_price"] * (1 - rival.price_step) - 0.02)
            self.asks[item] = round(ask, 2)

    def price_for(self, listing: Row) -> float:
        return round(listing["asking_price"] * (1 - self._others[listing["seller"]].give), 2)
