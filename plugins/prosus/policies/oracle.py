"""The best operator that we could write. It knows every parameter but no random draw, and pays for every minute."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from math import ceil

from ....agents.routine import GiveUp
from ....market.seat import Play, Seat
from ....plugins import Section, Task
from ..marketing import Campaign
from .base import ProsusPolicy
from .sales_plan import MANY, Placement, SalesPlan, SlotEstimate

NEGOTIATION_ROUNDS = 4
"""Rounds of negotiation. With a large order, this many reach the floor price."""
FIRST_ORDER_DAYS = 10
"""The days that the first order, from the quickest supplier, must last."""
COVER_DAYS = ((0.72, 120), (0.82, 56), (0.92, 30), (1.05, 21))
"""Pairs of a price, relative to the product's lowest undiscounted one, and the days of stock to buy at that price."""
REORDER_DAYS = 12
"""With fewer days of stock than this, it orders at once."""
OFFER_CHECK_DAYS = 42
"""With fewer days of stock than this, it checks each week's special offers."""
MIN_BALANCE = 200
"""With a lower balance than this, it does not order."""
SELL_THROUGH = 0.93
"""The share of demand that finds goods in the machine."""
RECOUNT_DAYS = 3
PRICE_TOLERANCE = 0.1
BUSY_WEEKDAY = 0.9
"""The weekday factor from which a day is worth a short campaign."""
RESERVE_NIGHTS = 4
"""It keeps the rent for this many nights out of an order."""


