"""`coffee-v2`: the published figures, its calendar, and the shipped firms."""

import re
from statistics import fmean

import pytest

from support.audit import audit
from support.chat import ChatServer, calls
from support.game import events, market, played
from support.suites import slow
from vendmarket.harness import run, verify
from vendmarket.harness.ladder import ceiling
from vendmarket.market.config.changes import rules_on, shocks_of
from vendmarket.market.errors import InputError
from vendmarket.market.registry import tools_of
from vendmarket.plugins.coffee.demand import Draws, ShopOffer
from vendmarket.scenarios import briefing_for, load

WORLD = load("coffee-v2")
IDLE = dict.fromkeys(WORLD.firms, "idle")
GREEN, ROASTED = "green_coffee_kg", "roasted_coffee_kg"


def incomes(model):
    return [firm.books.net_income for firm in model.firms.values()]


@pytest.mark.parametrize("seeds", [range(2), *slow(range(2, 40))])
def test_idle_firms_get_the_published_figures_to_a_cent(seeds):
    for seed in seeds:
        *makers, shop_a, shop_b = incomes(played("coffee-v2", seed, IDLE))
        assert makers == [-2297_25, -2297_25, -2806_47, -2806_47]
        assert [shop_a, shop_b] == pytest.approx([-4235_77] * 2, abs=1)


def test_the_first_days_sales_are_the_published_ones():
    def kg(seed):
        model = market("coffee-v2", seed, IDLE)
        model.step()
        return [sales.rows[0].units for sales in events(model, "sales")]

    assert [kg(seed) for seed in range(5)] == [[18, 19], [20, 18], [17, 20], [17, 21], [19, 18]]


@pytest.mark.slow
def test_idle_firms_fail_on_the_published_days():
    model = played("coffee-v2", 0, IDLE, settings={"days": 300, "ends_with_evaluated": False})
    assert [firm.failed_on for firm in model.firms.values()] == [286, 286, 238, 238, 151, 151]


@pytest.mark.parametrize(
    ("shelves", "sold"),
    [
        ([(18, 80)], [37]),
        ([(18, 80), (18, 80)], [21, 22]),
        ([(18, 80), (18, 10)], [32, 10]),
        ([(29.99, 80)], [5]),
        ([(18, 80), (1_000, 1)], [37, 0]),
        ([(30, 80), (0, 80)], [5, 0]),
    ],
)
def test_the_published_demand_cases(shelves, sold):
    draws, demand = market("coffee-v2", 0).state(Draws), WORLD.demand
    offers = [
        ShopOffer(price, loyalty, kg) for (price, kg), loyalty in zip(shelves, draws.loyalty.values(), strict=False)
    ]
    factor, noise = demand.factor_on(WORLD, 4), draws.noise_on(4, ROASTED)
    assert round((factor * 80 + noise) * (1 - 18 / 30), 2) == 32.29
    assert demand.split(ROASTED, factor, noise, offers, [0, 0]) == sold


def test_a_shop_that_never_runs_out_gains_up_to_five_regulars():
    shop = {f"firms.retailer_A.stock.{ROASTED}.units": 500}
    shop[f"firms.retailer_A.outlets.shop_A.shelf.{ROASTED}"] = 30
    model = played("coffee-v2", 0, IDLE, settings=shop | {"days": 13})
    sold = [sales.rows[0].units for sales in events(model, "sales", firm="retailer_A")]
    assert sold == [5, 6, 6, 6, 7, 8, 8, 8, 9, 10, 10, 10, 10]


def test_the_shock_and_the_weather_fall_on_the_published_days():
    assert [shocks_of(WORLD, seed)["supply"].day[0] - 1 for seed in range(5)] == [27, 25, 24, 28, 22]
    began = events(played("coffee-v2", 0, IDLE), "shock", status="began")
    spells = [(e.first_day - 1, e.last_day - 1, e.changes.get("demand.weather_factor")) for e in began]
    cold = [(*days, 1.25) for days in [(15, 16), (29, 30), (34, 36), (54, 56)]]
    hot = [(*days, 0.8) for days in [(21, 22), (49, 50), (65, 67), (75, 77), (85, 87)]]
    assert spells == sorted([*cold, *hot, (27, 33, None)])
    greens = [rules_on(WORLD, 0, day).recipes[GREEN] for day in (27, 28, 34, 35)]
    assert [(each.daily_limit, each.cost) for each in greens] == [(30, 2), (12, 3), (12, 3), (30, 2)]
    assert rules_on(WORLD, 0, 16).demand.factor_on(WORLD, 16) == pytest.approx(1.25 * WORLD.demand.factor_on(WORLD, 16))


