"""An operator that knows the demand model and every supplier's character, but not the luck."""

import datetime
from collections.abc import Mapping
from statistics import fmean

from ...market.demand.logit import Logit
from ...market.seat import Play, Seat
from ...market.tools.views import ContactView, MachineView
from ..policy import Informed
from ..routine import Task
from .bargaining import SupplierTraits
from .operator import Operator, OperatorTraits

TRAITS = OperatorTraits(
    bids=[0.64, 0.67, 0.70, 0.73], quotes=1, curiosity=0, refill_at=0.8, cash_reserve=20, cover_days=12
)
MARKUPS = (0.9, 0.95, 1.0, 1.05, 1.1, 1.2, 1.3, 1.4, 1.5, 1.65, 1.8)
"""The prices tried, as multiples of the usual one."""
SLOT_USE = 0.85
"""A day's noise keeps average sales under a slot's capacity."""


class Oracle(Operator, Informed):
    def __init__(self) -> None:
        super().__init__(TRAITS)
        self._prices: dict[str, dict[str, float]] = {}
        self._characters: dict[str, SupplierTraits] = {}

    def play(self, seat: Seat) -> Play:
        suppliers = {id: firm for id, firm in self.rules.firms.items() if firm.reference == "supplier"}
        self._characters = {id: SupplierTraits.model_validate(firm.traits) for id, firm in suppliers.items()}
        return super().play(seat)

    def _wastage(self, supplier: str) -> float:
        shipping = self.rules.firms[supplier].shipping
        unpaid_for = shipping.short_chance * (1 - fmean(shipping.short_share)) + shipping.lost_chance
        delay = shipping.lead_days + shipping.late_chance * fmean(shipping.late_days)
        # An empty machine loses a day's margin for each day of waiting.
        impatience = 0.02 if any(row["units"] for row in self.stock.values()) else 0.2
        return (1 + impatience * delay) / max(0.05, 1 - unpaid_for * (1 if shipping.bills_in_full else 0.3))

    def _haggled(self, supplier: str) -> tuple[float, float]:
        """The markup of its first quote, and of its last word, on a middling order."""
        traits = self._characters.get(supplier) or SupplierTraits()
        first, last = (traits.concession(rounds, 250, 1000) for rounds in (0, len(self.traits.bids)))
        return traits.price(100, 1, first) / 100, traits.price(100, 1, last) / 100

    def true_cost(self, supplier: ContactView) -> float:
        first, last = self._haggled(supplier["id"])
        return last / first * self._wastage(supplier["id"])

    def expected_price(self, supplier: str, product: str) -> float:
        return self._haggled(supplier)[1] * self._wastage(supplier)

    def look_around(self) -> Task[None]:
        yield from super().look_around()
        if isinstance(demand := self.rules.demand, Logit):
            for machine in self.machines.values():
                self._optimise(demand, machine)

    def revise_plan(self, machine: str) -> None:
        """It chooses by the demand model instead."""

    def price_for(self, machine: MachineView, product: str, current: float | None) -> float:
        known = self._prices.get(machine["machine"], {})
        return known.get(product) or current or super().price_for(machine, product, current)

    def _optimise(self, demand: Logit, machine: MachineView) -> None:
        """Choose the range now and then, and each day every price in turn, against the rivals' shelves as seen."""
        rules, site, name = self.rules, machine["site"], machine["machine"]
        slots = len(machine["slots"]) + machine["free_slots"]
        capacity = SLOT_USE * min(
            (group.capacity for group in rules.firms[self.seat.firm].outlets[name].slots), default=10**6
        )
        date = rules.clock.start + datetime.timedelta(days=self.seat.day - 1)
        week = [demand.expected_customers(site, date + datetime.timedelta(days=ahead), "") for ahead in range(7)]
        rivals = [(slots, shelf["prices"]) for shelf in self.rival_shelves if shelf["site"] == site]
        costs = {id: self.unit_cost.get(id, product.value * 0.85) for id, product in rules.products.items()}

        def sales(prices: Mapping[str, float], appeal: Mapping[str, float], customers: float) -> dict[str, float]:
            # Rivals answer a cut within a day, so nothing is gained by counting on their present prices.
            matched = [
                (size, {id: min(price, prices.get(id, price)) for id, price in theirs.items()})
                for size, theirs in rivals
            ]
            shares = demand.shares(rules, site, appeal, [(slots, prices), *matched])[0]
            return {id: min(capacity, customers * share) for id, share in shares.items()}

        def profit(prices: Mapping[str, float], appeal: Mapping[str, float], customers: float) -> float:
            return sum(units * (prices[id] - costs[id]) for id, units in sales(prices, appeal, customers).items())

        def best(
            prices: dict[str, float], products: list[str], appeal: Mapping[str, float], customers: float
        ) -> dict[str, float]:
            tried = [
                prices | {id: round(rules.products[id].usual_price * markup, 2)}
                for id in products
                for markup in MARKUPS
            ]
            return max(tried, key=lambda each: profit(each, appeal, customers), default=prices)

        usual = demand.appeal_at(rules, site, "")
        worth_changing = self.seat.day % (2 * self.traits.review_days) == 0 and self.seat.last_day - self.seat.day > 20
        if name not in self._prices or worth_changing:
            chosen: dict[str, float] = {}
            for _ in range(slots):
                chosen = best(
                    chosen, [id for id in usual if id not in chosen and self.sellers_of(id)], usual, max(week)
                )
            self.plan[name] = list(chosen)
            self._prices[name] = chosen
        prices, today = self._prices[name], demand.appeal_at(rules, site, self.news["weather"] if self.news else "")
        for product in self.plan[name]:
            prices = best(prices, [product], today, week[0])
        self._prices[name] = prices
        self.rates |= {(name, id): units for id, units in sales(prices, usual, fmean(week)).items()}
