import json
import re
from pathlib import Path

import pytest

from support.audit import audit
from support.game import Game, events, market, played
from vendmarket import harness
from vendmarket.harness.plan.scenario import load_scenario
from vendmarket.market.config import changes
from vendmarket.market.config.changes import rules_on
from vendmarket.market.config.schema import Section
from vendmarket.market.errors import InputError
from vendmarket.scenarios import drawn

FROST = Path(__file__).parents[2] / "examples" / "frost.toml"
CALM = {"shocks.frost": False, "firms.squeeze": False}
RENT = "firms.kiosk.rent"


def calm_with(shock, seed=1, **settings):
    return played(FROST, seed, settings=CALM | {"days": 8, "shocks.test": shock} | settings)


def rents(model):
    entries = events(model, "entry", memo="rent")
    return [
        cents / 100
        for each in entries
        for firm, account, cents in each.postings
        if (firm, account) == ("kiosk", "rent")
    ]


def log_of(run):
    return [json.loads(line) for line in (run.path / "events.jsonl").read_text().splitlines()]


def test_a_shock_holds_for_its_days_and_one_without_days_for_good():
    assert rents(calm_with({"day": 3, "days": 2, "scale": {RENT: 1.5}})) == [10, 10, 15, 15, 10, 10, 10, 10]
    assert rents(calm_with({"day": 6, "set": {RENT: 1}})) == [10] * 5 + [1] * 3


def test_factors_multiply_each_other_and_whatever_another_shock_sets():
    more = {"shocks.a": {"day": 2, "days": 3, "scale": {RENT: 2}}, "shocks.b": {"day": 4, "set": {RENT: 4}}}
    assert rents(calm_with({"day": 3, "days": 3, "scale": {RENT: 3}}, **more)) == [10, 20, 60, 24, 12, 4, 4, 4]


def test_the_seed_draws_the_day_and_whether_it_happens_and_no_other_shock_moves_them():
    shock = {"day": [3, 6], "chance": 0.5, "set": {RENT: 0}}
    alone = load_scenario(FROST, settings=CALM | {"shocks.z": shock})
    beside = load_scenario(FROST, settings={"shocks.a": {"day": [1, 9], "news": "Hello."}, "shocks.z": shock})

    def first_day(world, seed):
        return next((day for day in range(1, 8) if not rules_on(world, seed, day).firms["kiosk"].rent), None)

    days = [first_day(alone, seed) for seed in range(200)]
    assert set(days) == {None, 3, 4, 5, 6}
    assert 80 <= days.count(None) <= 120
    assert days == [first_day(beside, seed) for seed in range(200)]


def test_news_comes_ahead_and_a_false_rumour_reads_the_same():
    shock = {"day": 5, "days": 2, "news": "$products from $first_day to $last_day, $5.", "notice_days": 2}
    shock["scale"] = {"recipes.water.cost": 2}
    true, false = calm_with(shock), calm_with(shock | {"chance": 0, "false_news": 1})
    for model in (true, false):
        [letter] = events(model, "message", recipient="kiosk", relation="press")
        assert (letter.day, letter.body) == (3, "water from 5 to 6, $5.")
    assert [(each.day, each.status, each.changes) for each in events(true, "shock")] == [
        (3, "announced", {}),
        (5, "began", {"recipes.water.cost": 0.5}),
        (7, "ended", {"recipes.water.cost": 0.25}),
    ]
    assert [each.status for each in events(false, "shock")] == ["announced"]
    assert not events(calm_with(shock | {"chance": 0}), "shock")


def test_keys_can_stand_for_every_id_or_for_a_role_and_whole_numbers_stay_whole():
    shock = {
        "day": 1,
        "scale": {"roles.seller.rent": 2, "recipes.*.daily_limit": 0.33, "demand.sites.hall.tastes.water": 3},
    }
    rules = rules_on(load_scenario(FROST, settings={"shocks.test": shock}), 1, 1)
    assert [firm.rent for firm in rules.firms.values()] == [20, 20, 20, 0]
    assert [recipe.daily_limit for recipe in rules.recipes.values()] == [26, 26, 40]
    assert rules.demand.sites["hall"].tastes == {"water": 3}


def test_an_option_changes_one_factor_of_a_shock():
    world = load_scenario(FROST, settings={"shocks.frost.scale.recipes.orange_juice.cost": 3})
    assert rules_on(world, 1, 12).recipes["orange_juice"].model_dump(include={"cost", "daily_limit"}) == {
        "cost": 2.1,
        "daily_limit": 24,
    }


