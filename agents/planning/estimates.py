"""Learning from sales how much of each product sells, and how fast that falls with its price.

Sales are taken to be Poisson, with a mean of visitors × level × exp(-slope × (markup - 1)). The level has a gamma
prior, and the slope is one of a few values, so the posterior is exact and a day's sales update it in one step.
"""

from collections import defaultdict

import numpy as np

from .shelf import MARKUPS, Array, Demand

SLOPES = np.geomspace(0.5, 7, 8)
PRIOR_SALES = 2.0
"""Its guess at an untried product's level weighs as much as this many units sold."""
SOLD_OUT = 1.25
"""On a day that a slot sold out, demand is taken to have been this many times its sales."""

_CURVES = np.exp(np.outer(SLOPES, 1 - MARKUPS))
_LOG_SLOPES = np.log(SLOPES)
_LOG_PRIOR = -0.5 * np.square((_LOG_SLOPES - np.log(2)) / 0.8)
_MIDDLE = len(SLOPES) // 2


class _Record:
    """One outlet's sales so far, with a row for each product."""

    def __init__(self, products: int) -> None:
        self.units = np.zeros(products)
        self.markups = np.zeros(products)
        """Summed over the units sold, less 1 for each."""
        self.exposure = np.zeros((products, len(SLOPES)))
        """For each slope, the visitors who would have bought as much at the usual price."""


class DemandEstimates:
    def __init__(self, products: int, first_guess: float, alike: float = 0) -> None:
        """`first_guess` is the units of a product that one visitor buys.

        `alike`, from 0 to 1, is how much the other products' sales count towards a product's slope.
        """
        self._first_guess, self._alike = first_guess, alike
        self._records: defaultdict[str, _Record] = defaultdict(lambda: _Record(products))
        self._beliefs: dict[str, Demand] = {}
        """By outlet, until the evidence changes."""

    def observe(self, outlet: str, row: int, markup: float, units: float, visitors: float, sold_out: bool) -> None:
        record, units = self._records[outlet], units * (SOLD_OUT if sold_out else 1)
        self._beliefs.clear()
        record.units[row] += units
        record.markups[row] += units * (markup - 1)
        record.exposure[row] += visitors * np.exp(SLOPES * (1 - markup))

    def forget(self, share: float) -> None:
        """Give all earlier sales that much less weight, since tastes may have changed."""
        self._beliefs.clear()
        for record in self._records.values():
            for evidence in (record.units, record.markups, record.exposure):
                evidence *= 1 - share

    def demand(self, outlet: str) -> Demand:
        if outlet not in self._beliefs:
            self._beliefs[outlet] = self._posterior(outlet)
        return self._beliefs[outlet]

    def _posterior(self, outlet: str) -> Demand:
        record, prior = self._records[outlet], self._prior_levels(outlet)
        shape, rate = PRIOR_SALES + record.units, record.exposure + (PRIOR_SALES / prior)[:, None]
        evidence = _LOG_PRIOR - np.outer(record.markups, SLOPES) - shape[:, None] * np.log(rate)
        if self._alike:
            from_sales = evidence - _LOG_PRIOR
            evidence += self._alike * (from_sales.sum(axis=0) - from_sales)
        weights = np.exp(evidence - evidence.max(axis=1, keepdims=True))
        weights /= weights.sum(axis=1, keepdims=True)
        slope_variance = weights @ np.square(_LOG_SLOPES) - np.square(weights @ _LOG_SLOPES)
        return Demand((weights * shape[:, None] / rate) @ _CURVES, shape**-0.5, np.sqrt(slope_variance.clip(0)))

    def _prior_levels(self, outlet: str) -> Array:
        """The outlet's average product, moved part of the way to how each product does in the other outlets."""
        units = np.array([each.units for each in self._records.values()])
        exposure = np.array([each.exposure[:, _MIDDLE] for each in self._records.values()])
        overall = (units.sum() + 20) / (exposure.sum() + 20 / self._first_guess)
        averages = (units.sum(axis=1) + 20) / (exposure.sum(axis=1) + 20 / overall)
        own = list(self._records).index(outlet)
        expected = exposure * averages[:, None]
        elsewhere = (units.sum(axis=0) - units[own] + 10) / (expected.sum(axis=0) - expected[own] + 10)
        return averages[own] * np.sqrt(elsewhere)
