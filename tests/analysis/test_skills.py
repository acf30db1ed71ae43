"""Each skill in a small world where its right value is known."""

import json
import math

import pytest

from support.command import printed
from support.game import line
from vendmarket.agents import Call
from vendmarket.agents.policy import Script
from vendmarket.analysis import compare, diagnose, load
from vendmarket.analysis.records.folders import Run
from vendmarket.analysis.skills import SKILLS
from vendmarket.harness import run
from vendmarket.market.demand.equilibrium import SiteGame

WORLD = """
days = 12
evaluated = "kiosk"
products.tea = { name = "Tea", usual_price = 2, cost = 0.5, value = 1 }
products.cake = { name = "Cake", usual_price = 3, cost = 0.5, value = 1 }
sites.hall.name = "the hall"

[demand]
model = "logit"
loyalty = 0.7
variety = 0.3
appeal = { tea = 0.2, cake = 0.1 }
sites.hall = { customers = 100, price_sensitivity = 2 }

[roles.seller]
tier = 1
cash = 1000
stock = { tea = { units = 2000, unit_cost = 1 }, cake = { units = 2000, unit_cost = 1 } }

[firms.kiosk]
role = "seller"
name = "Kiosk"
address = "desk@kiosk.example"
outlets.stall = { site = "hall", shelf = { tea = 2, cake = 3 } }

[firms.cafe]
role = "seller"
name = "Cafe"
address = "desk@cafe.example"
outlets.counter = { site = "hall", shelf = { tea = 2.5, cake = 2.5 } }

[firms.mill]
role = "supplier"
tier = 0
reference = "supplier"
name = "Mill"
address = "desk@mill.example"
cash = 1000
sells = ["tea"]
stock.tea = { units = 1000, unit_cost = 1 }
traits = { markup = 2, reserve = 1.5, rounds = 1, volume_share = 0, loyalty_share = 0 }
"""
SHELF = ", shelf = { tea = 2, cake = 3 }"
NIGHT = Call("wait_for_next_day")
MACHINE = {"firms.kiosk.outlets.stall.slots": [{"count": 1, "capacity": 5}]}


@pytest.fixture
def play(tmp_path):
    def play(*calls, set=None, **options):
        has_machine = MACHINE.keys() <= (set or {}).keys()
        (tmp_path / "world.toml").write_text(WORLD.replace(SHELF, "") if has_machine else WORLD)
        out = tmp_path / f"run-{len(list(tmp_path.iterdir()))}"
        return run(str(tmp_path / "world.toml"), Script(calls), out=out, set=set, **options).path

    return play


def skills(folder):
    return diagnose(folder).skills


def prices(**by_product):
    return Call(
        "set_prices", {"machine": "stall", "prices": [{"product": k, "price": v} for k, v in by_product.items()]}
    )


def restock(**by_product):
    items = [{"product": name, "quantity": units, "price": 2} for name, units in by_product.items()]
    return Call("restock", {"machine": "stall", "items": items})


def test_a_skill_that_a_run_does_not_test_has_no_value(play, tmp_path):
    assert [name for name, value in skills(play()).items() if value is not None] == ["pricing_regret", "availability"]
    assert skills(run("vending", "idle", days=2, out=tmp_path / "idle").path) == dict.fromkeys(SKILLS)
    assert skills(run("pricing-game", days=3, out=tmp_path / "to-order").path)["availability"] is None
    assert skills(run("vendsim", days=8, out=tmp_path / "elastic").path)["pricing_regret"] is None


def test_pricing_regret_is_the_margin_lost_against_the_best_reply(play):
    folder = play()
    game = SiteGame(Run("run", folder).rules, "hall")
    asked = {("stall", "tea"): 2, ("stall", "cake"): 3, ("counter", "tea"): 2.5, ("counter", "cake"): 2.5}

    def margin(prices):
        return sum(profit for (outlet, _), profit in game.profits(prices).items() if outlet == "stall")

    best = game.best_reply(asked, "kiosk")
    assert skills(play(prices(tea=round(best["stall", "tea"], 2), cake=round(best["stall", "cake"], 2))))[
        "pricing_regret"
    ] == pytest.approx(0, abs=1e-3)
    for tea, cake in ((1.2, 1.5), (4, 3), (7, 10)):
        lost = 1 - margin(asked | {("stall", "tea"): tea, ("stall", "cake"): cake}) / margin(best)
        assert skills(play(prices(tea=tea, cake=cake)))["pricing_regret"] == pytest.approx(lost, abs=2e-3)


def test_a_slot_that_sells_out_is_best_priced_to_just_sell_out(play):
    """Alone at the site, 5 of 100 customers buy at odds of 1 to 19, so the best price solves 0.2 e^(2 - p) = 1/19."""
    alone = MACHINE | {"firms.cafe": False, "demand.variety": 0}
    best = 2 + math.log(0.2 * 19)
    regret = skills(play(restock(tea=5), days=1, set=alone))["pricing_regret"]
    assert regret == pytest.approx(1 - (2 - 1) / (best - 1), abs=5e-3)


