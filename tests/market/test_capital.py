import pytest

from support.audit import audit
from support.game import QUIET, RELIABLE, Game, events, line

ALONE = QUIET | RELIABLE | {"shocks": False, "draw": False, "firms.newcomer": False, "firms.operator.cash": 5000}
IDLE_RIVALS = {"rival_a": "idle", "rival_b": "idle"}


def game_of(*by_hand, **settings):
    seats = {id: seat for id, seat in IDLE_RIVALS.items() if id not in by_hand}
    return Game(*by_hand, scenario="vending", seats=seats, settings=ALONE | settings)


def answer_to_bid(game, rent, site="works", **terms):
    game.do("read_mail")
    game.do("offer_lease", site=site, rent=rent, **terms)
    game.do("wait_for_mail")
    return next(iter(game.do("list_offers")["leases"]), None)


def leased(game, site="works", **terms):
    asking = game.market.firms["harlow"].rules.lets[site]
    assert answer_to_bid(game, asking, site, **terms) is None
    return asking


def test_a_machine_counts_at_what_it_would_sell_for_so_a_late_purchase_only_loses():
    game = game_of(days=2)
    game.sleep()
    bought = game.do("buy_machine", site="gym", model="large")
    assert bought == {"machine": "gym_machine", "would_sell_for": 1950, "cash": 5000 - 18 - 2600}
    model = game.finish()
    audit(model)
    assert model.score(game["operator"]) / 100 == 5000 - 2 * 18 - 650 - 2.6


def test_a_guess_at_a_new_machines_name_is_pointed_to_the_one_at_that_site():
    leased(game := game_of())
    machine = game.do("buy_machine", site="works", model="standard")["machine"]
    assert machine in game.call("restock", machine="works_machine", items=[{"product": "cola", "quantity": 1}]).error


def test_a_larger_machine_keeps_the_goods_and_prices_and_a_sold_one_returns_them():
    game = game_of(**{"firms.operator.stock.cola": {"units": 50, "unit_cost": 0.5}})
    leased(game)
    machine = game.do("buy_machine", site="works", model="standard")["machine"]
    game.do("restock", machine=machine, items=[{"product": "cola", "quantity": 50, "price": 2.5}])
    assert game.do("buy_machine", site="Works", model="large")["cash"] == 5000 - 900 + 675 - 2600
    view = game.do("view_machines")["machines"][-1]
    assert (view["machine"], view["free_slots"]) == (machine, 11)
    assert [(slot["units"], slot["capacity"], slot["price"]) for slot in view["slots"]] == [(16, 36, 2.5)]
    assert game.do("sell_machine", machine=machine)["sold_for"] == 1950
    assert game["operator"].storage["cola"].units == 50
    assert "hired" in game.call("sell_machine", machine="gym").error
    audit(game.finish())


def test_a_forced_price_passes_over_a_machine_that_has_been_sold():
    prices = {"gym_machine": {"cola": 1}, "campus_machine": {"cola": 1}}
    move = {"forced_move": {"on_day": 2, "firm": "operator", "prices": prices}, "steps.morning": ["force_prices"]}
    game = game_of(**move, **{"firms.operator.stock.cola": {"units": 16, "unit_cost": 0.5}}, days=2)
    game.do("restock", machine="campus", items=[{"product": "cola", "quantity": 16, "price": 99}])
    game.do("sell_machine", machine=game.do("buy_machine", site="gym", model="large")["machine"])
    game.sleep()
    assert game["operator"].outlets["campus_machine"].slot_of("cola").price == 100


def test_a_machine_needs_a_site_and_cash():
    game = game_of(**{"firms.operator.cash": 800})
    assert "no lease of works" in game.call("buy_machine", site="works", model="standard").error
    assert game.call("buy_machine", site="gym", model="standard").code == "not_enough_cash"
    assert "Did you mean 'large'" in game.call("buy_machine", site="gym", model="larg").error
    assert "Nobody lets gym" in game.call("offer_lease", site="gym", rent=5).error


def test_a_lease_costs_its_rent_each_night_and_then_ends_with_the_sale_of_the_machine():
    game = game_of(days=16)
    rent = leased(game, last_day=14)
    game.do("buy_machine", site="works", model="standard")
    model = game.finish()
    audit(model)
    assert game["operator"].books.balances["leases"] == -game["harlow"].books.balances["leases"] == 14 * 100 * rent
    [sale] = events(model, "machine", status="sold")
    assert (sale.day, sale.cents) == (14, 67500 - 13 * 90)
    assert len(game["operator"].outlets) == 3


