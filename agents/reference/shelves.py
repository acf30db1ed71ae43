"""An operator that plans each machine's range and prices from what it believes would sell."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...market.tools.views import LoanView, MachineView, ModelView, SiteView
from ..planning.estimates import DemandEstimates
from ..planning.shelf import Array, Demand, ShelfPlan, plan_shelf, revised_range, trial_markups
from ..routine import GiveUp, Task
from .vigilance import VigilantOperator

USUAL_VISITORS = 200
"""Stands in for the number in a market that does not tell it."""
USUAL_CAPACITY, USUAL_COST = 16, 0.4
"""Its guesses at an empty machine's slots, and at an unbought product's cost as a share of the usual price."""
FIRST_GUESS = 0.03
"""The units of a product that it expects to sell to one visitor, before anything has sold."""
WITHOUT_RIVALS = 1.7
"""How much more it expects to sell to a visitor at a site that it has to itself."""
FORGETTING = 0.035
"""With the skill `drift`, the share of their weight that past sales lose each day."""
SHOPPING_DAYS, SWAPS = 3, 2
"""Once in so many days it reviews each machine's range, changes at most so many products, and buys goods."""
HAGGLING_MINUTES = 130
"""With less of the day left, it takes a supplier's price, and visits no machine while it waits."""
WORTH_A_VISIT = 3
"""The units of sales that must be at risk."""


