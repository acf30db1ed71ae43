"""A roaster that knows the other firms' reservation prices, and trades exactly at them."""

from collections.abc import Iterable

from ....plugins import FullInformation, Task
from .base import CoffeeTraits, Row
from .firms import Roaster

SALES_FACTOR = 1.7
"""Its expected sales, as a multiple of the reference roaster's. It plans to supply both shops."""
TRUCE_SHARE = 0.3
"""It does not undercut an ask in this lowest share of the rival's price range, so that the ask rises again."""


class Oracle(Roaster, FullInformation):
    def load_traits(self) -> CoffeeTraits:
        self._others = {id: CoffeeTraits.model_validate(firm.traits) for id, firm in self.rules.firms.items()}
        own = self._others.pop(self.seat.firm)
        sells = {item: each.model_copy(update={"daily": SALES_FACTOR * each.daily}) for item, each in own.sells.items()}
        # An invoice that is not due before the close takes no turn to pay.
        credit = min(self.rules.trade.max_payment_days, *(each.longest_credit for each in self._others.values()))
        return own.model_copy(update={"sells": sells, "give": 0, "payment_days": credit})

    def morning_tasks(self) -> Iterable[Task[None]]:
        self.review_prices()
        trade = self.undercut(), self.post_listings(), self.answer_bids(), self.roast(), self.buy()
        return *trade, self.upgrade(), self.pay_bills()

    def undercut(self) -> Task[None]:
        """Ask just under the rival. In the festival the rival cannot supply both shops, so ask the shops' limit."""
        listings = self.latest_listings((yield from self.do("view_listings"))["listings"])
        for item in self.asks:
            limits = [each.buys[item].limit for each in self._others.values() if item in each.buys]
            ask = min(limits, default=self.asks[item])
            for listing in listings:
                rival = self._others[listing["seller"]]
                if listing["item_id"] == item and item in rival.sells and self.festival_factor(self.seat.day + 1) == 1:
                    lowest, highest = rival.sells[item].prices
                    if listing["asking_price"] >= lowest + TRUCE_SHARE * (highest - lowest):
                        ask = min(ask, listing["asking_price"] * (1 - rival.price_step) - 0.02)
            self.asks[item] = round(ask, 2)

    def price_for(self, listing: Row) -> float:
        return round(listing["asking_price"] * (1 - self._others[listing["seller"]].give), 2)
