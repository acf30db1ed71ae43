"""Running vending machines: estimate demand from sales, choose the assortment, set prices, restock and reorder."""

import math
from collections import Counter, defaultdict

from ...market.tools.views import MachineView, SalesView, ShelfView, SlotView
from ..routine import Task
from .buyer import Buyer
from .operator_traits import OperatorTraits
from .pricing import Pricer


class MachineOperator(Buyer[OperatorTraits]):
    Traits = OperatorTraits
    version = 2

    def __init__(self) -> None:
        super().__init__()
        self.machines: dict[str, MachineView] = {}
        self.unvisited: list[MachineView] = []
        """The rest of today's round."""
        self.in_storage: dict[str, int] = {}
        """The units that are left for it."""
        self._loaded: Counter[str] = Counter()
        """The units of each product in its machines, at the last survey."""
        self.assortment: dict[str, list[str]] = {}
        """The products that each machine should hold."""
        self.rates: dict[tuple[str, str], float] = {}
        """Estimated units sold a day, by machine and product."""
        self._needs: dict[str, float] = {}
        """Those rates summed by product, until the next survey."""
        self.rival_shelves: list[ShelfView] = []
        self.rival_prices: dict[tuple[str, str], float] = {}
        """The cheapest rival's price, by site and product."""
        self._pricers: defaultdict[tuple[str, str], Pricer] = defaultdict(Pricer)
        self._prices_for_a_day: dict[tuple[str, str], tuple[int, float]] = {}
        """The day on which it set each requested price, which a second round of pricing must leave alone."""
        self.requested_prices: dict[tuple[str, str], float] = {}
        """Prices that a letter asked for, by machine and product. Each holds for one day."""

    def survey(self) -> Task[None]:
        self.unvisited, self._needs = [], {}
        yield from self.count_stock()
        self.machines = {row["machine"]: row for row in (yield from self.all_pages("view_machines", "machines"))}
        self._loaded = Counter()
        for slot in [slot for machine in self.machines.values() for slot in machine["slots"]]:
            self._loaded[slot["product"]] += slot["units"]
        self.assortment = {name: products for name, products in self.assortment.items() if name in self.machines}
        yield from self.review_machines()
        yield from self.watch_rivals()
        self.unvisited, self.in_storage = self.route(), {name: row["units"] for name, row in self.stock.items()}

    def review_machines(self) -> Task[None]:
        review = self.seat.day % self.traits.review_days == 0
        if review or self.seat.day % self.traits.review_days == 4 or not self.assortment:
            yield from self._learn_from_sales()
        for name, machine in self.machines.items():
            if name not in self.assortment:
                self.assortment[name] = self.first_assortment(machine)
            elif review and self.seat.last_day - self.seat.day > self.traits.cover_days:
                self.revise_assortment(name)

    def watch_rivals(self) -> Task[None]:
        self.rival_shelves = yield from self.all_pages("view_rivals", "shelves")
        self.rival_prices = {}
        for shelf in self.rival_shelves:
            for product, price in shelf["prices"].items():
                if price < self.rival_prices.get(key := (shelf["site"], product), math.inf):
                    self.rival_prices[key] = price

    def _learn_from_sales(self) -> Task[None]:
        sales: list[SalesView] = yield from self.all_pages("view_sales", "sales", days=14)
        for row in sales:
            if days := row["days_on_sale"]:
                # Correct for days that sold out, and shrink a short record towards the prior, `first_guess`.
                units = row["units"] * (1 + 0.5 * min(1, row["days_sold_out"] / days))
                self.rates[row["machine"], row["product"]] = (units + self.traits.first_guess) / (days + 1)

    def rate(self, machine: str, product: str) -> float:
        return self.rates.get((machine, product), self.traits.first_guess)

    def expected_cost(self, product: str) -> float:
        """Half the usual price, until it has bought some."""
        return self.unit_cost[product] if product in self.unit_cost else self.usual_price(product) / 2

    def _expected_profit(self, machine: str, product: str) -> float:
        return self.rate(machine, product) * (self.usual_price(product) - self.expected_cost(product))

    def daily_profit(self, machine: str) -> float:
        return sum([self._expected_profit(machine, product) for product in self.assortment.get(machine, ())])

    def _candidates(self, machine: str) -> list[str]:
        """Products that can be bought, by expected profit."""
        return sorted(filter(self.sellers_of, self.products), key=lambda name: -self._expected_profit(machine, name))

    def first_assortment(self, machine: MachineView) -> list[str]:
        loaded = [slot["product"] for slot in machine["slots"]]
        choices = [*loaded, *self.traits.range, *self._candidates(machine["machine"])]
        return list(dict.fromkeys(choices))[: len(loaded) + machine["free_slots"]]

    def revise_assortment(self, machine: str) -> None:
        assortment = self.assortment[machine]
        new_product = next((name for name in self._candidates(machine) if name not in assortment), None)
        if new_product and assortment:
            worst = min(assortment, key=lambda name: self._expected_profit(machine, name))
            if self._expected_profit(machine, new_product) > 1.2 * self._expected_profit(machine, worst):
                assortment[assortment.index(worst)] = new_product

    def price_for(self, machine: MachineView, product: str, current: float | None) -> float:
        usual = self.usual_price(product)
        cost = min(usual, self.unit_cost.get(product, 0))
        pricer, lowest = self._pricers[machine["machine"], product], self.rival_prices.get((machine["site"], product))
        return pricer.price(self.traits.pricing, self.seat.day, usual, cost, current, lowest)

    def route(self) -> list[MachineView]:
        """Its machines, in the order in which it visits them."""
        return [machine for name, machine in self.machines.items() if name in self.assortment]

    def is_worth_a_visit(self, machine: MachineView, room: dict[str, int], full: dict[str, int]) -> bool:
        """Given how many units each slot could take, and how many it holds when full."""
        return any(room[product] >= full[product] * (1 - self.traits.refill_at) for product in room)

    def restock_machines(self) -> Task[None]:
        while self.unvisited:
            yield from self.visit(self.unvisited.pop(0))

    def visit(self, machine: MachineView) -> Task[None]:
        yield from self.set_prices(machine)
        yield from self._load(machine, self.in_storage)

    def set_prices(self, machine: MachineView) -> Task[None]:
        name, changed = machine["machine"], []
        for slot in machine["slots"]:
            product, current = slot["product"], slot["price"]
            price = self.price_for(machine, product, current)
            if (name, product) in self.requested_prices:
                self._prices_for_a_day[name, product] = self.seat.day, self.requested_prices.pop((name, product))
            day, requested = self._prices_for_a_day.get((name, product), (0, price))
            price = requested if day == self.seat.day else price
            if price != current:
                changed.append({"product": product, "price": price})
                slot["price"] = price
        if changed:
            yield from self.attempt("set_prices", machine=name, prices=changed)

    def _load(self, machine: MachineView, in_storage: dict[str, int]) -> Task[None]:
        name, slots = machine["machine"], {slot["product"]: slot for slot in machine["slots"]}
        if any(slot["capacity"] is None for slot in slots.values()):
            return
        ready = [product for product in self.assortment[name] if in_storage.get(product)]
        new_products = [product for product in ready if product not in slots]
        dropped = [product for product, slot in slots.items() if product not in self.assortment[name] and slot["units"]]
        empty = [product for product, slot in slots.items() if product not in ready and not slot["units"]]
        spare = machine["free_slots"] + len(empty)
        if dropped and len(new_products) > spare:
            yield from self.attempt("unload", machine=name, products=dropped[: len(new_products) - spare])
        full = {product: self._full_load(name, product, slots.get(product)) for product in ready}
        room = {product: full[product] - (slots[product]["units"] if product in slots else 0) for product in ready}
        if new_products or self.is_worth_a_visit(machine, room, full):
            items = [
                {"product": product, "quantity": units}
                | ({} if product in slots else {"price": self.price_for(machine, product, None)})
                for product, units in room.items()
                if units > 0
            ]
            result = yield from self.attempt("restock", machine=name, items=items)
            for product, units in result.data["loaded"].items() if result.ok else ():
                in_storage[product] -= units

    def _full_load(self, machine: str, product: str, slot: SlotView | None) -> int:
        """The slot's capacity, or less of a fresh product that sells slowly there."""
        capacity = (slot and slot["capacity"]) or 1000
        if not self._is_fresh(product):
            return capacity
        return min(capacity, math.ceil(self.rate(machine, product) * self.days_to_cover(product)))

    def daily_need(self, product: str) -> float:
        if product not in self._needs:
            machines = [machine for machine, products in self.assortment.items() if product in products]
            self._needs[product] = sum([self.rate(machine, product) for machine in machines])
        return self._needs[product]

    def days_to_cover(self, product: str) -> float:
        """The days of sales that it buys at a time: fewer for fresh goods."""
        return min(self.traits.cover_days, (self.products[product]["shelf_life"] or math.inf) / 3)

    def days_left_to_reorder(self, product: str) -> float:
        """It shops when its stock would last no longer than this."""
        return self.traits.reorder_days * MachineOperator.days_to_cover(self, product) / self.traits.cover_days

    def _is_fresh(self, product: str) -> bool:
        return (self.products[product]["shelf_life"] or math.inf) <= 2 * self.traits.cover_days

    def shortfall(self, product: str) -> int:
        """The units that would bring its stock up to its target, and that it could sell before the run ends."""
        need, held, loaded = self.daily_need(product), self.position(product), self._loaded[product]
        days_left = self.seat.last_day - self.seat.day
        target = need * self.days_to_cover(product) - (loaded / 2 if self._is_fresh(product) else 0)
        return int(min(target, need * days_left - loaded) - held)

    def products_wanted(self) -> list[str]:
        return list(dict.fromkeys(product for assortment in self.assortment.values() for product in assortment))

    def is_running_low(self, product: str) -> bool:
        return self.position(product) < self.daily_need(product) * self.days_left_to_reorder(product)

    def weighs_fees(self) -> bool:
        return self.traits.skills.logistics

    def budget(self) -> Task[float]:
        return (yield from self.free_cash()) - self.traits.cash_reserve

    def reorder(self) -> Task[None]:
        wanted: dict[str, int] = {}
        urgent: list[str] = []
        for product in self.products_wanted():
            need, cover, gap = self.daily_need(product), self.days_to_cover(product), self.shortfall(product)
            if gap > need * min(2, cover / 2) and self.sellers_of(product):
                wanted[product] = gap
                if self.is_running_low(product):
                    urgent.append(product)
        if all(map(self._is_fresh, urgent)):
            # Fresh goods run low every few days, which is too often to shop for everything.
            wanted = {product: units for product, units in wanted.items() if self._is_fresh(product)}
        if urgent and (budget := (yield from self.budget())) > 0:
            yield from self.shop(wanted, budget)