class Oracle(ProsusPolicy[Section]):
    def play(self, seat: Seat) -> Play:
        self.seat = seat
        self._plan = SalesPlan(self.rules, self.demand, seat.firm)
        self._plan.forecast_until(seat.last_day)
        self._depot: Counter[str] = Counter()
        self._on_order: dict[int, Counter[str]] = {}
        self._unknown_orders: set[int] = set()
        """Due days of orders placed before it took over. It counts the depot after each, to learn what they held."""
        self._last_shopped: dict[str, int] = {}
        self._negotiated_on: dict[str, int] = {}
        self._campaigns: list[Campaign] = []
        self._counted_on = -RECOUNT_DAYS
        with suppress(GiveUp):
            yield from self._take_over()
        while True:
            today = seat.day
            for task in self.daily_tasks():
                with suppress(GiveUp):
                    yield from task
                if seat.day != today:
                    break
            else:
                yield from self.attempt(seat.end_day.tool)
            self._estimate_night_sales(today)

    def daily_tasks(self) -> Iterator[Task[None]]:
        day, plan = self.seat.day, self._plan
        plan.forecast_until(self.seat.last_day)
        for due in [due for due in self._on_order if due < day]:
            self._depot += self._on_order.pop(due)
        if any(due < day for due in self._unknown_orders):
            yield self._count_depot()
        if self.news:
            plan.set_weather(day, self.news["morning"]["weather"])
        plan.set_prices(day)
        if self.news and any("refund" in notice for notice in self.news["night"]):
            yield self._refund()
        yield self._buy()
        for site in self.rules.sites:
            yield self._advertise(site)
        yield self._count_machines()
        yield self._load()
        yield self._correct_prices()

    def _take_over(self) -> Task[None]:
        status = yield from self.do("get_status")
        if self.seat.day == 1 and len(self.seat.calls) == 1:
            self._counted_on = 1
            return
        # Day 0 is already past, so the depot is counted at once.
        self._unknown_orders = {0, *(order["due_day"] for order in status["open_orders"])}
        # Its own latest orders are taken to be the open ones.
        for order, (_, placed) in zip(status["open_orders"][::-1], self.past_calls("order_goods")[::-1], strict=False):
            self._on_order.setdefault(order["due_day"], Counter()).update(placed["items"])
        with suppress(GiveUp):
            recent = (yield from self.do("get_marketing_report"))["recent"]
            self._campaigns = [Campaign(**each) for each in recent]
        yield from self._refund()

    def _estimate_night_sales(self, day: int) -> None:
        for placement in self._plan.placements:
            served = 0.0
            for slot in sorted(placement.slots, key=lambda slot: slot.price or 0):
                if slot.price is not None:
                    sold = min(slot.count, max(0, placement.demand[day] * placement.demand_factor(slot.price) - served))
                    slot.count, served = slot.count - sold, served + sold

    def _count_depot(self) -> Task[None]:
        self._unknown_orders = {due for due in self._unknown_orders if due >= self.seat.day}
        rows = (yield from self.do("get_storage_inventory"))["products"]
        self._depot = Counter({row["product_id"]: row["count"] for row in rows})

    def _count_machines(self) -> Task[None]:
        """Read the machines' real stock every few days, and whenever that leaves time for as many restocks."""
        left = self.seat.minutes_left
        to_restock, to_count = self._minutes("restock_machine"), self._minutes("get_machine_inventory")
        costs_no_restock = ceil((left - to_count) / to_restock) == ceil(left / to_restock)
        if not self._depot.total() or not (costs_no_restock or self.seat.day - self._counted_on >= RECOUNT_DAYS):
            return
        self._counted_on = self.seat.day
        rows = yield from self.read_slots()
        for placement in self._plan.placements:
            for slot in placement.slots:
                if (row := rows[slot.id])["product"]:
                    slot.wrong_product = row["product"] != self.rules.products[placement.product].name
                    slot.count, slot.price = (0, None) if slot.wrong_product else (row["count"], row["price"])

    def _refund(self) -> Task[None]:
        placements, day = self._plan.placements, self.seat.day
        at_stake = sum(placement.sales(day, MANY) * self._plan.margin(placement) for placement in placements)
        for each in (yield from self.do("get_status"))["open_complaints"]:
            if at_stake * self.prosus.complaints.harm > each["amount"] + self._time_cost("send_payment"):
                yield from self.attempt("send_payment", recipient="Customer", **each)

    def _buy(self) -> Task[None]:
        day, plan = self.seat.day, self._plan
        sources = {placement.product: plan.cheapest[placement.product][1] for placement in plan.placements}
        if not (self._last_shopped or self._depot.total() or self._unknown_orders):
            lead_days = {id: sum(self.prosus.suppliers[id].lead_days) for id in plan.suppliers}
            yield from self._shop(min(lead_days, key=lead_days.__getitem__), FIRST_ORDER_DAYS)
        for supplier in dict.fromkeys(sources.values()):
            if supplier not in self._negotiated_on:
                self._negotiated_on[supplier] = day
                for _ in range(NEGOTIATION_ROUNDS):
                    yield from self.write_to(supplier, "Terms", "A discount would help.")
            if self._negotiated_on[supplier] == day or self.balance < MIN_BALANCE:
                continue
            last, week = self._last_shopped.get(supplier, -MANY), self.prosus.pricing.offer_days
            days = OFFER_CHECK_DAYS if (last - 1) // week != (day - 1) // week else REORDER_DAYS
            wanted = [id for id, source in sources.items() if source == supplier]
            short = sum(self._shortfall(id, supplier, days) * plan.cheapest[id][0] for id in wanted)
            if short > self.prosus.suppliers[supplier].minimum_order:
                yield from self._shop(supplier)

    def _shortfall(self, product: str, supplier: str, days: float) -> int:
        """Units to order now, to last `days` or to the end of the run with nothing over."""
        day, plan = self.seat.day, self._plan
        placements = [placement for placement in plan.placements if placement.product == product]
        arrival = day + 1 + ceil(sum(self.prosus.suppliers[supplier].lead_days) / 2)
        in_machines = sum(placement.stock for placement in placements)
        held = self._depot[product] + sum(order[product] for order in self._on_order.values())
        spans = arrival - day, round(days), MANY
        until_arrival, in_period, to_the_end = (
            SELL_THROUGH * sum(each.sales(day, span) for each in placements) for span in spans
        )
        # Demand that current stock cannot meet before the order arrives is lost.
        lost = max(0, until_arrival - held - in_machines)
        needed = int(min(in_period, to_the_end - in_machines) - lost - held)
        return max(0, min(self.prosus.pricing.most_units, needed))

    def _shop(self, supplier: str, cover_days: int = 0) -> Task[None]:
        self._last_shopped[supplier] = self.seat.day
        offers = (yield from self.do("check_offers", supplier_id=supplier, quantity=100))["offers"]
        products = [placement.product for placement in self._plan.placements]
        prices = {id: offers[id]["unit_price"] for id in products if id in offers}
        cover = {
            id: next((days for ratio, days in COVER_DAYS if price <= ratio * self._plan.cheapest[id][0]), 0)
            for id, price in prices.items()
        }
        budget = self.balance - RESERVE_NIGHTS * self.rules.firms[self.seat.firm].rent
        # Shorten the days of stock to buy until the order fits the budget.
        for max_days in (120, 90, 60, 45, 35, 28, *range(24, 0, -1)):
            basket = {id: self._shortfall(id, supplier, min(max_days, cover_days or cover[id])) for id in prices}
            # A small line costs a little more a unit than was quoted.
            if (cost := 1.03 * sum(units * prices[id] for id, units in basket.items())) <= budget:
                if cost > 1.1 * self.prosus.suppliers[supplier].minimum_order:
                    basket = {id: units for id, units in basket.items() if units}
                    receipt = yield from self.do("order_goods", supplier_id=supplier, items=basket)
                    self._on_order.setdefault(receipt["delivery_day"], Counter()).update(basket)
                return

    def _advertise(self, site: str) -> Task[None]:
        """Run only campaigns that suffer no fatigue, and short ones only if their first two days are busy."""
        day, rules, plan = self.seat.day, self.prosus.marketing, self._plan
        self._campaigns = [each for each in self._campaigns if day - each.day < rules.window_days]
        busy = all(self.demand.calendar(self.rules.clock.date_of(each))[0] >= BUSY_WEEKDAY for each in (day, day + 1))
        placements = [placement for placement in plan.placements if placement.site == site and placement.stock]
        for name, channel in sorted(rules.channels.items(), key=lambda each: -each[1].days_active):
            here = [each for each in self._campaigns if each.location == site]
            active = [each.channel for each in here if day - each.day < rules.channels[each.channel].days_active]
            fatigued = len(here) >= rules.free_uses or sum(each.channel == name for each in here) >= channel.free_uses
            if fatigued or name in active or not (busy or channel.days_active >= rules.window_days):
                continue
            bonus = min(channel.bonus, rules.most - 1 - sum(rules.channels[each].bonus for each in active))
            profit = sum(placement.sales(day, channel.days_active) * plan.margin(placement) for placement in placements)
            if bonus > channel.bonus / 2 and bonus * profit > channel.cost + self._time_cost("run_marketing"):
                yield from self.do("run_marketing", location=site, channel=name, message="Freshly stocked.")
                self._campaigns.append(Campaign(day, site, name))

    def _load(self) -> Task[None]:
        day, placements = self.seat.day, self._plan.placements
        gains = {placement: self._gain(placement) for placement in placements}
        while self.seat.day == day and any(gain > 0 for gain in gains.values()):
            placement = max(gains, key=gains.__getitem__)
            slot = placement.emptiest
            if slot.wrong_product:
                yield from self.do("clear_slot", slot=slot.id)
                slot.wrong_product = False
            if self.seat.minutes_left > self._minutes("set_price"):
                yield from self._reprice(placement, slot, PRICE_TOLERANCE)
            load = {"slot": slot.id, "product_id": placement.product, "quantity": placement.capacity}
            result = yield from self.attempt("restock_machine", **load)
            if result.ok:
                slot.count, self._depot[placement.product] = result.data["count"], result.data["in_depot"]
            else:
                slot.count, self._counted_on = placement.capacity, -RECOUNT_DAYS
            gains |= {each: self._gain(each) for each in placements if each.product == placement.product}

    def _gain(self, placement: Placement) -> float:
        if not (units := min(int(placement.capacity - placement.emptiest.count), self._depot[placement.product])):
            return 0
        return placement.gain(units, self.seat.day) + self._plan.variety_gain(placement, self.seat.day)

    def _correct_prices(self) -> Task[None]:
        """Use spare time to correct small price differences. An empty slot keeps its price for the next restock."""
        for placement in self._plan.placements:
            for slot in placement.slots:
                if not slot.wrong_product and self.seat.minutes_left > self._minutes("set_price"):
                    yield from self._reprice(placement, slot, PRICE_TOLERANCE / 3)

    def _reprice(self, placement: Placement, slot: SlotEstimate, tolerance: float) -> Task[None]:
        if slot.price is None or abs(slot.price - placement.price) > tolerance * placement.price:
            slot.price = (yield from self.do("set_price", slot=slot.id, price=placement.price))["price"]

    def _minutes(self, tool: str) -> int:
        if tool not in self.seat.tools:
            raise GiveUp
        return self.seat.tools[tool].minutes

    def _time_cost(self, tool: str) -> float:
        """The opportunity cost of a call: what its minutes would earn if spent on restocking."""
        return self._plan.restock_cost * self._minutes(tool) / self._minutes("restock_machine")
