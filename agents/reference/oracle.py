"""An operator that knows today's demand and every supplier's traits, but not the luck or what is to come."""

from functools import cached_property
from statistics import fmean

from ...market.demand.logit import Logit
from ...market.tools.views import ContactView
from ..planning.shelf import Demand
from ..planning.truth import true_demand
from ..policy import FullInformation
from ..routine import Task
from .bargaining import SupplierTraits
from .machines import MachineOperator
from .operator import Operator
from .operator_traits import OperatorTraits, Skills

WHOLESALERS_COST = 1.2
"""As a multiple of what a product costs to make."""


class Oracle(Operator, FullInformation):
    """It plans as `reference` does with every skill, but from the truth where that has an estimate."""

    swap_margin = 1.05

    def load_traits(self) -> OperatorTraits:
        bids = [0.64, 0.67, 0.70, 0.73]
        skills = Skills(**dict.fromkeys(Skills.model_fields, True))
        return OperatorTraits(skills=skills, bids=bids, lease_bids=[0.6, 0.64, 0.68], curiosity=0, cash_reserve=20)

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
        cost = self.rules.products[product].cost * WHOLESALERS_COST
        return cost * self._markups(supplier)[1] * self._shipping_cost_factor(supplier)

    def demand_at(self, site: str, today: bool) -> Demand:
        if not isinstance(self.rules.demand, Logit):
            return super().demand_at(site, today)
        prices = self.planned_prices.get(site, {})
        held = [name for id, each in self.assortment.items() if self.machines[id]["site"] == site for name in each]
        # Where it has no machine yet, every second product stands in for its range.
        own = {name: prices.get(name, self.usual_price(name)) for name in held or list(self.products)[::2]}
        rivals = [shelf["prices"] for shelf in self.rival_shelves if shelf["site"] == site]
        return true_demand(self.rules, site, self.news["weather"] if today else "", own, rivals)

    def visitors(self, site: str, today: bool) -> float:
        if not isinstance(demand := self.rules.demand, Logit):
            return super().visitors(site, today)
        dates = [self.rules.clock.date_of(self.seat.day + ahead) for ahead in range(1 if today else 7)]
        # A site that is closed today will open again.
        return fmean(demand.expected_customers(site, date, "") for date in dates) or super().visitors(site, today)

    def watch_rivals(self) -> Task[None]:
        yield from MachineOperator.watch_rivals(self) if self.seat.day % 2 else ()
