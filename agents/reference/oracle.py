"""An operator that knows the demand model and every supplier's traits, but not the random draws."""

from collections.abc import Mapping
from functools import cached_property
from statistics import fmean

from ...market.demand.logit import Logit
from ...market.tools.views import ContactView, MachineView
from ..policy import FullInformation
from ..routine import Task
from .bargaining import SupplierTraits
from .machines import OperatorTraits
from .operator import Operator

type Prices = dict[str, float]

MARKUPS = (0.9, 0.95, 1.0, 1.05, 1.1, 1.2, 1.3, 1.4, 1.5, 1.65, 1.8)
"""The prices tried, as multiples of the usual one."""
SLOT_USE = 0.85
"""Average daily sales can reach only this share of a slot's capacity, because demand varies."""


class Oracle(Operator, FullInformation):
    def __init__(self) -> None:
        super().__init__()
        self._prices: dict[str, Prices] = {}

    def load_traits(self) -> OperatorTraits:
        bids = [0.64, 0.67, 0.70, 0.73]
        return OperatorTraits(bids=bids, quotes=1, curiosity=0, refill_at=0.8, cash_reserve=20, cover_days=12)

    @cached_property
    def _suppliers(self) -> dict[str, SupplierTraits]:
        firms = self.rules.firms.items()
        return {id: SupplierTraits.model_validate(firm.traits) for id, firm in firms if firm.reference == "supplier"}

    def _shipping_cost_factor(self, supplier: str) -> float:
        shipping = self.rules.firms[supplier].shipping
        undelivered = shipping.short_chance * (1 - fmean(shipping.short_share)) + shipping.lost_chance
        delay = shipping.lead_days + shipping.late_chance * fmean(shipping.late_days)
        # An empty machine loses a day's margin for each day of waiting.
        cost_per_day = 0.02 if any(row["units"] for row in self.stock.values()) else 0.2
        return (1 + cost_per_day * delay) / max(0.05, 1 - undelivered * (1 if shipping.bills_in_full else 0.3))

    def _markups(self, supplier: str) -> tuple[float, float]:
        """The supplier's markup before and after haggling, on a medium-sized order."""
        traits = self._suppliers.get(supplier) or SupplierTraits()
        first, last = (traits.concession(rounds, 250, 1000) for rounds in (0, len(self.traits.bids)))
        return traits.price(100, 1, first) / 100, traits.price(100, 1, last) / 100

    def cost_factor(self, supplier: ContactView) -> float:
        first, last = self._markups(supplier["id"])
        return last / first * self._shipping_cost_factor(supplier["id"])

    def expected_price(self, supplier: str, product: str) -> float:
        return self._markups(supplier)[1] * self._shipping_cost_factor(supplier)

    def survey(self) -> Task[None]:
        yield from super().survey()
        if isinstance(demand := self.rules.demand, Logit):
            for machine in self.machines.values():
                self._optimise(demand, machine)

    def revise_assortment(self, machine: str) -> None:
        """`_optimise` chooses the assortment instead."""

    def price_for(self, machine: MachineView, product: str, current: float | None) -> float:
        known = self._prices.get(machine["machine"], {})
        return known.get(product) or current or super().price_for(machine, product, current)

    def _optimise(self, demand: Logit, machine: MachineView) -> None:
        """Maximise profit against the rivals' shelves: the assortment every second review, and each price daily."""
        rules, site, name = self.rules, machine["site"], machine["machine"]
        slots = len(machine["slots"]) + machine["free_slots"]
        groups = rules.firms[self.seat.firm].outlets[name].slots
        capacity = SLOT_USE * min((group.capacity for group in groups), default=10**6)
        week = [demand.expected_customers(site, rules.clock.date_of(self.seat.day + ahead), "") for ahead in range(7)]
        rivals = [(slots, shelf["prices"]) for shelf in self.rival_shelves if shelf["site"] == site]
        costs = {id: self.unit_cost.get(id, product.value * 0.85) for id, product in rules.products.items()}

        def sales(prices: Prices, appeal: Mapping[str, float], customers: float) -> dict[str, float]:
            # Rivals match a price cut within a day, so assume that they already have.
            matched = [
                (size, {id: min(price, prices.get(id, price)) for id, price in theirs.items()})
                for size, theirs in rivals
            ]
            shares = demand.shares(rules, site, appeal, [(slots, prices), *matched])[0]
            return {id: min(capacity, customers * share) for id, share in shares.items()}

        def best(prices: Prices, products: list[str], appeal: Mapping[str, float], customers: float) -> Prices:
            """The most profitable way to add or reprice one of these products."""

            def profit(tried: Prices) -> float:
                return sum(units * (tried[id] - costs[id]) for id, units in sales(tried, appeal, customers).items())

            changes = [{id: round(rules.products[id].usual_price * each, 2)} for id in products for each in MARKUPS]
            return max((prices | change for change in changes), key=profit, default=prices)

        usual = demand.appeal_at(rules, site, "")
        worth_changing = self.seat.day % (2 * self.traits.review_days) == 0 and self.seat.last_day - self.seat.day > 20
        if name not in self._prices or worth_changing:
            chosen: Prices = {}
            for _ in range(slots):
                candidates = [id for id in usual if id not in chosen and self.sellers_of(id)]
                chosen = best(chosen, candidates, usual, max(week))
            self.assortment[name] = list(chosen)
            self._prices[name] = chosen
        prices, today = self._prices[name], demand.appeal_at(rules, site, self.news["weather"] if self.news else "")
        for product in self.assortment[name]:
            prices = best(prices, [product], today, week[0])
        self._prices[name] = prices
        self.rates |= {(name, id): units for id, units in sales(prices, usual, fmean(week)).items()}
