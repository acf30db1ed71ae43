"""An operator's growth: leasing sites, buying machines, and borrowing for both."""

from typing import NamedTuple

from ...market.tools.views import LeaseView, MessageView, ModelView, SiteView
from ..routine import Task
from .shelves import ShelfPlanner

REVIEW_DAYS = 7
"""Once it has found nothing worth buying, it looks again after this long."""
DAYS_TO_FILL = 2
"""A new machine earns little until its goods have come."""
SAFETY = 1.3
"""An investment must be expected to bring in this many times what the machine loses in value."""
WORKING_DAYS = 3
"""It keeps the cash for this many days of goods."""
MOST_MACHINES = 8
"""It could not keep more of them filled."""
LANDLORD_MINUTES = 40


class Investment(NamedTuple):
    site: SiteView
    model: ModelView
    outlay: float
    gain: float
    """By the end of the run, after rent and the machine's loss of value."""


class Investor(ShelfPlanner):
    def __init__(self) -> None:
        super().__init__()
        self._review_on = 0
        self._lease_offers: dict[str, LeaseView] = {}
        """The landlords' latest, by site."""
        self._awaits_landlord = False

    def invest(self) -> Task[None]:
        """At most one investment a day: the one that gains most for its outlay, as soon as it can be paid for."""
        skills, today = self.traits.skills, self.seat.day
        if not (skills.leases or skills.machines) or today < max(self._review_on, self.traits.invests_from):
            return
        if not self.plans_shelves:
            yield from self.look_at_sites()
        elif self.shops_today and today > 1:
            # The day is too short for both.
            return
        best = max(self._investments(), key=lambda each: each.gain / each.outlay, default=None)
        spare = (yield from self.free_cash()) - self._working_capital()
        if not best:
            self._review_on = today + REVIEW_DAYS
            yield from self._repay(spare - self._working_capital())
        elif best.outlay <= spare + self._credit():
            has_site = best.site["your_machine"] or best.site["tenant"] == self.seat.firm
            if has_site or (yield from self._lease(best.site)):
                yield from self._borrow(best.outlay - spare)
                yield from self.do("buy_machine", site=best.site["site"], model=best.model["model"])
                yield from self.survey()

    def budget(self) -> Task[float]:
        """It borrows for goods too, if its cash would not buy what it is short of."""
        budget = yield from super().budget()
        if self._credit():
            gaps = {name: max(0, self.shortfall(name)) for name in self.products_wanted()}
            cost = sum([units * self.expected_cost(name) for name, units in gaps.items()])
            budget += yield from self._borrow(0.7 * cost - budget)
        return budget

    # Appraisal

    def _investments(self) -> list[Investment]:
        skills, firm = self.traits.skills, self.seat.firm
        models = self.models if skills.machines else sorted(self.models, key=lambda model: model["price"])[:1]
        found: list[Investment] = []
        for site in self.sites.values():
            is_open = site["landlord"] and not site["tenant"] and skills.leases and len(self.machines) < MOST_MACHINES
            if site["your_machine"] in self.machines:
                larger = [
                    each for each in models if skills.machines and each["price"] > self._price_of(site["its_model"])
                ]
                found += [self._appraised(site, model) for model in larger]
            elif is_open or site["tenant"] == firm:
                found += [self._appraised(site, model) for model in models]
        return [each for each in found if each.gain > 0]

    def _appraised(self, site: SiteView, model: ModelView) -> Investment:
        days = (site["let_through_day"] or self.seat.last_day) - self.seat.day + 1
        extra = self._profit_with(site, model) - (
            self.daily_profit(site["your_machine"]) if site["your_machine"] else 0
        )
        rent = 0 if site["tenant"] or site["your_machine"] else site["asking_rent"] or 0
        loss = min(model["price"], model["price"] - model["would_sell_for"] + model["nightly_wear"] * days)
        gain = extra * (days - DAYS_TO_FILL) - SAFETY * loss - rent * days
        return Investment(site, model, max(1, model["price"] - (site["would_sell_for"] or 0)), gain)

    def _profit_with(self, site: SiteView, model: ModelView) -> float:
        """For one day. Without a planner, it expects as much from each visitor as its own machines make."""
        if self.plans_shelves:
            return self.plan(site["site"], model["slots"], model["units_a_slot"]).total(model["slots"])
        visitors = sum([self.visitors(machine["site"], today=False) for machine in self.machines.values()])
        return sum(map(self.daily_profit, self.machines)) / (visitors or 1) * self.visitors(site["site"], today=False)

    def _price_of(self, model: str | None) -> float:
        """A machine that it began with counts as the cheapest model."""
        prices = {each["model"]: each["price"] for each in self.models}
        return prices.get(model or "", min(prices.values()))

    def _working_capital(self) -> float:
        """What it needs for goods, beyond those that it has."""
        costs = {name: self.expected_cost(name) for name in self.products_wanted()}
        lacking = sum(
            [max(0, self.daily_need(name) * WORKING_DAYS - self.position(name)) * cost for name, cost in costs.items()]
        )
        return self.traits.cash_reserve + lacking + sum([self.daily_need(name) * cost for name, cost in costs.items()])

    # The bank

    def _credit(self) -> float:
        return self.bank["can_borrow"] if self.bank and self.traits.skills.loans else 0

    def _borrow(self, wanted: float) -> Task[float]:
        """Returns what it got."""
        if (amount := round(min(wanted, self._credit()), 2)) < 1:
            return 0
        result = yield from self.attempt("borrow", amount=amount)
        self.bank = result.data["bank"] if result.ok else None
        return amount if result.ok else 0

    def _repay(self, spare: float) -> Task[None]:
        if self.bank and (amount := round(min(spare, self.bank["owed"]), 2)) > 0:
            self.bank = (yield from self.do("repay_loan", amount=amount))["bank"]

    # The landlord

    def _lease(self, site: SiteView) -> Task[bool]:
        """Haggle for a lease to the end of the run. Returns whether it has one."""
        name, asking = site["site"], site["asking_rent"] or 0
        for share in self.traits.lease_bids or [1]:
            self._lease_offers.pop(name, None)
            yield from self.do("offer_lease", site=name, rent=max(0.01, round(asking * share, 2)))
            self._awaits_landlord, deadline = True, self.seat.minute + LANDLORD_MINUTES
            while self._awaits_landlord and self.seat.minute < deadline:
                yield from self.do("wait_for_mail", minutes=deadline - self.seat.minute)
                yield from self.handle_mail()
            if name not in self._lease_offers:
                break
        if (offer := self._lease_offers.pop(name, None)) and offer["rent"] <= asking:
            yield from self.attempt("accept_offer", offer_id=offer["offer_id"])
        yield from self.look_at_sites()
        if self.sites[name]["tenant"] is None:
            self._review_on = self.seat.day + REVIEW_DAYS
        return self.sites[name]["tenant"] == self.seat.firm

    def on_message(self, message: MessageView) -> None:
        super().on_message(message)
        if (message["ref"] or "").startswith("L"):
            self._awaits_landlord = False

    def answer_leases(self, offers: list[LeaseView]) -> Task[None]:
        """An offer that it did not ask for is left to lapse."""
        self._lease_offers = {offer["site"]: offer for offer in offers if offer["last_day"] == self.seat.last_day}
        yield from ()