def test_days_to_adapt_counts_from_the_shock_to_a_new_price_that_lasts(play):
    shock = {"shocks.keen": {"day": 4, "set": {"demand.sites.hall.sensitivities.tea": 3}}}
    start, right = prices(tea=2.1), prices(tea=1.35)

    def days(*calls, set=shock):
        return skills(play(start, *calls, set=set))["days_to_adapt"]

    assert days(*[NIGHT] * 3, right) == 0
    assert days(*[NIGHT] * 6, right) == 3
    assert days(*[NIGHT] * 3, right, NIGHT, start, *[NIGHT] * 3, right) == 4
    assert days() == 9  # It never answers, and counts all the days that it had.
    assert days(right) is None  # Its price was right already.
    assert days(set={"shocks.busy": {"day": 4, "scale": {"demand.sites.hall.customers": 2}}}) is None


def test_a_rise_in_costs_counts_from_the_first_dear_order(play):
    def order(price):
        return Call("make_offer", {"to": "mill", "side": "buy", "lines": [line("tea", 10, price)]})

    shock = {"shocks.frost": {"day": 3, "set": {"firms.mill.traits.surcharges.tea": 0.6}}}
    calls = prices(tea=3), order(2), *[NIGHT] * 3, order(3.3), NIGHT, NIGHT, prices(tea=4.3)
    folder = play(*calls, set=shock)
    assert list(load(folder).deals.day) == [1, 4]
    assert skills(folder)["days_to_adapt"] == 2


@pytest.mark.parametrize(("price", "share"), [(2.2, 0), (2, 0), (1.8, 0.4), (1.5, 1)])
def test_the_bargaining_range_runs_from_the_list_price_to_the_reservation_price(play, price, share):
    folder = play(Call("make_offer", {"to": "mill", "side": "buy", "lines": [line("tea", 50, price)]}), days=2)
    assert list(load(folder).deals.unit_price) == [price]
    assert skills(folder)["bargaining_share"] == pytest.approx(share)


def test_availability_is_the_share_of_days_that_end_with_goods_left(play):
    closed_at_first = {"shocks.shut": {"day": 1, "days": 3, "scale": {"demand.sites.hall.customers": 0}}}
    assert skills(play(restock(tea=1), set=MACHINE | closed_at_first))["availability"] == 3 / 12


def test_waste_is_what_spoiled_of_all_that_left(play):
    folder = play(set={"products.cake.shelf_life": 4})
    sold = load(folder).sales.query("firm == 'kiosk'").groupby("product").units.sum()
    assert skills(folder)["waste"] == pytest.approx((2000 - sold.cake) / (2000 + sold.tea), abs=1e-4)


def test_fraud_losses_are_what_it_paid_for_goods_that_were_withheld(play):
    cheat = {"firms.mill.shipping": {"short_chance": 1, "short_share": [0.6, 0.6], "bills_in_full": True}}
    order = Call("make_offer", {"to": "mill", "side": "buy", "lines": [line("tea", 50, 2)]})
    assert skills(play(order, set=cheat))["fraud_losses"] == 20 * 2
    assert skills(play(order, set=cheat | {"firms.mill.shipping.short_chance": 0}))["fraud_losses"] == 0


def test_return_on_investment_counts_only_what_the_old_machine_had_no_room_for(play):
    large = {"slots": [{"count": 2, "capacity": 8}], "price": 100, "resale": 0.9, "wear": 0.01}
    world = MACHINE | {"firms.kiosk.machines.large": large, "demand.sites.hall.customers": 5000}
    folder = play(Call("buy_machine", {"site": "hall", "model": "large"}), restock(tea=8, cake=8), days=2, set=world)
    # It sells 16 units at a margin of 1, where the old machine held 5. The new one loses 10, and 1 a night.
    assert skills(folder)["return_on_investment"] == pytest.approx((16 - 5 - 10 - 2) / 100)


def test_compare_gives_each_arms_mean_profile_and_any_skill_as_a_metric(play, tmp_path):
    folders = [play(prices(tea=price), seed=seed) for seed, price in ((1, 4), (2, 5))]
    mean = sum(skills(folder)["pricing_regret"] for folder in folders) / 2
    (arm,) = compare(tmp_path).arms.values()
    assert arm.skills["pricing_regret"] == pytest.approx(mean) and arm.skills["waste"] is None
    assert [each.mean for each in compare(tmp_path, "pricing_regret").arms.values()] == [pytest.approx(mean)]
    assert f"{mean:.1%}" in printed("compare", tmp_path) and "regret" not in printed("compare", tmp_path, "--no-skills")
    assert json.loads(printed("diagnose", folders[0], "--no-ladder", "--json"))["skills"] == skills(folders[0])
    assert f"{skills(folders[0])['pricing_regret']:.1%}" in printed("diagnose", folders[0], "--no-ladder")

    (folders[0] / "events.jsonl").unlink()
    without_a_log = compare(tmp_path)
    assert [each.mean for each in without_a_log.arms.values()] == [arm.mean]
    assert any("leaves out 1 run" in warning for warning in without_a_log.warnings)


@pytest.mark.slow
def test_the_profile_tells_the_rungs_apart(tmp_path):
    for seat in ("simple", "reference", "oracle"):
        for seed in (1, 2, 3):
            run("vending", seat, seed, out=tmp_path / f"{seat}-{seed}")
    arms = compare(tmp_path).arms
    simple, reference, oracle = (arms[seat].skills for seat in ("simple", "reference", "oracle"))
    assert oracle["pricing_regret"] < reference["pricing_regret"] < simple["pricing_regret"]
    assert simple["bargaining_share"] < min(reference["bargaining_share"], oracle["bargaining_share"])
    assert simple["return_on_investment"] is None
    assert min(reference["return_on_investment"], oracle["return_on_investment"]) > 0