def test_a_rule_based_firm_follows_a_shock_to_its_traits():
    game = Game(
        "kiosk", scenario=FROST, seats={"oasis": "idle"}, settings={"shocks.frost.day": 2, "shocks.frost.days": 1}
    )
    prices = []
    for _ in range(3):
        prices.append(
            float(re.search(r"orange_juice (\S+\d)", game.ask("grove", "Your price list, please.")[0]["body"])[1])
        )
        game.sleep()
    assert prices == [1.05, 1.47, 1.05]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"set": {"firms.kiosk.cash": 5}}, "firms.kiosk.cash: This setting cannot change in the middle of a run"),
        ({"set": {"firms.kiosk.loans": False}}, "loans: This setting cannot change"),
        ({"set": {"days": 5}}, "days: This setting cannot change"),
        ({"set": {"demand.model": "elastic"}}, "demand.model: This setting cannot change"),
        ({"scale": {"products.water.usual_price": 2}}, "usual_price: This setting cannot change"),
        ({"set": {"firms.grove.traits.stock.water": 5}}, "traits.stock: This setting cannot change"),
        ({"scale": {"recipes.watre.cost": 2}}, "Did you mean 'water'"),
        ({"scale": {"demand.sites.hall.tastes.wine": 2}}, "no product or category 'wine'"),
        ({"scale": {"roles.sellr.rent": 2}}, "Did you mean 'seller'"),
        ({"set": {"firms.grove.traits.markop": 2}}, "Did you mean 'markup'"),
        ({"scale": {"firms.grove.traits.markup": 2}}, "first give the firm a value"),
        ({"set": {"firms.grove.shipping.late_chance": 2}}, "late_chance: Input should be less than or equal to 1"),
        ({"scale": {"firms.grove.shipping.bills_in_full": 2}}, "Only numbers can be scaled"),
        ({"notice_days": 2, "set": {RENT: 1}}, "need `news`"),
        ({}, "needs `scale`, `set` or `news`"),
    ],
)
def test_a_shock_that_could_not_work_is_refused_by_name(change, message):
    with pytest.raises(InputError, match=f"shocks.test.*{re.escape(message)}"):
        load_scenario(FROST, settings={"shocks.test": {"day": 3} | change})


def test_shocks_that_are_valid_only_apart_are_refused():
    double = {"day": 3, "scale": {"firms.grove.shipping.late_chance": 2}}
    with pytest.raises(InputError, match="If they overlap"):
        load_scenario(FROST, settings={"firms.grove.shipping.late_chance": 0.4, "shocks.a": double, "shocks.b": double})


@pytest.mark.parametrize(
    ("scenario", "key"),
    [
        ("coffee", "demand.products.*.base"),
        ("prosus-30", "demand.sites.*.volume"),
        ("vending-bench-2", "demand.products.*.base"),
        ("vendsim", "demand.products.*.base"),
        ("pricing-game", "demand.sites.*.customers"),
    ],
)
def test_a_shock_to_demand_acts_in_every_kind_of_world(scenario, key):
    calm = played(scenario, settings={"days": 14})
    shocked = played(scenario, settings={"days": 14, "shocks.slump": {"day": 9, "scale": {key: 0.1}}})

    def revenue(model, days):
        return sum(row.revenue for each in events(model, "sales") if each.day in days for row in each.rows)

    assert revenue(shocked, range(9)) == revenue(calm, range(9))
    assert revenue(shocked, range(9, 15)) < 0.8 * revenue(calm, range(9, 15))


def test_nobody_knows_of_a_firm_until_it_opens_and_then_it_trades():
    game = Game("kiosk", scenario=FROST, settings={"firms.squeeze.opens_on": 3, "firms.oasis.closes_on": 5, "days": 8})
    assert "squeeze" not in game.call("search_directory").text
    for handle in ("squeeze", "hello@squeeze.example"):
        assert "Nobody is known" in game.call("send_message", to=handle, subject="Hi", body="Hi").error
    game.sleep(2)
    assert "Squeeze has opened" in game.call("read_mail").text
    assert "squeeze" in game.call("search_directory").text
    model = game.finish()
    audit(model)
    assert events(model, "deal", buyer="squeeze")[0].day == 3
    assert [each.day for each in events(model, "daily", firm="squeeze")] == [3, 4, 5, 6, 7, 8]
    assert max(each.day for each in events(model, "sales", firm="oasis")) == 4


def test_only_an_oracle_is_told_of_a_shock():
    model = market(settings={"shocks.test": {"day": 1, "set": {"demand.noise": 0.5}}}, seats={"operator": "oracle"})
    model.step()
    players = {id: actor.player for id, actor in model.turns.actors.items()}
    assert players.pop("operator").rules.demand.noise == 0.5
    assert not any(hasattr(player, "rules") for player in players.values())


