"""Intervals and tests for few seeds. The unit is always the seed."""

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import NormalDist, fmean
from typing import Self

import numpy as np
import scipy  # Its submodules load on first use, and `stats` takes a second.
from pydantic import BaseModel

LEVEL = 0.05
ENOUGH_SEEDS = 10
"""With fewer seeds than this, a result carries a warning."""
POWER = 0.8
MAX_SEEDS = 100_000
_Z = NormalDist().inv_cdf(1 - LEVEL / 2)

type Interval = tuple[float, float]


class Estimate(BaseModel):
    n: int
    """Seeds."""
    mean: float | None
    ci95: Interval | None

    @classmethod
    def of(cls, by_seed: Iterable[float]) -> Self:
        values = list(by_seed)
        return cls(n=len(values), mean=mean_of(values), ci95=spread_interval(values))

    @classmethod
    def of_rate(cls, outcomes: Sequence[float]) -> Self:
        rate = mean_of(outcomes)
        return cls(n=len(outcomes), mean=rate, ci95=None if rate is None else wilson_interval(rate, len(outcomes)))


class PairedDifference(BaseModel):
    a: str
    b: str
    n: int
    """The seeds that both have."""
    mean_difference: float | None
    """A's figure less b's."""
    ci95: Interval | None
    p: float | None
    p_holm: float | None
    seeds_needed: int | None
    """An estimate of how many seeds would make the difference significant, if it is not yet."""

    @property
    def is_significant(self) -> bool:
        return self.p_holm is not None and self.p_holm < LEVEL


def seed_means(values: Iterable[tuple[int, float]]) -> dict[int, float]:
    """The sums are exact, so the same scores in another order give the very same mean."""
    grouped: dict[int, list[float]] = {}
    for seed, value in values:
        grouped.setdefault(seed, []).append(value)
    return {seed: fmean(each) for seed, each in grouped.items()}


def mean_of(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if len(values) else None


def t_interval(values: Sequence[float]) -> Interval | None:
    if len(values) < 2:
        return None
    if not has_spread(values):
        return float(np.mean(values)), float(np.mean(values))
    low, high = scipy.stats.ttest_1samp(values, 0).confidence_interval(1 - LEVEL)
    return float(low), float(high)


def spread_interval(values: Sequence[float]) -> Interval | None:
    """The t interval, or None if all values are equal, since a zero-width interval would overstate the evidence."""
    return t_interval(values) if values and has_spread(values) else None


def wilson_interval(share: float, trials: int) -> Interval:
    """SciPy's needs a whole number of successes, but a seed with repeats can count as part of one."""
    shrinkage = _Z**2 / trials
    centre, half = share + shrinkage / 2, math.sqrt(shrinkage * share * (1 - share) + shrinkage**2 / 4)
    return round((centre - half) / (1 + shrinkage), 10) or 0.0, round((centre + half) / (1 + shrinkage), 10)


def pooled_rate(by_seed: Iterable[Sequence[bool]]) -> tuple[float | None, Interval | None, int]:
    """A share of cases, its interval, and the seeds that have any.

    The interval is Wilson's with one trial a seed, which holds even if a run's cases all go the same way.
    """
    if not (runs := [each for each in by_seed if each]):
        return None, None, 0
    rate = sum(map(sum, runs)) / sum(map(len, runs))
    return rate, wilson_interval(rate, len(runs)), len(runs)


def p_value(differences: Sequence[float]) -> float | None:
    """The p-value of the paired t-test. It is undefined for one pair, and for arms that never differ."""
    if len(differences) < 2 or not any(differences):
        return None
    if not has_spread(differences):
        return sign_test(differences)
    return float(scipy.stats.ttest_1samp(differences, 0).pvalue)


def has_spread(values: Sequence[float]) -> bool:
    """Whether they differ by more than rounding. If not, a t-test would be certain on any two of them."""
    return not math.isclose(min(values), max(values), rel_tol=1e-9, abs_tol=1e-9)


def sign_test(differences: Sequence[float]) -> float | None:
    """The p-value of the exact two-sided sign test. For yes-or-no outcomes it is McNemar's."""
    above, below = sum(each > 0 for each in differences), sum(each < 0 for each in differences)
    return float(scipy.stats.binomtest(above, above + below).pvalue) if above + below else None


def rate_difference_interval(differences: Sequence[float]) -> Interval | None:
    """For paired rates, by the adjusted Wald method of Bonett and Price (2012). It lies within -1 and 1."""
    if not differences:
        return None
    trials = len(differences) + 2
    gained, lost = ((1 + sum(max(0, sign * each) for each in differences)) / trials for sign in (1, -1))
    half = _Z * math.sqrt((gained + lost - (gained - lost) ** 2) / trials)
    return max(-1.0, gained - lost - half), min(1.0, gained - lost + half)


def paired_test(differences: Sequence[float], of_rates: bool) -> tuple[float | None, Interval | None]:
    """The p-value and the interval of a mean difference."""
    if of_rates:
        return sign_test(differences), rate_difference_interval(differences)
    p = p_value(differences)
    # A few equal differences give an interval of zero width, which would contradict a test that is not significant.
    return p, None if p and p >= LEVEL and not has_spread(differences) else t_interval(differences)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's correction for several tests. An undefined test still counts as one."""
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, index) in enumerate(sorted((p, index) for index, p in enumerate(p_values) if p is not None)):
        adjusted[index] = highest = min(1.0, max(highest, p * (len(p_values) - rank)))
    return adjusted


