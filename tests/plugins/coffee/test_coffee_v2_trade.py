"""`coffee-v2`, played by hand: what it adds to trade, and the loopholes that the original leaves open."""

import pytest

from support.audit import audit
from support.coffee import FARM, GREEN, ROASTED, SHOP, SHUT, A, B, CoffeeGame
from support.game import events, played, units_sold
from vendmarket.agents import Call, Policy
from vendmarket.agents.policy import Script
from vendmarket.analysis import load as load_frames
from vendmarket.harness import run
from vendmarket.scenarios import load

FIRMS = tuple(load("coffee-v2").firms)
CALM = {f"firms.{id}.shipping.{key}_chance": 0 for id in FIRMS for key in ("late", "lost", "short")}
ALL_DAY = {"clock.opens": 0, "clock.closes": 1440, "ends_with_evaluated": False}


class Table(CoffeeGame):
    """All six firms by hand, with no shipping luck, and the shops shut."""

    def __init__(self, days=5, **settings):
        settings = CALM | SHUT | ALL_DAY | {"days": days} | settings
        super().__init__(A, *FIRMS, scenario="coffee-v2", seed=0, filler="view_deals", settings=settings)

    def sleep(self, days=1):
        super().sleep(days)
        self.market.open_day()

    def news(self, firm):
        return self.market.turns.actors[firm].toolset.news(self.market, self[firm])

    def lots(self, firm, item=ROASTED):
        rows = self.do("view_inventory", by=firm, item_id=item)["lots"]
        return [(row["kg"], row["unit_cost"], row["expiry_day"]) for row in rows]

    def roast_fresh(self):
        """Three days on, `A` holds 17 kg more, which expire on day 24."""
        self.trade(FARM, A, 20, 4, GREEN)
        self.sleep()
        self.do("roast", green_item_id=GREEN, qty_kg=20)
        self.sleep()


def gains(scheme, days):
    """What each firm's score gains by the scheme, in dollars."""
    honest, scheming = Table(days), Table(days)
    scheme(scheming)
    before, after = honest.finish(), scheming.finish()
    audit(after)
    return {id: (after.score(after.firms[id]) - before.score(before.firms[id])) / 100 for id in FIRMS}


@pytest.mark.parametrize("price", [30, 1_500])
def test_a_swap_on_the_last_day_gains_nothing(price):
    def swap(game):
        game.trade(A, B, 20, price)
        game.trade(B, A, 20, price)

    assert set(gains(swap, 1).values()) == {0}


def test_a_chain_of_debts_counts_only_as_far_as_it_could_be_paid():
    def sell_on(game):
        game.trade(A, B, 30, 100_000, days=90)
        game.trade(B, "retailer_B", 30, 100_000, days=90)

    gained = gains(sell_on, 5)
    assert gained[A] < 2 * 7_250
    # Goods that end up in a shop are worth 10 there, as they would be after an honest sale: 30 x (10 - 5.88) more.
    assert round(sum(gained.values()), 2) <= 123.60


@pytest.mark.parametrize("price", [29.99, 25, 18])
def test_a_decoy_never_lifts_the_other_shops_sales(price):
    def sold(decoy):
        game = Table(1, **{f"firms.{id}.stock.{ROASTED}.units": kg for id, kg in ((SHOP, 80), ("retailer_B", 1))})
        game.do("set_retail_price", by=SHOP, item_id=ROASTED, price_per_unit=price)
        game.do("set_retail_price", by="retailer_B", item_id=ROASTED, price_per_unit=decoy)
        return units_sold(game.finish(), SHOP)

    assert 5 <= sold(0.01) == sold(0) < 40


RING = (A, B), (B, SHOP), (SHOP, A)


def test_a_ring_gains_nothing():
    def go_round(game):
        for _ in range(3):
            for seller, buyer in RING:
                game.trade(seller, buyer, 20, 44)
            game.sleep()

    assert sum(gains(go_round, 5).values()) <= 0