class ShelfPlanner(VigilantOperator):
    """With neither of the skills `prices` and `range`, it runs its machines by the rules of thumb that it inherits."""

    optimism, price_trials, swap_margin = 0.8, 0.2, 1.2
    """How far doubt raises a product's value, and moves its price. And how much better a new product must be."""

    def __init__(self) -> None:
        super().__init__()
        self.sites: dict[str, SiteView] = {}
        self.models: list[ModelView] = []
        """The machines that it could buy."""
        self.bank: LoanView | None = None
        self.planned_prices: dict[str, dict[str, float]] = {}
        self._on_sale: dict[tuple[str, str], float] = {}
        """Its latest price, by machine and product, from which it learns even if nothing sold."""
        self._by_weekday: defaultdict[str, dict[int, float]] = defaultdict(dict)
        """Each site's latest visitors on each day of the week."""
        self._units_a_day = 0.0
        """What it expects all its machines to sell."""
        self._learnt_through = 0
        self._shopped_on = -SHOPPING_DAYS

    @property
    def plans_shelves(self) -> bool:
        return self.traits.skills.prices or self.traits.skills.range

    @property
    def shops_today(self) -> bool:
        return self.seat.day >= self._shopped_on + SHOPPING_DAYS

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.products)}

    @cached_property
    def _usual_prices(self) -> Array:
        return np.array([self.usual_price(name) for name in self.products])

    @cached_property
    def _estimates(self) -> DemandEstimates:
        return DemandEstimates(len(self.products), FIRST_GUESS)

    # What it believes

    def demand_at(self, site: str, today: bool) -> Demand:
        """For a site where it has no machine, it expects what it has seen at one where it has."""
        own = [machine["site"] for machine in self.machines.values()]
        if site in own or not own:
            return self._estimates.demand(site)
        seen = self._estimates.demand(own[-1])
        is_shared = own[-1] not in self.sites or not self.sites[own[-1]]["landlord"]
        return replace(seen, per_visitor=seen.per_visitor * (WITHOUT_RIVALS if is_shared else 1))

    def visitors(self, site: str, today: bool) -> float:
        usual = (self.sites[site]["usual_visitors"] if site in self.sites else None) or USUAL_VISITORS
        seen = self._by_weekday[site]
        if today:
            return seen.get(self.seat.day % 7, usual)
        return (sum(seen.values()) + usual * (8 - len(seen))) / 8

    def learn_from_last_night(self) -> Task[None]:
        if self._learnt_through >= self.seat.day - 1:
            return
        sales = yield from self.all_pages("view_sales", "sales", days=1)
        self._learnt_through = self.seat.day - 1
        if self.traits.skills.drift:
            self._estimates.forget(FORGETTING)
        for site, view in self.sites.items():
            # A closed site says nothing of its usual days.
            if view["visitors_yesterday"]:
                self._by_weekday[site][self._learnt_through % 7] = view["visitors_yesterday"]
        for row in [row for row in sales if row["days_on_sale"] and row["machine"] in self.machines]:
            site, product, units = self.machines[row["machine"]]["site"], row["product"], row["units"]
            visitors = self.sites[site]["visitors_yesterday"] if site in self.sites else None
            if price := row["revenue"] / units if units else self._on_sale.get((row["machine"], product)):
                markup, visitors = price / self.usual_price(product), USUAL_VISITORS if visitors is None else visitors
                self._estimates.observe(site, self._rows[product], markup, units, visitors, bool(row["days_sold_out"]))

    # What it plans

    def plan(self, site: str, slots: int, capacity: float, today: bool = False) -> ShelfPlan:
        guesses = zip(self.products, (self._usual_prices * USUAL_COST).tolist(), strict=True)
        costs = np.array([self.unit_cost.get(name, guess) for name, guess in guesses])
        fixed = None if self.traits.skills.prices else np.full(len(costs), self.traits.pricing.level)
        demand, visitors = self.demand_at(site, today), max(1, self.visitors(site, today))
        return plan_shelf(demand, self._usual_prices, costs, visitors, slots, capacity, fixed)

    def size_of(self, machine: MachineView) -> tuple[int, float]:
        """Its slots, and the units that each holds."""
        capacities = [slot["capacity"] or math.inf for slot in machine["slots"]]
        return len(capacities) + machine["free_slots"], min(capacities, default=USUAL_CAPACITY)

    def survey(self) -> Task[None]:
        if self.plans_shelves and not self.products:
            raise GiveUp
        if self.plans_shelves and "list_sites" in self.seat.tools:
            yield from self.look_at_sites()
        yield from super().survey()

    def look_at_sites(self) -> Task[None]:
        pages = yield from self.pages("list_sites")
        self.models, self.bank = pages[0]["machines_for_sale"], pages[0]["bank"]
        self.sites = {row["site"]: row for page in pages for row in page["sites"]}

    def review_machines(self) -> Task[None]:
        if self.plans_shelves:
            yield from self.learn_from_last_night()
            for machine in self.machines.values():
                self._plan_machine(machine, is_due=self.shops_today)
        else:
            yield from super().review_machines()
        stocked = [(name, each) for name, products in self.assortment.items() for each in products]
        self._units_a_day = sum([self.rates.get(each, 0) for each in stocked])

    def _plan_machine(self, machine: MachineView, is_due: bool) -> None:
        name, site, names = machine["machine"], machine["site"], list(self.products)
        slots, capacity = self.size_of(machine)
        if is_due or len(self.assortment.get(name, ())) != slots:
            usual = self.plan(site, slots, capacity)
            self.assortment[name] = self._choose_range(machine, usual, slots)
            self.rates |= {(name, product): units for product, units in zip(names, usual.units.tolist(), strict=True)}
        best, demand = self.plan(site, slots, capacity, today=True).markups, self.demand_at(site, today=True)
        prices = self._usual_prices * trial_markups(best, demand, self.seat.day, self.price_trials)
        self.planned_prices[site] = dict(zip(names, prices.round(2).clip(0.01).tolist(), strict=True))

    def _choose_range(self, machine: MachineView, plan: ShelfPlan, slots: int) -> list[str]:
        if not self.traits.skills.range:
            choices = [*self.assortment.get(machine["machine"], ()), *self.first_assortment(machine)]
            return list(dict.fromkeys(choices))[:slots]
        days_left, names = self.seat.last_day - self.seat.day, list(self.products)
        held = self.assortment.get(machine["machine"]) or [slot["product"] for slot in machine["slots"]]
        values = plan.profits * (
            1 + self.optimism * min(1, days_left / 20) * self.demand_at(machine["site"], False).level_doubt
        )
        # Near the end, a product that it does not have could no longer pay for its delivery.
        can_buy = days_left > min(6, self.seat.last_day // 4)
        available = [
            row for row, name in enumerate(names) if self.position(name) or (can_buy and self.sellers_of(name))
        ]
        rows = [self._rows[name] for name in held]
        return [names[row] for row in revised_range(rows, values, available, slots, SWAPS, self.swap_margin)]

    def daily_profit(self, machine: str) -> float:
        if not self.plans_shelves:
            return super().daily_profit(machine)
        slots, capacity = self.size_of(self.machines[machine])
        return self.plan(self.machines[machine]["site"], slots, capacity).total(slots)

    # What it does

    def watch_rivals(self) -> Task[None]:
        if not self.traits.skills.prices or self.seat.day % 7 == 1:
            yield from super().watch_rivals()

    def price_for(self, machine: MachineView, product: str, current: float | None) -> float:
        planned = self.planned_prices.get(machine["site"], {}).get(product) if self.traits.skills.prices else None
        price = self._on_sale[machine["machine"], product] = planned or super().price_for(machine, product, current)
        return price

    def route(self) -> list[MachineView]:
        """The day may be too short for them all, so those that would lose most sales come first."""
        machines = super().route()
        return (
            sorted(machines, key=lambda each: -self._sales_at_risk(each, self.products))
            if self.plans_shelves
            else machines
        )

    def is_worth_a_visit(self, machine: MachineView, room: dict[str, int], full: dict[str, int]) -> bool:
        if not self.plans_shelves:
            return super().is_worth_a_visit(machine, room, full)
        return self._sales_at_risk(machine, [name for name in room if room[name] > 0]) > WORTH_A_VISIT

    def reorder(self) -> Task[None]:
        if not self.plans_shelves:
            yield from super().reorder()
            return
        # Prices first, since they take little time and the day may run out.
        for machine in self.unvisited:
            yield from self.set_prices(machine)
        if self.shops_today:
            yield from super().reorder()
            self._shopped_on = self.seat.day

    def has_time_to_haggle(self) -> bool:
        return not self.plans_shelves or self.seat.minutes_left > HAGGLING_MINUTES

    def is_running_low(self, product: str) -> bool:
        if not self.plans_shelves:
            return super().is_running_low(product)
        return self.position(product) < self.daily_need(product) * (self.days_left_to_reorder(product) + SHOPPING_DAYS)

    def wait_for_suppliers(self, minutes: int) -> Task[None]:
        if self.unvisited and self.plans_shelves and self.seat.minutes_left > HAGGLING_MINUTES:
            yield from self.visit(self.unvisited.pop(0))
            minutes = 1
        yield from super().wait_for_suppliers(minutes)

    def _sales_at_risk(self, machine: MachineView, products: Iterable[str]) -> float:
        """The units of these that it could miss on a busy day, if the machine stayed as it is."""
        name, site = machine["machine"], machine["site"]
        left = {slot["product"]: slot["units"] for slot in machine["slots"]}
        busy = self.visitors(site, today=True) / max(1, self.visitors(site, today=False))
        rates = [
            (self.rate(name, each) * busy, left.get(each, 0)) for each in products if each in self.assortment[name]
        ]
        return sum([max(0, rate + 2 * math.sqrt(rate) + 1 - units) for rate, units in rates])

    def days_to_cover(self, product: str) -> float:
        """With the skill `logistics`, it buys for fewer days than would overflow its storage."""
        days, limit = super().days_to_cover(product), self.storage_limit
        if not (limit and self.traits.skills.logistics) or days != self.traits.cover_days:
            return days
        return min(days, max(SHOPPING_DAYS + 4, 4 + limit["units"] / (self._units_a_day or 1)))