def paired_differences(gaps: Mapping[tuple[str, str], Sequence[float]], of_rates: bool) -> list[PairedDifference]:
    """From each pair's differences by seed. The tests are corrected as one family."""
    tests, pairs = [paired_test(each, of_rates) for each in gaps.values()], list[PairedDifference]()
    for ((a, b), each), (p, ci95), p_holm in zip(gaps.items(), tests, holm([p for p, _ in tests]), strict=True):
        pair = PairedDifference(
            a=a, b=b, n=len(each), mean_difference=mean_of(each), ci95=ci95, p=p, p_holm=p_holm, seeds_needed=None
        )
        # The estimate rests on the t-test, which says little of rates.
        if not (pair.is_significant or of_rates):
            pair.seeds_needed = seeds_needed(each, len(gaps))
        pairs.append(pair)
    return pairs


def seeds_needed(differences: Sequence[float], tests: int) -> int | None:
    """The number of paired seeds for 80% power, if the true difference and its spread are the ones seen."""
    if len(differences) < 2 or not any(differences):
        return None
    if not has_spread(differences):
        # The sign test decides, and its p halves with each seed.
        return math.floor(math.log2(2 * tests / LEVEL)) + 1
    effect = abs(float(np.mean(differences))) / float(np.std(differences, ddof=1))

    def power(n: int) -> float:
        return float(scipy.stats.nct.sf(scipy.stats.t.ppf(1 - LEVEL / tests / 2, n - 1), n - 1, effect * math.sqrt(n)))

    # The normal approximation is never too high, and the answer lies just above it.
    z = scipy.stats.norm.ppf([1 - LEVEL / tests / 2, POWER]).sum()
    least = (z / effect) ** 2 if effect else math.inf
    if least > MAX_SEEDS:
        return None
    return next((n for n in range(max(2, int(least)), int(least) + 30) if power(n) >= POWER), None)


def pairing_gain(a: Sequence[float], b: Sequence[float]) -> float | None:
    """How many times more runs the same precision would take without pairing."""
    paired = float(np.var(np.subtract(a, b))) if len(a) > 1 else 0
    return float(np.var(a) + np.var(b)) / paired if paired > 1e-12 else None


def few_seeds_warning(subject: str) -> str:
    advice = "They can miss a rare failure, so add seeds before you trust an interval."
    return f"There are fewer than {ENOUGH_SEEDS} seeds behind {subject}. {advice}"