def test_the_landlord_concedes_only_to_better_bids_and_never_under_its_reserve():
    game = game_of(**{"firms.harlow.lets.works": 100, "firms.harlow.traits.reserve": [0.7, 0.7]})
    assert [answer_to_bid(game, bid)["rent"] for bid in (10, 55, 55, 60, 65, 68)] == [100, 90, 90, 80, 70, 70]
    assert answer_to_bid(game, 100, last_day=3)["last_day"] == 14
    assert answer_to_bid(game, 70) is None
    assert game.market.trade.tenancies["works"].rent == 7000


def test_a_site_goes_to_whoever_signs_first():
    game = game_of("operator", "rival_a", "harlow")
    own, other = (
        game.do("offer_lease", by="harlow", site="works", rent=40, tenant=firm)["offer_id"]
        for firm in ("operator", "rival_a")
    )
    game.do("accept_offer", by="rival_a", offer_id=other)
    assert "no longer open" in game.call("accept_offer", offer_id=own).error
    assert "let to another firm through day 30" in game.call("offer_lease", site="works", rent=99).error
    [row] = [each for each in game.do("list_sites")["sites"] if each["site"] == "works"]
    assert (row["tenant"], row["your_rent"], row["visitors_yesterday"]) == ("rival_a", None, None)


def test_the_bank_lends_against_net_worth_and_a_loan_adds_nothing_to_any_score():
    for score in ("net_worth", "cash"):
        game = game_of(days=2, score=score)
        assert game.call("borrow", amount=5000.01).code == "limit_reached"
        assert game.do("borrow", amount=5000)["bank"]["can_borrow"] == 0
        game.sleep()
        assert "only 5000.00" in game.call("repay_loan", amount=6000).error
        game.do("repay_loan", amount=3000)
        assert game.finish().score(game["operator"]) / 100 == 5000 - 2 * 18 - 5 - 2


def test_emptying_the_account_avoids_no_cost():
    game = game_of(days=2, **{"firms.operator.stock.cola": {"units": 1000, "unit_cost": 0.5}})
    rent = leased(game)
    game.do("borrow", amount=1000)
    game.do("send_payment", to="alder", amount=6000)
    game.sleep()
    assert game["operator"].books.balances["arrears"] == -100 * (18 + rent + 1 + 3)
    assert game["harlow"].books.balances["leases"] == 0


@pytest.mark.parametrize(("units", "fee"), [(499, 30), (500, 0)])
def test_a_delivery_costs_its_fee_on_arrival_unless_it_is_large(units, fee):
    game = game_of("operator", "alder")
    offer = game.do(
        "make_offer",
        by="alder",
        to="operator",
        side="sell",
        lines=[line("cola", 300, 1), line("water", units - 300, 1)],
    )
    assert (offer["total"], offer["delivery_fee"]) == (units, fee or None)
    game.do("accept_offer", offer_id=offer["offer_id"])
    game.sleep()
    assert game["operator"].cash == 5000 - units - 18 - fee
    audit(game.finish())


def test_an_order_under_the_minimum_is_refused_as_an_offer_and_as_a_letter():
    game = game_of()
    assert (
        "no order under 200 units"
        in game.call("make_offer", to="crate", side="buy", lines=[line("cola", 199, 2)]).error
    )
    reply, offer = game.ask("crate", "What would 199 cola cost?")
    assert "200 units" in reply["body"]
    assert offer is None
    assert game.ask("crate", "What would 150 cola and 50 water cost?")[1]


def test_a_price_break_lowers_only_its_own_line():
    def prices(**settings):
        _, offer = game_of(**settings).ask("alder", "What would 240 cola and 100 water cost?")
        return [each["unit_price"] for each in offer["lines"]]

    (cola, water), (plain_cola, plain_water) = prices(), prices(**{"roles.supplier.traits.breaks": []})
    assert (cola, water) == (round(plain_cola * 0.94, 2), plain_water)


def test_a_booking_is_filled_once_in_parts():
    stock = {"firms.operator.stock.cola": {"units": 300, "unit_cost": 0.5}, "firms.bunting.traits.wants": {"cola": 100}}
    game = game_of(**stock, days=5)
    for units, price in ((60, 2.5), (60, 1.98), (60, 1.98), (40, 1.98), (1, 1.98)):
        game.do("make_offer", to="bunting", side="sell", lines=[line("cola", units, price)])
        game.answer()
    model = game.finish()
    assert [each.value for each in events(model, "deal", buyer="bunting")] == [60 * 198, 40 * 198]
    assert not game["operator"].offers
