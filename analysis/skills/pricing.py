"""How near a firm's prices were to the best ones, and how soon they followed when a shock moved those."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from ...market.errors import InputError
from ...market.events import DealStruck, Sold
from ..findings.history import History
from ..records.shocks import Shock, shocks_in
from .best_prices import Margins, Shelf, Shelves

MOST_DAYS = 60
"""A longer run is judged on evenly spaced days, no more than this many."""
REAL_MOVE = 1.15
"""A best price that moves by this factor calls for an answer."""
LEAST_DAYS, WATCHED_DAYS = 5, 30
"""How long a firm must have had to answer a shock, and how long it is given."""
HELD_DAYS = 3
"""A new price counts once it has lasted this long, so that a trial does not."""


def pricing_regret(history: History) -> float | None:
    """The share of the best expected margin on the same goods that its prices gave up."""
    if not (shelves := _shelves_of(history)):
        return None
    step = math.ceil(history.last_day / MOST_DAYS) or 1
    # A step of whole weeks would see only one weekday.
    step += step % 7 == 0
    days = [sold for sold in history.own(Sold) if sold.day % step == 0]
    problems = [shelves.shelf(sold, shelves.rules_on(sold.day), shelves.costs) for sold in days]
    if not (problems := [each for each in problems if each.products]):
        return None
    margins = Margins(problems)
    best = float(margins.at(margins.best_prices()).sum())
    return max(0, 1 - float(margins.at(margins.asked).sum()) / best) if best > 0 else None


class _Change(NamedTuple):
    """An outlet on the eve of a shock, without the shock and with it."""

    shock: Shock
    outlet: str
    before: Shelf
    after: Shelf
    felt_on: dict[str, int]
    """For a product whose cost moved, the day on which the firm first paid the new price."""


def days_to_adapt(history: History) -> float | None:
    """The mean days until a price had gone half the way that a shock called for, or its product was dropped."""
    shocks = [each for each in shocks_in(history.run) if each.happened and each.changes]
    if not shocks or not (shelves := _shelves_of(history)):
        return None
    prices: defaultdict[str, dict[int, dict[str, int]]] = defaultdict(dict)
    for sold in history.own(Sold):
        prices[sold.outlet][sold.day] = {row.product: row.price for row in sold.rows}
    if not (changes := [change for shock in shocks for change in _changes(history, shelves, shock)]):
        return None
    best = Margins([shelf for change in changes for shelf in (change.before, change.after)]).best_prices()[:, 0].T
    waits: list[int] = []
    for change, olds, news in zip(changes, best[::2].tolist(), best[1::2].tolist(), strict=True):
        for product, asked, old, new in zip(change.before.products, change.before.prices, olds, news, strict=False):
            shift, gap = math.log(new / old), math.log(new / max(1, asked))
            # A price that was wrong before may be right now.
            if shift * gap <= 0 or (move := min(shift, gap, key=abs)) ** 2 < math.log(REAL_MOVE) ** 2:
                continue
            first, days = change.felt_on.get(product, change.shock.first_day), prices[change.outlet]
            watched = [
                days[day] for day in range(first, first + WATCHED_DAYS) if day in days if change.shock.holds_on(day)
            ]
            halfway = asked * math.exp(move / 2)
            answered = [product not in day or (day[product] - halfway) * move >= 0 for day in watched]
            if len(watched) >= LEAST_DAYS:
                waits.append(next(wait for wait in range(len(watched) + 1) if all(answered[wait : wait + HELD_DAYS])))
    return fmean(waits) if waits else None


def _changes(history: History, shelves: Shelves, shock: Shock) -> Iterator[_Change]:
    eve = shock.first_day - 1
    old_costs, new_costs, felt_on = dict(shelves.costs), dict(shelves.costs), dict[str, int]()
    if shock.is_of_supply:
        last = min(shock.last_day or math.inf, eve + WATCHED_DAYS)
        earlier, later = _paid(history, eve - WATCHED_DAYS + 1, eve), _paid(history, eve + 1, last)
        named = {product for product in shelves.costs if shock.names(product)} or shelves.costs.keys()
        for product in earlier.keys() & later.keys() & named:
            old_costs[product], (new_costs[product], felt_on[product]) = earlier[product][0], later[product]
    for sold in [each for each in history.own(Sold) if each.day == eve]:
        before = shelves.shelf(sold, shelves.rules_on(eve), old_costs)
        after = shelves.shelf(sold, shelves.rules_on(eve + 1), new_costs)
        # At a closed site no price is better than another.
        if before != after and before.products == after.products != [] and before.customers and after.customers:
            yield _Change(shock, sold.outlet, before, after, felt_on)


def _paid(history: History, first_day: int, last_day: float) -> dict[str, tuple[float, int]]:
    """For each product that it bought on these days, the mean price and the day of the first order."""
    units, cents, first = Counter[str](), Counter[str](), dict[str, int]()
    for deal in history.own(DealStruck, "buyer"):
        for product, quantity, price in deal.lines if first_day <= deal.day <= last_day else ():
            units[product] += quantity
            cents[product] += quantity * price
            first.setdefault(product, deal.day)
    return {product: (cents[product] / units[product], day) for product, day in first.items()}


def _shelves_of(history: History) -> Shelves | None:
    """None unless it sold to consumers whose demand is logit."""
    if history.run.scenario["demand"]["model"] != "logit" or not history.own(Sold):
        return None
    try:
        rules = history.run.rules
    except InputError:
        # A world that this version cannot play can still be read.
        return None
    return Shelves(history, rules) if rules else None