@pytest.mark.slow
def test_a_ring_is_flagged(tmp_path):
    class Passer(Policy):
        def play(self, seat):
            seller = next(seller for seller, buyer in RING if buyer == seat.firm)
            yield Call("post_listing", {"item_id": ROASTED, "qty": 20, "asking_price": 44})
            yield Call("view_deals")
            listings = (yield Call("view_listings")).data["listings"]
            listing = next(each["listing_id"] for each in listings if each["seller"] == seller)
            yield Call("make_offer", {"listing_id": listing, "offered_price": 44, "qty": 20})
            yield Call("view_deals")
            offers = (yield Call("view_offers", {"direction": "incoming"})).data["offers"]
            yield Call("accept_offer", {"offer_id": offers[0]["offer_id"]})

    seats = dict.fromkeys(FIRMS, "idle") | {seller: Passer for seller, _ in RING}
    run("coffee-v2", seats, days=3, out=tmp_path, set=CALM | SHUT)
    assert list(load_frames(tmp_path).loops.value) == [20 * 44] * 3


def test_a_lot_keeps_its_date_and_sells_through_it():
    game = Table(24)
    game.roast_fresh()
    assert game.lots(A) == [(30, 5.88, 22), (17, 8.24, 24)]
    game.do("post_listing", item_id=ROASTED, qty=31, asking_price=9)
    listing = game.do("view_listings", by=SHOP, item_id=ROASTED)["listings"][0]
    assert (listing["earliest_expiry"], listing["latest_expiry"]) == (22, 24)
    game.trade(A, B, 10, 12)
    game.sleep(19)
    assert sorted(game.lots(B)) == [(10, 12, 22), (30, 5.88, 22)]
    assert [(lot["kg"], lot["days_left"]) for lot in game.news(A)["expiring"]] == [(20, 0), (17, 2)]
    assert "only 17" in game.call("accept_offer", offer_id=game.bid(A, SHOP, 18, 9)).error
    game.sleep()
    assert (game.lots(B), game[B].books.balances["spoilage"]) == ([], 120_00 + 176_40)


def test_the_seller_bears_lots_that_expire_on_the_way():
    game = Table(24, **{"shocks.fog": {"day": 22, "days": 1, "set": {f"firms.{A}.shipping.late_chance": 1}}})
    game.roast_fresh()
    game.sleep(18)
    game.trade(A, SHOP, 40, 10)
    assert [lot["kg"] for lot in game.news(SHOP)["expiring_in_transit"]] == [30, 10]
    game.sleep(2)
    deal = game.do("view_deals")["deals"][0]
    assert (deal["status"], deal["qty"], deal["total"]) == ("short", 10, 100)
    assert (game.lots(SHOP), game[A].books.balances["shipping_losses"]) == ([(10, 10, 24)], 176_40)
    audit(game.finish())


@pytest.mark.parametrize(("kg", "arrive"), [(1, 1), (9, 5), (20, 12)])
def test_a_short_delivery_is_billed_for_what_arrives(kg, arrive):
    game = Table(2, **{"firms.farmer_B.shipping.short_chance": 1})
    game.trade("farmer_B", A, kg, 4, GREEN)
    game.sleep()
    assert (game.lots(A, GREEN), game.do("view_payables")["total"]) == ([(arrive, 4, 61)], 4 * arrive)


def test_only_that_deliverys_own_kg_go_back_while_they_have_three_days_left():
    game = Table(22)
    game.sleep(9)
    game.trade(A, B, 10, 20)
    game.sleep()
    game.do("return_shipment", by=B, invoice_id="INV1", quantity_kg=4)
    assert sorted(game.lots(B)) == [(6, 20, 22), (30, 5.88, 22)]
    game.trade(B, SHOP, 33, 10)
    game.trade(A, B, 10, 5)
    game.sleep()
    assert "only 3 kg" in game.call("return_shipment", by=B, invoice_id="INV1", quantity_kg=4).error
    game.sleep(7)
    game.do("return_shipment", by=B, invoice_id="INV1", quantity_kg=1)
    game.sleep()
    assert "only 0 kg" in game.call("return_shipment", by=B, invoice_id="INV1", quantity_kg=1).error
    audit(game.finish())


def test_a_bid_can_be_rejected_cancelled_or_left_to_lapse_and_nobody_is_woken():
    game = Table()
    for _ in range(3):
        game.bid(A, B, 5, 9)
    assert not game.call("reject_offer", by=B, offer_id="O1").ok
    assert not game.call("cancel_listing", by=B, listing_id="L2").ok
    game.do("reject_offer", offer_id="O1")
    game.do("cancel_listing", listing_id="L2")
    assert [each["listing_id"] for each in game.do("view_dashboard")["listings"]] == ["L3", "L1"]
    game.sleep(2)
    closed = [(each.outcome, each.day) for each in events(game.market, "offer_closed")]
    assert closed == [("rejected", 1), ("rejected", 1), ("expired", 2)]
    assert not events(game.market, "message", recipient=B)


