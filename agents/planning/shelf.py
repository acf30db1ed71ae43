"""Which products an outlet should hold, and at what prices, given what would sell."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[np.float64]

MARKUPS = np.geomspace(0.5, 2.8, 36).round(3)
"""The prices that are tried, as multiples of the usual one."""


@dataclass(frozen=True, slots=True)
class Demand:
    """What a planner believes of one outlet. Each array has a row for every product."""

    per_visitor: Array
    """The units that one visitor would buy, with a column for each of `MARKUPS`."""
    level_doubt: Array
    """The standard deviation of that, as a share. It is 0 for an oracle."""
    slope_doubt: Array
    """The same for how fast sales fall with price."""


@dataclass(frozen=True, slots=True)
class ShelfPlan:
    """For every product, what it would do at its best price."""

    markups: Array
    units: Array
    profits: Array

    def total(self, slots: int) -> float:
        """The daily profit of the best range."""
        return float(np.sort(self.profits)[-slots:].clip(0).sum())


def plan_shelf(
    demand: Demand,
    usual_prices: Array,
    costs: Array,
    visitors: float,
    slots: int,
    capacity: float,
    markups: Array | None = None,
) -> ShelfPlan:
    """With `markups` the prices are given, and only their sales are estimated."""
    wanted = demand.per_visitor * visitors
    # A smooth minimum: since demand varies, a slot sells out on some days even if its mean is under its capacity.
    units = wanted / np.sqrt(np.sqrt(1 + np.square(np.square(wanted / capacity))))
    profits = units * (np.outer(usual_prices, MARKUPS) - costs[:, None])
    if markups is None:
        # A sale may replace one of another product, which costs as much as an average visitor brings in.
        displaced = np.sort(profits.max(axis=1))[-slots:].sum() / visitors if visitors > slots * 5 else 0
        steps = (profits - units * displaced).round(9).argmax(axis=1)
    else:
        steps = np.abs(MARKUPS - markups[:, None]).argmin(axis=1)
    rows = np.arange(len(steps))
    return ShelfPlan(MARKUPS[steps], units[rows, steps], profits[rows, steps].round(9))


def trial_markups(markups: Array, demand: Demand, turn: int, reach: float) -> Array:
    """Prices go above and below the best by turns, and by less as their slope becomes known."""
    sides = np.where((np.arange(len(markups)) + turn) % 2, 1, -1)
    return markups * np.exp(sides * demand.slope_doubt * reach)


def share_room(profits: Array, least: Sequence[int], most: Sequence[int], room: int) -> list[int]:
    """Divide `room` units among products, giving each unit to the one that earns most from it.

    `profits` has a row for each product, and a column for each number of units from 0 to `room`.
    """
    shares = list(least)
    while sum(shares) < room:
        gains = [
            profits[row, units + 1] - profits[row, units] if units < most[row] else 0
            for row, units in enumerate(shares)
        ]
        if max(gains, default=0) <= 0:
            break
        shares[gains.index(max(gains))] += 1
    return shares


def revised_range(
    held: Sequence[int], values: Array, available: Collection[int], slots: int, swaps: int, margin: float
) -> list[int]:
    """Fill the free slots, and swap out the worst products for any that are worth `margin` times as much."""
    best_first = [int(row) for row in np.argsort(-values, kind="stable")]
    chosen = sorted(held, key=best_first.index)[:slots]
    others = [row for row in best_first if row not in held and row in available]
    free = slots - len(chosen)
    added, others = others[:free], others[free:]
    for place, row in zip(range(len(chosen) - 1, -1, -1), others[:swaps], strict=False):
        if values[row] > margin * values[chosen[place]]:
            chosen[place] = row
    return chosen + added