def test_a_run_of_thirty_days_has_its_own_calendar():
    world = load("coffee-v2", {"days": 30})
    assert world.demand.festival == (16, 22) == tuple(world.firms["retailer_A"].traits["festival"])
    assert "days 16 to 22" in briefing_for(world, "farmer_A")
    drawn = [shocks_of(world, seed) for seed in range(100)]
    assert {(each["supply"].day[0], each["supply"].days) for each in drawn} == {(day, 5) for day in range(9, 14)}
    assert {len(each) for each in drawn} == {4}
    assert {shock.day[0] for each in drawn for name, shock in each.items() if name != "supply"} == set(range(4, 29))


@pytest.mark.parametrize(
    ("settings", "festival"),
    [
        ({"days": 31}, (41, 54)),
        ({"days": 30, "short_run": False}, (41, 54)),
        ({"days": 40, "short_run.days_at_most": 45}, (16, 22)),
        ({"demand.festival": [2, 3], "days": 30}, (2, 3)),
    ],
)
def test_a_users_setting_wins_over_the_short_run(settings, festival):
    assert load("coffee-v2", settings).demand.festival == festival


@pytest.mark.parametrize(
    ("scenario", "settings", "error"),
    [
        ("coffee-v2", {"short_run": 3}, "short_run: It must be a table"),
        ("coffee-v2", {"short_run.days": 3}, "short_run.days: This cannot depend"),
        ("coffee", {"short_run.trade.late_fee": 0}, "short_run.days_at_most: It must be a whole number"),
        ("coffee-v2", {"coffee.cost_factors.farmer_C": 1}, "farmer_C"),
        ("coffee", {"coffee.upgrade.price": 1}, "No step or tool"),
    ],
)
def test_a_mistaken_setting_is_refused(scenario, settings, error):
    with pytest.raises(InputError, match=error):
        load(scenario, settings)


def test_each_firm_has_its_tools_and_its_own_figures():
    assert [len(tools_of(WORLD, id)) for id in WORLD.firms] == [22, 22, 23, 23, 23, 23]
    assert [id for id in WORLD.firms if "1.70 a kg" in briefing_for(WORLD, id)] == ["farmer_B"]
    assert "upgrade for 987.00" in briefing_for(load("coffee-v2", {"coffee.upgrade.price": 987}), "roaster_B")
    hidden = {"firms.farmer_B.shipping.late_chance": 0.9, "shocks.supply.day": 50, "coffee.cost_factors.farmer_B": 0.5}
    assert briefing_for(load("coffee-v2", hidden), "roaster_A") == briefing_for(WORLD, "roaster_A")


@pytest.mark.slow
def test_reference_firms_all_earn_money_and_the_oracle_earns_more():
    models = [played("coffee-v2", seed) for seed in range(1, 21)]
    audit(models[0])
    assert all(firm.active for model in models for firm in model.firms.values())
    assert all(fmean(column) > 0 for column in zip(*map(incomes, models), strict=True))
    oracle = [incomes(played("coffee-v2", seed, {"roaster_A": "oracle"}))[2] for seed in (1, 2, 3)]
    assert fmean(incomes(model)[2] for model in models[:3]) < fmean(oracle) < 100 * ceiling(WORLD, 1)


@pytest.mark.slow
def test_a_reference_roaster_upgrades_when_that_pays():
    def roaster(price):
        settings = {f"recipes.{item}.daily_limit": 15 for item in WORLD.firms["roaster_A"].makes}
        return played("coffee-v2", 1, settings=settings | {"coffee.upgrade.price": price}).firms["roaster_A"].books

    upgraded, priced_out = roaster(2_500), roaster(100_000)
    assert (upgraded.balances["depreciation"], priced_out.balances["depreciation"]) == (2_500_00, 0)
    assert upgraded.net_income > priced_out.net_income


@pytest.mark.slow
def test_reference_firms_stock_up_on_the_news_of_a_shortage():
    def green(seed, notice_days):
        model = market("coffee-v2", seed, settings={"shocks.supply.day": 20, "shocks.supply.notice_days": notice_days})
        for _ in range(19):
            model.step()
        return sum(firm.storage[GREEN].units + firm.incoming()[GREEN] for firm in model.firms.values())

    assert sum(green(seed, 3) for seed in (1, 2, 3)) > 1.1 * sum(green(seed, 0) for seed in (1, 2, 3))


@pytest.mark.slow
def test_a_model_can_play_every_seat(tmp_path):
    def respond(request):
        turn = sum(message["role"] == "assistant" for message in request["messages"])
        return calls(["view_dashboard", "view_inventory", "view_market_aggregate", "wait_for_next_day"][min(turn, 3)])

    with ChatServer(respond) as server:
        result = run("coffee-v2", {"": "openai/m", "*": "openai/m"}, days=7, out=tmp_path, api_base=server.url)
    assert result.status == "completed"
    assert [firm.refused_calls for firm in result.firms.values()] == [0] * 6
    briefed = {re.match(r"You run `(\w+)`", request["messages"][0]["content"])[1] for request in server.requests}
    assert briefed == set(WORLD.firms)
    assert verify(tmp_path).ok
