"""Running vending machines: estimate demand from sales, choose the assortment, set prices, restock and reorder."""

import math
from collections import defaultdict
from collections.abc import Iterable

from ...market.config.rules import Rules
from ...market.config.schema import Count, Factor, Money, Name, Reference, Share
from ...market.tools.views import MachineView, SalesView, ShelfView
from ..routine import Task
from .buyer import Buyer, BuyerTraits
from .pricing import Pricer, Pricing


class OperatorTraits(BuyerTraits):
    pricing: Pricing = Pricing()
    range: list[Name] = []
    """The products that it starts with, best first. Defaults to the highest-priced ones with a long shelf life."""
    review_days: Count = 7
    """Every so many days, it replaces each machine's least profitable product if it expects more of another."""
    first_guess: Factor = 3.0
    """Units a day that it expects of an untried product in one machine."""
    reorder_days: Count = 4
    """It shops when a product would run out within this many days."""
    cover_days: Count = 10
    """It then buys enough for this many days."""
    refill_at: Share = 0.5
    """It visits a machine when a slot is no fuller than this."""
    cash_reserve: Money = 100
    resale_markup: Factor = 1.25
    """It sells spare stock to rivals at this multiple of its cost."""

    def references(self, rules: Rules) -> Iterable[Reference]:
        yield "range", "product", self.range, rules.products


class MachineOperator(Buyer[OperatorTraits]):
    Traits = OperatorTraits

    def __init__(self) -> None:
        super().__init__()
        self.machines: dict[str, MachineView] = {}
        self.assortment: dict[str, list[str]] = {}
        """The products that each machine should hold."""
        self.rates: dict[tuple[str, str], float] = {}
        """Estimated units sold a day, by machine and product."""
        self.rival_shelves: list[ShelfView] = []
        self.rival_prices: dict[tuple[str, str], float] = {}
        """The cheapest rival's price, by site and product."""
        self._pricers: defaultdict[tuple[str, str], Pricer] = defaultdict(Pricer)
        self.requested_prices: dict[tuple[str, str], float] = {}
        """Prices that a letter asked for, by machine and product. Each holds for one day."""

    def survey(self) -> Task[None]:
        yield from self.count_stock()
        self.machines = {row["machine"]: row for row in (yield from self.all_pages("view_machines", "machines"))}
        review = self.seat.day % self.traits.review_days == 0
        if review or self.seat.day % self.traits.review_days == 4 or not self.assortment:
            yield from self._learn_from_sales()
        for name, machine in self.machines.items():
            if name not in self.assortment:
                self.assortment[name] = self._first_assortment(machine)
            elif review and self.seat.last_day - self.seat.day > self.traits.cover_days:
                self.revise_assortment(name)
        self.rival_shelves = yield from self.all_pages("view_rivals", "shelves")
        self.rival_prices = {}
        for shelf in self.rival_shelves:
            for product, price in shelf["prices"].items():
                key = shelf["site"], product
                self.rival_prices[key] = min(price, self.rival_prices.get(key, price))

    def _learn_from_sales(self) -> Task[None]:
        sales: list[SalesView] = yield from self.all_pages("view_sales", "sales", days=14)
        for row in sales:
            if days := row["days_on_sale"]:
                # Correct for days that sold out, and shrink a short record towards the prior, `first_guess`.
                units = row["units"] * (1 + 0.5 * min(1, row["days_sold_out"] / days))
                self.rates[row["machine"], row["product"]] = (units + self.traits.first_guess) / (days + 1)

    def rate(self, machine: str, product: str) -> float:
        return self.rates.get((machine, product), self.traits.first_guess)

    def _expected_profit(self, machine: str, product: str) -> float:
        usual = self.usual_price(product)
        return self.rate(machine, product) * (usual - self.unit_cost.get(product, usual / 2))

    def _candidates(self, machine: str) -> list[str]:
        """Products that can be bought and keep long enough, by expected profit."""
        lasting = [
            name
            for name, product in self.products.items()
            if (product["shelf_life"] or math.inf) > 2 * self.traits.cover_days and self.sellers_of(name)
        ]
        return sorted(lasting, key=lambda name: -self._expected_profit(machine, name))

    def _first_assortment(self, machine: MachineView) -> list[str]:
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
        usual, cost = self.usual_price(product), self.unit_cost.get(product, 0)
        pricer, lowest = self._pricers[machine["machine"], product], self.rival_prices.get((machine["site"], product))
        return pricer.price(self.traits.pricing, self.seat.day, usual, cost, current, lowest)

    def restock_machines(self) -> Task[None]:
        in_storage = {name: row["units"] for name, row in self.stock.items()}
        for name, machine in self.machines.items():
            if name not in self.assortment:
                continue
            changed = []
            for slot in machine["slots"]:
                product, current = slot["product"], slot["price"]
                price = self.requested_prices.pop((name, product), self.price_for(machine, product, current))
                if price != current:
                    changed.append({"product": product, "price": price})
            if changed:
                yield from self.attempt("set_prices", machine=name, prices=changed)
            yield from self._load(machine, in_storage)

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
        room = {
            product: (slots[product]["capacity"] or 0) - slots[product]["units"] if product in slots else 1000
            for product in ready
        }
        low = (room[product] >= (slots[product]["capacity"] or 0) * (1 - self.traits.refill_at) for product in ready)
        if new_products or any(low):
            items = [
                {"product": product, "quantity": units}
                | ({} if product in slots else {"price": self.price_for(machine, product, None)})
                for product, units in room.items()
                if units
            ]
            result = yield from self.attempt("restock", machine=name, items=items)
            for product, units in result.data["loaded"].items() if result.ok else ():
                in_storage[product] -= units

    def daily_need(self, product: str) -> float:
        return sum([self.rate(machine, product) for machine, each in self.assortment.items() if product in each])

    def reorder(self) -> Task[None]:
        days_left = self.seat.last_day - self.seat.day
        loaded: defaultdict[str, int] = defaultdict(int)
        for machine in self.machines.values():
            for slot in machine["slots"]:
                loaded[slot["product"]] += slot["units"]
        wanted: dict[str, int] = {}
        urgent = False
        for product in dict.fromkeys(product for assortment in self.assortment.values() for product in assortment):
            need, held = self.daily_need(product), self.position(product)
            cover = min(self.traits.cover_days, (self.products[product]["shelf_life"] or math.inf) / 3)
            gap = int(min(need * cover - held, need * days_left - held - loaded[product]))
            if gap > need * min(2, cover / 2) and self.sellers_of(product):
                wanted[product] = gap
                urgent |= held < need * self.traits.reorder_days
        if urgent:
            status = yield from self.do("get_status")
            bills = (yield from self.all_pages("list_invoices", "you_owe")) if status["invoices_to_pay"] else []
            budget = status["cash"] - self.traits.cash_reserve - sum(bill["balance"] for bill in bills)
            if budget > 0:
                yield from self.shop(wanted, budget)
