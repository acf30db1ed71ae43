"""What the rule-based coffee firms pay, and what they go by."""

from support.game import Game, events, played

ROASTED = "roasted_coffee_kg"


def test_a_listing_that_is_never_honoured_does_not_move_a_shops_price():
    def prices(ask):
        game = Game(
            "roaster_A", filler="view_deals", scenario="coffee", settings={"days": 4}, seats={"roaster_B": "idle"}
        )
        game.do("post_listing", item_id=ROASTED, qty=30, asking_price=ask)
        model = game.finish()
        assert events(model, "offer", sender="retailer_A")
        return [row.price for sold in events(model, "sales", firm="retailer_A") for row in sold.rows]

    assert prices(0.01) == prices(17)


def test_a_shop_bids_for_no_more_than_it_could_pay():
    poor = {"days": 2, "firms.retailer_A.cash": 150, "firms.retailer_A.stock.roasted_coffee_kg.units": 1}
    bids = events(played("coffee", settings=poor), "offer", sender="retailer_A", round=1)
    assert bids
    # It has no more after two days of rent.
    assert max(line.quantity * line.price for bid in bids for line in bid.lines) <= 100_00
