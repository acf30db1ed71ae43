"""A roaster that knows the other firms' private limits, and trades right at them."""

from collections.abc import Iterable

from ....market.seat import Play, Seat
from ...policy import Informed
from ...routine import Task
from .business import Character, Row
from .firms import Roaster

RATE = 1.7
"""It plans to serve both shops."""


class Oracle(Roaster, Informed):
    def play(self, seat: Seat) -> Play:
        self._others = {id: Character.model_validate(firm.traits) for id, firm in self.rules.firms.items()}
        own = self._others.pop(seat.firm)
        sells = {item: ware.model_copy(update={"daily": RATE * ware.daily}) for item, ware in own.sells.items()}
        # The longest terms outlast more of the run, and an invoice not yet due takes no turn to pay.
        credit = min(self.rules.trade.max_payment_days, *(each.longest_credit for each in self._others.values()))
        self._given_traits = own.model_copy(update={"sells": sells, "give": 0, "payment_days": credit})
        return super().play(seat)

    def chores(self) -> Iterable[Task[None]]:
        self.review_prices()
        selling = self.undercut(), self.post_listings(), self.answer_bids()
        return *selling, self.roast(), self.buy(), self.pay()

    def undercut(self) -> Task[None]:
        """Just under what the rival can ask today, or the shops' limit if it has too little to serve them."""
        listings = self.current((yield from self.do("view_listings"))["listings"])
        for item in self.asks:
            limits = [each.buys[item].limit for each in self._others.values() if item in each.buys]
            ask = min(limits, default=self.asks[item])
            for listing in listings:
                rival = self._others[listing["seller"]]
                if listing["item_id"] == item and item in rival.sells and self.season(self.seat.day + 1) == 1:
                    ask = min(
                        ask, max(rival.sells[item].prices[0], listing["asking_price"] * (1 - rival.price_step)) - 0.02
                    )
            self.asks[item] = round(ask, 2)

    def price_for(self, listing: Row) -> float:
        return round(listing["asking_price"] * (1 - self._others[listing["seller"]].give), 2)
