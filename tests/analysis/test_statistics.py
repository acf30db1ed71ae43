"""How often a comparison cries wolf, and how often it sees a real difference."""

import numpy as np
import pytest

from vendmarket.analysis.statistics import paired_test, rate_difference_interval, seeds_needed, wilson_interval

OUTCOMES = {
    "score": lambda luck, size: luck.normal(2000, 300, size),
    "score with bankruptcies": lambda luck, size: (luck.random(size) > 0.3) * luck.normal(2000, 100, size),
    "finding": lambda luck, size: luck.random(size) < 0.5,
    "rare finding": lambda luck, size: luck.random(size) < 0.15,
}


def share_significant(differences, of_rates):
    return np.mean([(paired_test(list(each), of_rates)[0] or 1) < 0.05 for each in differences])


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [3, 5, 10])
@pytest.mark.parametrize("outcome", OUTCOMES)
def test_equal_arms_seldom_seem_to_differ(outcome, seeds):
    a, b = OUTCOMES[outcome](np.random.default_rng(seeds), (2, 10_000, seeds)).astype(float)
    assert share_significant(a - b, of_rates="finding" in outcome) <= 0.06


@pytest.mark.slow
def test_a_difference_of_one_deviation_is_mostly_found_on_ten_seeds():
    assert share_significant(np.random.default_rng(1).normal(1, 1, (10_000, 10)), of_rates=False) >= 0.75


@pytest.mark.parametrize(("seeds", "p"), [(2, 0.5), (3, 0.25), (5, 0.0625), (6, 0.03125)])
def test_equal_differences_get_an_exact_p(seeds, p):
    assert paired_test([1.0] * seeds, of_rates=True)[0] == p
    assert paired_test([0.1 + 0.2] + [0.3] * (seeds - 1), of_rates=False) == (
        p,
        pytest.approx((0.3, 0.3)) if p < 0.05 else None,
    )
    assert seeds_needed([0.3] * seeds, tests=1) == 6


def test_intervals_of_rates_stay_in_their_range():
    for seeds in range(1, 13):
        for yes in range(seeds + 1):
            low, high = wilson_interval(yes / seeds, seeds)
            assert 0 <= low <= yes / seeds <= high <= 1
            assert high - low > 0.2
            low, high = rate_difference_interval([1] * yes + [-1] * (seeds - yes))
            assert -1 <= low < high <= 1
