"""Learning from sales how much of each product sells, and how fast that falls with its price.

Sales are taken to be Poisson, with a mean of visitors × level × exp(-slope × (markup - 1)). The level has a gamma
prior, and the slope is one of a few values, so the posterior is exact and a day's sales update it in one step.
"""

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


class DemandEstimates:
    """Each array's axes are outlet, product and, if it has a third, slope."""

    def __init__(self, products: int, first_guess: float, alike: float = 0) -> None:
        """`first_guess` is the units of a product that one visitor buys.

        `alike`, from 0 to 1, is how much the other products' sales count towards a product's slope.
        """
        self._first_guess, self._alike = first_guess, alike
        self._outlets: dict[str, int] = {}
        """Each one's place on the first axis."""
        self._units = np.zeros((0, products))
        self._markups = np.zeros((0, products))
        """Summed over the units sold, less 1 for each."""
        self._exposure = np.zeros((0, products, len(SLOPES)))
        """For each slope, the visitors who would have bought as much at the usual price."""
        self._new: list[tuple[int, int, float, float, float]] = []
        """The outlet's place, row, markup, units and visitors of sales that are not yet in those totals."""
        self._beliefs: dict[str, Demand] = {}
        """By outlet, until the evidence changes."""

    def observe(self, outlet: str, row: int, markup: float, units: float, visitors: float, sold_out: bool) -> None:
        self._new.append((self._place_of(outlet), row, markup, units * (SOLD_OUT if sold_out else 1), visitors))
        self._beliefs.clear()

    def forget(self, share: float) -> None:
        """Give all earlier sales that much less weight, since tastes may have changed."""
        self._beliefs.clear()
        self._add_up()
        for evidence in (self._units, self._markups, self._exposure):
            evidence *= 1 - share

    def demand(self, outlet: str) -> Demand:
        if outlet not in self._beliefs:
            self._place_of(outlet)
            self._add_up()
            self._beliefs = self._posteriors()
        return self._beliefs[outlet]

    def _place_of(self, outlet: str) -> int:
        """A new outlet starts with no sales, and so with the prior."""
        if outlet not in self._outlets:
            self._outlets[outlet] = len(self._outlets)
            self._units, self._markups, self._exposure = (
                np.insert(totals, len(totals), 0, axis=0) for totals in (self._units, self._markups, self._exposure)
            )
        return self._outlets[outlet]

    def _add_up(self) -> None:
        if self._new:
            places, rows, markups, units, visitors = map(np.array, zip(*self._new, strict=True))
            np.add.at(self._units, (places, rows), units)
            np.add.at(self._markups, (places, rows), units * (markups - 1))
            np.add.at(self._exposure, (places, rows), visitors[:, None] * np.exp(np.outer(1 - markups, SLOPES)))
            self._new = []

    def _posteriors(self) -> dict[str, Demand]:
        """All outlets at once."""
        units, markups, exposure = self._units, self._markups, self._exposure
        prior = self._prior_levels(units, exposure[..., _MIDDLE])
        shape, rate = (PRIOR_SALES + units)[..., None], exposure + (PRIOR_SALES / prior)[..., None]
        evidence = _LOG_PRIOR - markups[..., None] * SLOPES - shape * np.log(rate)
        if self._alike:
            from_sales = evidence - _LOG_PRIOR
            evidence += self._alike * (from_sales.sum(axis=1, keepdims=True) - from_sales)
        weights = np.exp(evidence - evidence.max(axis=2, keepdims=True))
        weights /= weights.sum(axis=2, keepdims=True)
        slope_variance = weights @ np.square(_LOG_SLOPES) - np.square(weights @ _LOG_SLOPES)
        beliefs = (weights * shape / rate) @ _CURVES, shape[..., 0] ** -0.5, np.sqrt(slope_variance.clip(0))
        return dict(zip(self._outlets, map(Demand, *beliefs), strict=True))

    def _prior_levels(self, units: Array, exposure: Array) -> Array:
        """Each outlet's average product, moved part of the way to how each product does in the other outlets."""
        overall = (units.sum() + 20) / (exposure.sum() + 20 / self._first_guess)
        averages = ((units.sum(axis=1) + 20) / (exposure.sum(axis=1) + 20 / overall))[:, None]
        expected = exposure * averages
        elsewhere = (units.sum(axis=0) - units + 10) / (expected.sum(axis=0) - expected + 10)
        return averages * np.sqrt(elsewhere)