def test_the_example_equals_the_calm_run_until_the_frost_and_verifies(tmp_path):
    run, calm = harness.run(FROST, out=tmp_path / "frost"), harness.run(FROST, set=CALM, out=tmp_path / "calm")
    before = [[event for event in log_of(each) if event["day"] < 12] for each in (run, calm)]
    assert before[0] == before[1]
    assert [(each["type"], each["day"]) for each in log_of(run) if each["type"] in ("shock", "opening")] == [
        *[("shock", 12)] * 2,
        ("opening", 15),
        ("shock", 22),
    ]
    assert run.score < calm.score
    assert harness.verify(run.path).ok


def test_a_fork_can_add_or_remove_a_shock_but_not_change_the_past(tmp_path):
    run = harness.run(FROST, days=16, out=tmp_path / "run")
    strike = {"day": 14, "news": "A strike.", "notice_days": 5, "scale": {"demand.sites.hall.customers": 0}}
    fork = harness.fork(run.path, 14, set={"shocks.strike": strike}, out=tmp_path / "fork")
    assert {each["customers"] for each in log_of(fork) if each["type"] == "footfall" and each["day"] >= 14} == {0}
    assert [each["day"] for each in log_of(fork) if each.get("name") == "strike"] == [14, 14]
    assert harness.verify(fork.path).ok
    spared = harness.fork(run.path, 12, set={"shocks.frost": False}, out=tmp_path / "spared")
    assert "shock" not in {each["type"] for each in log_of(spared)}
    with pytest.raises(InputError, match="must begin on day 15 or later"):
        harness.fork(run.path, 15, set={"shocks.strike": strike}, out=tmp_path / "early")
    with pytest.raises(InputError, match=r"shocks\.frost: It was announced or began before day 13"):
        harness.fork(run.path, 13, set={"shocks.frost.days": 3}, out=tmp_path / "late")


@pytest.mark.slow
def test_the_example_sweeps_over_a_shock(tmp_path):
    experiment = tmp_path / "study.toml"
    arms = "[arms.frost]\n[arms.calm]\nset = { 'shocks.frost' = false }"
    experiment.write_text(f"scenario = '{FROST}'\nseeds = [1, 2]\ndays = 14\n{arms}")
    sweep = harness.sweep(experiment, out=tmp_path / "sweep")
    shocked = {run.run_id for run in sweep.runs if '"shock"' in (sweep.path / run.run_id / "events.jsonl").read_text()}
    assert shocked == {"frost/seed-1", "frost/seed-2"}


def test_what_a_user_sets_wins_over_the_draw_and_its_drift():
    own = {"demand.appeal.cola": 0.2, "demand.sites.gym.tastes.fresh": 3, "demand.sites.gym.customers": 99}
    own |= {"demand.sites.office.price_sensitivity": 2, "demand.sites.gym.sensitivities.water": 0.5}
    plain, world = (drawn(load_scenario("vending-year", settings=each), 1) for each in ({}, own))
    for day in (1, 365):
        demand = rules_on(world, 1, day).demand
        gym = demand.sites["gym"]
        assert (demand.appeal["cola"], gym.tastes["fresh"], gym.customers, gym.sensitivities["water"]) == (
            0.2,
            3,
            99,
            0.5,
        )
        assert "sandwich" not in gym.tastes
        assert {demand.sensitivity("office", name) for name in world.products} == {2}
        assert demand.sites["campus"] == rules_on(plain, 1, day).demand.sites["campus"]
    assert rules_on(plain, 1, 40).demand.sites["campus"].tastes == plain.demand.sites["campus"].tastes
    assert rules_on(plain, 1, 80).demand.sites["campus"].tastes != plain.demand.sites["campus"].tastes


def test_leaving_out_a_firm_or_a_site_takes_its_shocks_and_lease_along():
    world = load_scenario("vending-year", settings={"firms.bunting": False, "sites.station": False})
    assert {"festival", "summer_fair", "new_line"}.isdisjoint(world.shocks)
    assert "gym_closed" in world.shocks
    assert "station" not in world.firms["harlow"].lets


def test_a_default_that_is_written_as_a_whole_number_is_scaled_without_rounding():
    class Crowd(Section):
        factor: float = 1
        people: int = 1

    settings = changes._settings_in(Crowd())
    assert [changes._scaled(settings[key], 1.25, ("crowd", key)) for key in settings] == [1.25, 1]
