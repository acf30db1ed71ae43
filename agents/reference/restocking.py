"""How a supplier keeps its stock up: it makes what it can, and buys the rest."""

from ...market.tools.views import LineView, OfferView, RecipeView
from ..routine import Task
from .bargaining import SupplierTraits
from .purchasing import Purchaser
from .trader import lines_of

DEFAULT_TARGET = 100


class Stockist(Purchaser[SupplierTraits]):
    Traits = SupplierTraits

    def __init__(self) -> None:
        super().__init__()
        self._ordered: dict[str, dict[str, int]] = {}
        """Today's orders, by seller."""
        self._replenished_on = 0
        self.targets: dict[str, int] = {}

    def restore_state(self) -> None:
        super().restore_state()
        for _, offer in self.past_calls("make_offer", since=self.seat.day):
            if offer["side"] == "buy":
                self._ordered[offer["to"]] = {line["product"]: line["quantity"] for line in offer["lines"]}
        if self._ordered or self.past_calls("produce", since=self.seat.day):
            self._replenished_on = self.seat.day

    def load_market_info(self) -> Task[None]:
        yield from super().load_market_info()
        if not self.targets:
            yield from self.count_stock()
            opening = {name: units for name in self.products if (units := self.seat.opening_stock.get(name))}
            self.targets = dict.fromkeys(self.for_sale(), DEFAULT_TARGET) | opening | self.traits.stock

    def for_sale(self) -> list[str]:
        return self.firms[self.seat.firm]["sells"]

    def replenish(self) -> Task[None]:
        if self._replenished_on == self.seat.day:
            return
        yield from self.count_stock()
        targets = self.targets
        held = {
            name: self.shippable(name) + (self.stock[name]["incoming"] if name in self.stock else 0) for name in targets
        }
        low = [name for name in targets if held[name] < targets[name] * self.traits.reorder_at]
        wanted = {name: targets[name] - held[name] for name in low}
        recipes: dict[str, RecipeView] = {}
        if wanted and "list_recipes" in self.seat.tools:
            recipes = {row["product"]: row for row in (yield from self.do("list_recipes"))["recipes"]}
        self._ordered = {}
        if not wanted:
            return
        rng = self.seat.random("sources", self.seat.day)
        for product, units in wanted.items():
            if product in recipes:
                yield from self._make(recipes[product], units)
            elif sellers := self.sellers_of(product):
                self._ordered.setdefault(rng.choice(sellers)["id"], {})[product] = units
        for seller, order in self._ordered.items():
            limits = {name: self._max_price(name) for name in order}
            bids = {name: round(min(limit, self.unit_cost.get(name, limit)), 2) for name, limit in limits.items()}
            yield from self.send_to(seller, "make_offer", side="buy", lines=lines_of(order, bids))

    def _make(self, recipe: RecipeView, units: int) -> Task[None]:
        in_store = [
            self.stock[name]["units"] // each if name in self.stock else 0 for name, each in recipe["inputs"].items()
        ]
        if size := min(round(units / (recipe["output"] or 1)), recipe["left_today"], *in_store):
            made = yield from self.attempt("produce", product=recipe["product"], quantity=size)
            if made.ok and (output := made.data["units"]):
                inputs = sum(self.unit_cost.get(name, 0) * each for name, each in recipe["inputs"].items())
                cost = (recipe["unit_cost"] + inputs) * size / output
                self.record_purchase({"product": recipe["product"], "quantity": output, "unit_price": cost}, output)

    def _max_price(self, product: str) -> float:
        """Its own lowest price for the goods must stay under what consumers usually pay."""
        return max(0.01, self.usual_price(product) * min(self.traits.pays_up_to, 1 / self.traits.reserve))

    def answer_seller(self, offer: OfferView) -> Task[None]:
        """Accept a counter to today's order at up to its maximum price. Other goods must be needed and below cost."""
        ordered = self._ordered.get(offer["firm"], {})
        if not ordered:
            yield from self.count_stock()

        def acceptable(line: LineView) -> bool:
            product, units, price = line["product"], line["quantity"], line["unit_price"]
            if product in ordered:
                return units <= ordered[product] and price <= self._max_price(product)
            needed = self.targets.get(product, 0) - self.position(product)
            return units <= needed and price < min(self.unit_cost.get(product, 0), self._max_price(product))

        if not (all(map(acceptable, offer["lines"])) and self.arrives_soon(offer)):
            yield from self.reject(offer, "Thank you, but we are not buying that on those terms.")
        elif offer["payment_days"] and offer["total"] > (yield from self.free_cash()):
            yield from self.reject(offer, "Thank you, but we cannot take on that much debt.")
        else:
            self._ordered.pop(offer["firm"], None)
            if (yield from self.accept_or_reject(offer)):
                for line in [line for line in offer["lines"] if line["product"] in ordered]:
                    self.record_purchase(line, ordered[line["product"]])
