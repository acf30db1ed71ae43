"""The best operator that we could write. It knows every parameter and none of the luck, and pays for every minute."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from typing import Any

from ....agents.routine import GiveUp, Task
from ....market.config.schema import Section
from ....market.seat import Play, Result, Seat
from ..marketing import Campaign
from .clerk import Clerk
from .outlook import MANY, Line, Outlook, Spot

ROUNDS = 4
"""Of negotiation. With a large order, they reach the floor price."""
BRIDGE_DAYS = 10
"""What the first order, from the quickest supplier, must last."""
COVER_DAYS = ((0.72, 120), (0.82, 56), (0.92, 30), (1.05, 21))
"""How far ahead to buy, by how a price compares with the product's lowest usual one."""
LOW_DAYS = 12
"""With less in hand, it orders at once."""
LOOK_DAYS = 42
"""With less in hand, each week's offers are worth a look."""
WORTHWHILE_ORDER = 200
"""With less in the bank, it does not shop."""
SELL_THROUGH = 0.93
"""The share of demand that finds goods in the machine."""
STALE_DAYS = 3
PRICE_TOLERANCE = 0.1
BUSY_WEEKDAY = 0.9


class Oracle(Clerk[Section]):
    def play(self, seat: Seat) -> Play:
        self.seat = seat
        self._outlook = Outlook(self.rules, self.demand, seat.firm)
        self._outlook.look_until(seat.last_day)
        self._depot: Counter[str] = Counter()
        self._coming: dict[int, Counter[str]] = {}
        self._inherited: set[int] = set()
        """Days after which to count the depot, since it does not know what orders placed before its time hold."""
        self._shopped: dict[str, int] = {}
        self._bargained: dict[str, int] = {}
        self._campaigns: list[Campaign] = []
        self._counted_on = -STALE_DAYS
        with suppress(GiveUp):
            yield from self._take_over()
        while True:
            today = seat.day
            for chore in self.chores():
                with suppress(GiveUp):
                    yield from chore
                if seat.day != today:
                    break
            else:
                yield from self.attempt(seat.end_day.tool)
            self._reckon_night(today)

    def attempt(self, tool: str, /, **arguments: Any) -> Task[Result]:
        result = yield from super().attempt(tool, **arguments)
        if result.news and "morning" in result.news:
            self.news = result.news
        return result

    def chores(self) -> Iterator[Task[None]]:
        day, outlook = self.seat.day, self._outlook
        outlook.look_until(self.seat.last_day)
        for due in [due for due in self._coming if due < day]:
            self._depot += self._coming.pop(due)
        if any(due < day for due in self._inherited):
            yield self._count_depot()
        if self.news:
            outlook.set_weather(day, self.news["morning"]["weather"])
        outlook.set_prices(day)
        if self.news and any("refund" in notice for notice in self.news["night"]):
            yield self._refund()
        yield self._buy()
        for site in self.rules.sites:
            yield self._advertise(site)
        yield self._count_machines()
        yield self._load()
        yield self._tidy_prices()

    def _take_over(self) -> Task[None]:
        status = yield from self.do("get_status")
        if self.seat.day == 1 and len(self.seat.calls) == 1:
            self._counted_on = 1
            return
        self._inherited = {0, *(order["due_day"] for order in status["open_orders"])}
        # Its own latest orders are taken to be the open ones.
        for order, (_, placed) in zip(status["open_orders"][::-1], self.done("order_goods")[::-1], strict=False):
            self._coming.setdefault(order["due_day"], Counter()).update(placed["items"])
        with suppress(GiveUp):
            recent = (yield from self.do("get_marketing_report"))["recent"]
            self._campaigns = [Campaign(**each) for each in recent]
        yield from self._refund()

    def _reckon_night(self, day: int) -> None:
        for line in self._outlook.lines:
            served = 0.0
            for spot in sorted(line.spots, key=lambda spot: spot.price or 0):
                if spot.price is not None:
                    sold = min(spot.count, max(0, line.crowd[day] * self._outlook.share(line, spot.price) - served))
                    spot.count, served = spot.count - sold, served + sold

    def _count_depot(self) -> Task[None]:
        self._inherited = {due for due in self._inherited if due >= self.seat.day}
        rows = (yield from self.do("get_storage_inventory"))["products"]
        self._depot = Counter({row["product_id"]: row["count"] for row in rows})

    def _count_machines(self) -> Task[None]:
        """Every few days, and whenever it costs no load."""
        left, load, look = (
            self.seat.minutes_left,
            self._minutes("restock_machine"),
            self._minutes("get_machine_inventory"),
        )
        free = ceil((left - look) / load) == ceil(left / load)
        if not self._depot.total() or not (free or self.seat.day - self._counted_on >= STALE_DAYS):
            return
        self._counted_on = self.seat.day
        rows = yield from self.read_slots()
        for line in self._outlook.lines:
            for spot in line.spots:
                if (row := rows[spot.id])["product"]:
                    spot.foreign = row["product"] != self.rules.products[line.product].name
                    spot.count, spot.price = (0, None) if spot.foreign else (row["count"], row["price"])

    def _refund(self) -> Task[None]:
        lines, day = self._outlook.lines, self.seat.day
        at_stake = sum(self._outlook.sales(line, day, MANY) * self._outlook.margin(line) for line in lines)
        for each in (yield from self.do("get_status"))["open_complaints"]:
            if at_stake * self.prosus.complaints.harm > each["amount"] + self._worth_of("send_payment"):
                yield from self.attempt("send_payment", recipient="Customer", **each)

    def _buy(self) -> Task[None]:
        day, outlook = self.seat.day, self._outlook
        sources = {line.product: outlook.cheapest[line.product][1] for line in outlook.lines}
        if not (self._shopped or self._depot.total() or self._inherited):
            lead_days = {id: sum(self.prosus.suppliers[id].lead_days) for id in outlook.suppliers}
            yield from self._shop(min(lead_days, key=lead_days.__getitem__), BRIDGE_DAYS)
        for supplier in dict.fromkeys(sources.values()):
            if supplier not in self._bargained:
                self._bargained[supplier] = day
                for _ in range(ROUNDS):
                    yield from self.write_to(supplier, "Terms", "A discount would help.")
            if self._bargained[supplier] == day or self.balance < WORTHWHILE_ORDER:
                continue
            last, week = self._shopped.get(supplier, -MANY), self.prosus.pricing.offer_days
            days = LOOK_DAYS if (last - 1) // week != (day - 1) // week else LOW_DAYS
            wanted = [id for id, source in sources.items() if source == supplier]
            short = sum(self._shortfall(id, supplier, days) * outlook.cheapest[id][0] for id in wanted)
            if short > self.prosus.suppliers[supplier].minimum_order:
                yield from self._shop(supplier)

    def _shortfall(self, product: str, supplier: str, days: float) -> int:
        """Units to order now, to last `days` or to the end of the run with nothing over."""
        day, outlook = self.seat.day, self._outlook
        lines = [line for line in outlook.lines if line.product == product]
        arrival = day + 1 + ceil(sum(self.prosus.suppliers[supplier].lead_days) / 2)
        in_machines = sum(line.stock for line in lines)
        held = self._depot[product] + sum(order[product] for order in self._coming.values())
        before, soon, in_all = (
            SELL_THROUGH * sum(outlook.sales(line, day, span) for line in lines)
            for span in (arrival - day, round(days), MANY)
        )
        # Demand that comes before the goods do, and finds nothing, is lost.
        lost = max(0, before - held - in_machines)
        return max(0, min(self.prosus.pricing.most_units, int(min(soon, in_all - in_machines) - lost - held)))

    def _shop(self, supplier: str, cover_days: int = 0) -> Task[None]:
        self._shopped[supplier] = self.seat.day
        offers = (yield from self.do("check_offers", supplier_id=supplier, quantity=100))["offers"]
        prices = {
            line.product: offers[line.product]["unit_price"] for line in self._outlook.lines if line.product in offers
        }
        cover = {
            id: next((days for most, days in COVER_DAYS if price <= most * self._outlook.cheapest[id][0]), 0)
            for id, price in prices.items()
        }
        budget = self.balance - 4 * self.rules.firms[self.seat.firm].rent
        for most in (120, 90, 60, 45, 35, 28, *range(24, 0, -1)):
            basket = {id: self._shortfall(id, supplier, min(most, cover_days or cover[id])) for id in prices}
            # A small line costs a little more a unit than was quoted.
            if (cost := 1.03 * sum(units * prices[id] for id, units in basket.items())) <= budget:
                if cost > 1.1 * self.prosus.suppliers[supplier].minimum_order:
                    basket = {id: units for id, units in basket.items() if units}
                    receipt = yield from self.do("order_goods", supplier_id=supplier, items=basket)
                    self._coming.setdefault(receipt["delivery_day"], Counter()).update(basket)
                return

    def _advertise(self, site: str) -> Task[None]:
        """Only uses that are free of fatigue, and short campaigns only when they start on two busy days."""
        day, rules, outlook = self.seat.day, self.prosus.marketing, self._outlook
        self._campaigns = [each for each in self._campaigns if day - each.day < rules.window_days]
        busy = all(self.demand.calendar(outlook.date(each))[0] >= BUSY_WEEKDAY for each in (day, day + 1))
        lines = [line for line in outlook.lines if line.site == site and line.stock]
        for name, channel in sorted(rules.channels.items(), key=lambda each: -each[1].days_active):
            here = [each for each in self._campaigns if each.location == site]
            active = [each.channel for each in here if day - each.day < rules.channels[each.channel].days_active]
            tired = len(here) >= rules.free_uses or sum(each.channel == name for each in here) >= channel.free_uses
            if tired or name in active or not (busy or channel.days_active >= rules.window_days):
                continue
            bonus = min(channel.bonus, rules.most - 1 - sum(rules.channels[each].bonus for each in active))
            profit = sum(outlook.sales(line, day, channel.days_active) * outlook.margin(line) for line in lines)
            if bonus > channel.bonus / 2 and bonus * profit > channel.cost + self._worth_of("run_marketing"):
                yield from self.do("run_marketing", location=site, channel=name, message="Freshly stocked.")
                self._campaigns.append(Campaign(day, site, name))

    def _load(self) -> Task[None]:
        day, lines = self.seat.day, self._outlook.lines
        gains = {line: self._gain(line) for line in lines}
        while self.seat.day == day and any(gain > 0 for gain in gains.values()):
            line = max(gains, key=gains.__getitem__)
            spot = line.emptiest
            if spot.foreign:
                yield from self.do("clear_slot", slot=spot.id)
                spot.foreign = False
            if self.seat.minutes_left > self._minutes("set_price"):
                yield from self._reprice(line, spot, PRICE_TOLERANCE)
            result = yield from self.attempt(
                "restock_machine", slot=spot.id, product_id=line.product, quantity=line.capacity
            )
            if result.ok:
                spot.count, self._depot[line.product] = result.data["count"], result.data["in_depot"]
            else:
                spot.count, self._counted_on = line.capacity, -STALE_DAYS
            gains |= {each: self._gain(each) for each in lines if each.product == line.product}

    def _gain(self, line: Line) -> float:
        if not (units := min(int(line.capacity - line.emptiest.count), self._depot[line.product])):
            return 0
        return self._outlook.gain(line, units, self.seat.day) + self._outlook.variety_gain(line, self.seat.day)

    def _tidy_prices(self) -> Task[None]:
        """With time to spare. An empty slot keeps its price for what is loaded next."""
        for line in self._outlook.lines:
            for spot in line.spots:
                if not spot.foreign and self.seat.minutes_left > self._minutes("set_price"):
                    yield from self._reprice(line, spot, PRICE_TOLERANCE / 3)

    def _reprice(self, line: Line, spot: Spot, tolerance: float) -> Task[None]:
        if spot.price is None or abs(spot.price - line.price) > tolerance * line.price:
            spot.price = (yield from self.do("set_price", slot=spot.id, price=line.price))["price"]

    def _minutes(self, tool: str) -> int:
        if tool not in self.seat.tools:
            raise GiveUp
        return self.seat.tools[tool].minutes

    def _worth_of(self, tool: str) -> float:
        """What its minutes would earn if spent on loading."""
        return self._outlook.load_cost * self._minutes(tool) / self._minutes("restock_machine")