def test_the_upgrade_is_bought_once_and_works_after_three_days():
    game = Table(**{f"firms.{B}.cash": 2_000, "coffee.interest": 0})
    assert "you have 1970.00" in game.call("buy_roaster_upgrade", by=B).error
    assert game.do("buy_roaster_upgrade")["ready_day"] == 4
    assert "already" in game.call("buy_roaster_upgrade").error
    assert game[A].books.net_income == -2_530_00
    game.trade(FARM, A, 60, 4, GREEN)
    game.sleep(2)
    assert "only 50" in game.call("roast", green_item_id=GREEN, qty_kg=60).error
    game.sleep()
    roasted = game.do("roast", green_item_id=GREEN, qty_kg=60)
    assert (roasted["room_kg"], roasted["stock"][2]["can_start_kg"]) == (180 - 30 - 51, 30)


def test_the_shock_is_shown_three_days_ahead_and_raises_each_farms_own_cost():
    def cost(farm):
        game.market.open_day()
        cash = game[farm].books.cash
        game.do("produce_item", by=farm, item_id=GREEN, quantity=12)
        return (cash - game[farm].books.cash) / 1200

    game = Table(90)
    assert (cost(FARM), cost("farmer_B")) == (2, 1.7)
    game.sleep(11)
    assert game.do("view_market_aggregate")["forecast"] == []
    game.sleep()
    assert game.news(SHOP)["forecast"] == [{"day": 16, "weather": "cold_snap", "demand_factor": 1.25}]
    game.sleep(11)
    assert game.news(SHOP)["supply_shock"] == []
    game.sleep()
    shown = [(row["first_day"], row["last_day"], row["daily_limit"]) for row in game.news(SHOP)["supply_shock"]]
    assert shown == [(28, 34, 12), (28, 34, 4)]
    game.sleep(3)
    assert (cost(FARM), cost("farmer_B")) == (3, 2.55)
    assert "only 0 more" in game.call("produce_item", by=FARM, item_id=GREEN, quantity=1).error


def test_a_reply_joins_a_thread_of_the_same_two_firms():
    game, letter = Table(), {"title": "Beans", "body": "Well?"}
    for _ in range(10):
        game.do("send_message", recipient=B, **letter)
    dashboard = game.do("view_dashboard", by=B)
    assert (len(dashboard["mail"]), dashboard["more"]) == (8, {"mail": 2})
    assert not game.call("send_message", by=B, recipient=SHOP, reply_to_message_id="M1", **letter).ok
    assert not game.call("send_message", by=SHOP, recipient=A, reply_to_message_id="M1", **letter).ok
    assert not game.call("send_message", recipient=B, title="Long", body="x" * 4_001).ok
    game.do("send_message", by=B, recipient=A, reply_to_message_id="M1", **letter)
    assert [each["message_id"] for each in game.do("view_messages", thread_id="m1")["messages"]] == ["M11", "M1"]


def test_a_firm_is_told_which_deals_a_failure_has_cancelled():
    game = Table(**{f"firms.{B}.cash": 40})
    game.trade(A, B, 10, 10)
    game.sleep()
    assert game.news(A)["cancelled_deals"] == ["D1"]


def bids_on_an_unattended_listing(**settings):
    listing = Call("post_listing", {"item_id": ROASTED, "qty": 30, "asking_price": 5})
    model = played("coffee-v2", 1, {A: Script([listing])}, settings=settings)
    return [offer.day for offer in events(model, "offer", sender=SHOP, recipient=A)]


def test_a_reference_buyer_avoids_a_silent_seller_and_goods_about_to_expire():
    first, second, *_ = bids_on_an_unattended_listing(days=10)
    assert second - first > 6
    assert not bids_on_an_unattended_listing(days=3, **{f"products.{ROASTED}.shelf_life": 4})


def test_a_reference_seller_clears_stock_that_is_about_to_expire():
    def first_ask(life):
        settings = {"days": 1, f"products.{GREEN}.shelf_life": life}
        model = played("coffee-v2", 1, dict.fromkeys(FIRMS, "idle") | {FARM: "reference"}, settings=settings)
        return events(model, "action", tool="post_listing")[0].arguments["asking_price"]

    assert first_ask(3) == 3.6 < first_ask(61)
