"""Intervals and tests for few seeds. The unit is always the seed."""

import math
from collections.abc import Sequence

import numpy as np
import scipy  # Its submodules load on first use, and `stats` takes a second.

LEVEL = 0.05
ENOUGH_SEEDS = 10
"""With fewer, a result carries a warning."""
POWER = 0.8
MOST_SEEDS = 100_000

type Interval = tuple[float, float]


def mean_of(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if len(values) else None


def t_interval(values: Sequence[float]) -> Interval | None:
    if len(values) < 2:
        return None
    half = float(scipy.stats.t.ppf(1 - LEVEL / 2, len(values) - 1) * np.std(values, ddof=1) / math.sqrt(len(values)))
    return float(np.mean(values)) - half, float(np.mean(values)) + half


def wilson_interval(share: float, trials: int) -> Interval:
    pull = float(scipy.stats.norm.ppf(1 - LEVEL / 2)) ** 2 / trials
    centre, half = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return round((centre - half) / (1 + pull), 10) or 0.0, round((centre + half) / (1 + pull), 10)


def p_value(differences: Sequence[float]) -> float | None:
    """Of the paired t-test. It is undefined for one pair, and for arms that never differ."""
    if len(differences) < 2 or not any(differences):
        return None
    error = float(np.std(differences, ddof=1)) / math.sqrt(len(differences))
    return float(2 * scipy.stats.t.sf(abs(np.mean(differences)) / error, len(differences) - 1)) if error else 0.0


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's correction for several tests. An undefined test still counts as one."""
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, index) in enumerate(sorted((p, index) for index, p in enumerate(p_values) if p is not None)):
        adjusted[index] = highest = min(1.0, max(highest, p * (len(p_values) - rank)))
    return adjusted


def seeds_needed(differences: Sequence[float], tests: int) -> int | None:
    """Pairs for 80% power, if the true difference and its spread are the ones seen."""
    if len(differences) < 2 or not (spread := float(np.std(differences, ddof=1))):
        return None
    effect = abs(float(np.mean(differences))) / spread

    def power(n: int) -> float:
        return float(scipy.stats.nct.sf(scipy.stats.t.ppf(1 - LEVEL / tests / 2, n - 1), n - 1, effect * math.sqrt(n)))

    # The normal approximation is never too high, and the answer lies just above it.
    least = (
        ((scipy.stats.norm.ppf(1 - LEVEL / tests / 2) + scipy.stats.norm.ppf(POWER)) / effect) ** 2
        if effect
        else math.inf
    )
    if least > MOST_SEEDS:
        return None
    return next((n for n in range(max(2, int(least)), int(least) + 30) if power(n) >= POWER), None)


def pairing_gain(a: Sequence[float], b: Sequence[float]) -> float | None:
    """How many times more runs the same precision would take without pairing."""
    paired = float(np.var(np.subtract(a, b))) if len(a) > 1 else 0
    return float(np.var(a) + np.var(b)) / paired if paired > 1e-12 else None
