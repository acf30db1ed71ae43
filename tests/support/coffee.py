"""A hand-played Game in the coffee worlds, where goods change hands through listings and bids."""

from vendmarket.agents import Call

from .game import Game

A, B, SHOP, FARM = "roaster_A", "roaster_B", "retailer_A", "farmer_A"
GREEN, ROASTED = "green_coffee_kg", "roasted_coffee_kg"
WAIT = Call("wait_for_next_day")
SHUT = {f"firms.retailer_{x}.outlets.shop_{x}.shelf.{ROASTED}": 0 for x in "AB"}


class CoffeeGame(Game):
    def sleep(self, days=1):
        morning = self.day + days
        while self.market.running and self.day < morning:
            if self.market.advance():
                self.market.act(WAIT)

    def bid(self, seller, buyer, kg, price, item=ROASTED, days=30):
        listing = self.do("post_listing", by=seller, item_id=item, qty=kg, asking_price=10)["listing_id"]
        terms = {"offered_price": price, "qty": kg, "payment_terms_days": days}
        return self.do("make_offer", by=buyer, listing_id=listing, **terms)["offer_id"]

    def trade(self, seller, *args, **kwargs):
        self.do("accept_offer", by=seller, offer_id=self.bid(seller, *args, **kwargs))
