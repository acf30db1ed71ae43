"""The planner that operators share: what it learns from sales, and what it makes of that."""

import numpy as np
import pytest

from vendmarket.agents.planning.estimates import DemandEstimates
from vendmarket.agents.planning.shelf import MARKUPS, Demand, plan_shelf, revised_range, share_room

VISITORS = 300


def plan(demand, capacity=1000):
    """For one product that usually sells at 2 and costs 1."""
    return plan_shelf(demand, np.array([2.0]), np.array([1.0]), VISITORS, slots=100, capacity=capacity)


def known(slope):
    return Demand(0.05 * np.exp(slope * (1 - MARKUPS))[None, :], np.zeros(1), np.zeros(1))


def learn(estimates, slope, days, luck):
    for day in range(days):
        markup = (0.8, 1.1, 1.5)[day % 3]
        units = luck.poisson(VISITORS * 0.05 * np.exp(slope * (1 - markup)))
        estimates.observe("hall", 0, markup, units, VISITORS, sold_out=False)


@pytest.mark.parametrize("slope", [0.8, 1.5, 4])
def test_it_finds_the_textbook_price_from_the_truth_and_from_sales(slope):
    best = 0.5 + 1 / slope
    assert plan(known(slope)).markups[0] == pytest.approx(best, rel=0.03)
    learn(estimates := DemandEstimates(1, first_guess=0.03), slope, 90, np.random.default_rng(1))
    learnt = plan(estimates.demand("hall")).markups[0]
    assert (learnt - 0.5) * np.exp(slope * (best - learnt)) >= 0.95 * (best - 0.5), "its share of the best profit"


def test_a_slot_that_would_sell_out_is_priced_higher():
    assert plan(known(2), capacity=5).markups[0] > 1.3 * plan(known(2)).markups[0]


def test_it_follows_a_change_of_taste_only_if_it_forgets():
    found = []
    for share in (0, 0.97):
        estimates, luck = DemandEstimates(1, first_guess=0.03), np.random.default_rng(1)
        learn(estimates, 4, 150, luck)
        estimates.forget(share)
        learn(estimates, 1, 30, luck)
        found.append(plan(estimates.demand("hall")).markups[0])
    assert found[0] < 1 < 1.2 < found[1]


def test_a_product_is_swapped_only_for_one_that_is_clearly_better_and_can_be_had():
    values = np.array([5, 1, 1.1, 9, 3])
    assert revised_range([0, 1], values, available=[2], slots=2, swaps=1, margin=1.2) == [0, 1]
    assert revised_range([0, 1], values, available=[2, 4], slots=2, swaps=1, margin=1.2) == [0, 4]
    assert revised_range([0, 1], values, available=[2, 3], slots=3, swaps=0, margin=1.2) == [0, 1, 3]


def test_room_goes_to_the_units_that_earn_most():
    profits = np.array([[0, 5, 6, 6.5, 6.6], [0, 3, 6, 8, 8.2]])
    assert share_room(profits, least=[0, 0], most=[4, 4], room=4) == [1, 3]
    assert share_room(profits, least=[0, 0], most=[4, 2], room=4) == [2, 2]
