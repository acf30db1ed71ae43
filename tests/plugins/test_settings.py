"""Settings of the benchmarks that could be mistyped without anyone noticing."""

import pytest

from vendmarket.harness.plan.scenario import load_scenario
from vendmarket.market.errors import InputError


def test_seasons_may_come_in_any_order():
    world = load_scenario("vendsim", settings={"demand.seasons": [[80, 2], [1, 0.5]]})
    assert world.demand.seasons == [(1, 0.5), (80, 2)]


def test_a_misspelt_product_to_load_is_refused():
    with pytest.raises(InputError, match=r"load.*'soda'"):
        load_scenario("vendsim", settings={"firms.operator.traits.load.sodda": 1})


def test_a_misspelt_product_in_a_forced_move_is_refused():
    move = {"on_day": 2, "firm": "retailer_A", "prices": {"shop_A": {"roasted_cofee_kg": 1}}}
    with pytest.raises(InputError, match=r"forced_move\.prices\.shop_A.*'roasted_coffee_kg'"):
        load_scenario("coffee", settings={"forced_move": move})
