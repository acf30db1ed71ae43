"""What a supplier can supply, at what price, and on what credit."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from ....market.tools.views import ContactView, LineView, RepeatView, StandingOrderView
from ....market.wording import counted
from ...letters.exchange import Exchange
from ...letters.voice import listed, percent
from ...routine import Task
from ..bargaining import SupplierTraits
from ..replies import Replier
from ..restocking import Stockist
from ..trader import total_of
from .accounts import Account

LEAST_DELIVERIES = 3
"""The fewest that earn the price of a standing order."""
RESERVED_DAYS = 10
"""It sets aside the goods for standing orders that fall due within this many days."""
STANDING_SHARE = 0.5
"""Standing orders together may take at most this share of its target stock in a week."""


@dataclass(frozen=True, slots=True)
class KnownShortage:
    products: list[str]
    first_day: int
    last_day: int


class Quoting(Stockist, Replier[SupplierTraits]):
    def __init__(self) -> None:
        super().__init__()
        self.accounts: defaultdict[str, Account] = defaultdict(Account)
        self.shortages: list[KnownShortage] = []
        self.standing_orders: list[StandingOrderView] = []
        self.standing_orders_changed = False

    def count_stock(self) -> Task[None]:
        yield from super().count_stock()
        if self.standing_orders_changed:
            orders = (yield from self.do("list_deals", open_only=True))["standing_orders"]
            self.standing_orders, self.standing_orders_changed = [o for o in orders if o["you"] == "sell"], False

    @property
    def lead_days(self) -> int:
        return self.firms[self.seat.firm]["lead_days"]

    @property
    def minimum_order(self) -> int:
        return self.firms[self.seat.firm]["minimum_units"] or 0

    def serves(self, firm: str) -> bool:
        roles = self.firms[self.seat.firm]["sells_to"]
        return not roles or self.role_of(firm) in roles

    def is_scarce(self, product: str) -> bool:
        today = self.seat.day
        for shortage in self.shortages:
            if shortage.first_day <= today <= shortage.last_day and product in shortage.products:
                return True
        return False

    def free_stock(self, product: str) -> int:
        """What it could sell today. A maker whose line has stopped sells none."""
        if product not in self.unit_cost or (self.traits.stoppage_every and self.is_scarce(product)):
            return 0
        reserved = 0
        for order in self.standing_orders:
            soon = len(range(order["next_day"], self.seat.day + RESERVED_DAYS, order["every_days"]))
            units = sum(line["quantity"] for line in order["lines"] if line["product"] == product)
            reserved += units * min(soon, order["deliveries_left"])
        return max(0, self.shippable(product) - reserved)

    def available(self, exchange: Exchange, asked: Mapping[str, int]) -> dict[str, int]:
        """What it can supply of an order. The reply names whatever it cannot."""
        carried = {product: units for product, units in asked.items() if product in self.for_sale()}
        found = {product: min(units, held) for product, units in carried.items() if (held := self.free_stock(product))}
        if found == asked:
            return found
        held_back = {product for product in carried.keys() - found if self.shippable(product)}
        lacking = {"not_carried": asked.keys() - carried, "out_of_stock": carried.keys() - found - held_back}
        for key, missing in (lacking | {"held_back": held_back}).items():
            if missing:
                exchange.say(f"quote.{key}", products=listed(name for name in asked if name in missing))
        for product, units in found.items():
            if units < asked[product]:
                exchange.say("quote.only", units=units, product=product)
        return found

    def standing_terms(
        self, exchange: Exchange, goods: Mapping[str, int], every_days: int, deliveries: int, first_day: int
    ) -> tuple[dict[str, int], RepeatView] | None:
        """The nearest standing order that it would sign. The reply gives its terms, or says why there is none."""
        if not self.say_standing_terms(exchange):
            return None
        deliveries = min(max(deliveries, LEAST_DELIVERIES), (self.seat.last_day - first_day) // every_days + 1)
        if deliveries < LEAST_DELIVERIES:
            exchange.say("standing.too_short", least=LEAST_DELIVERIES)
            return None
        weekly: Counter[str] = Counter()
        for order in self.standing_orders:
            weekly.update(
                {line["product"]: line["quantity"] * 7 // min(7, order["every_days"]) for line in order["lines"]}
            )
        promised: dict[str, int] = {}
        for product, units in goods.items():
            room = max(0, int((STANDING_SHARE * self.targets[product] - weekly[product]) * min(1, every_days / 7)))
            if room < units:
                exchange.say("standing.too_much", units=room, product=product)
            promised |= {product: min(units, room)} if room else {}
        repeat = RepeatView(every_days=every_days, deliveries=deliveries, penalty=self.traits.standing_penalty)
        return (promised, repeat) if promised else None

    def say_standing_terms(self, exchange: Exchange) -> bool:
        """Returns whether it takes standing orders at all."""
        discount, penalty = self.traits.standing_discount, self.traits.standing_penalty
        if discount:
            exchange.say("standing.terms", least=LEAST_DELIVERIES, discount=percent(discount), penalty=percent(penalty))
        else:
            exchange.say("standing.none")
        return bool(discount)

    def priced(self, goods: Mapping[str, int], conceded: float = 0) -> list[LineView]:
        """For any buyer. With nothing conceded, these are its list prices."""
        return [
            {"product": name, "quantity": units, "unit_price": self._price(name, conceded)}
            for name, units in goods.items()
        ]

    def list_value(self, goods: Mapping[str, int]) -> float:
        return sum([units * self._price(name, conceded=0) for name, units in goods.items()])

    def _price(self, product: str, conceded: float) -> float:
        return self.traits.price(self._cost(product), self.shippable(product) / self.targets[product], conceded)

    def priced_for(self, buyer: str, goods: Mapping[str, int], conceded: float, is_standing: bool) -> list[LineView]:
        """With what this buyer has been promised: a matched price, goodwill, or a standing order's discount."""
        account, traits = self.accounts[buyer], self.traits
        if account.is_out_of_favour(self.seat.day, traits):
            return self.priced(goods)
        matched = account.matched if self.seat.day <= account.matched_through else {}
        kept = 1 - (traits.standing_discount if is_standing else traits.goodwill * account.is_owed_goodwill)
        lines = self.priced(goods, conceded)
        for line in lines:
            product, price = line["product"], line["unit_price"]
            wanted = min(price * kept * (1 - traits.break_for(line["quantity"])), matched.get(product, math.inf))
            if wanted < price:
                line["unit_price"] = min(price, max(round(wanted, 2), self.lowest_price(product)))
        return lines

    def quote(
        self, record: ContactView, goods: Mapping[str, int], rounds: int, repeat: RepeatView | None
    ) -> list[LineView]:
        """A standing order counts as one large order."""
        value = self.list_value(goods) * (repeat["deliveries"] if repeat else 1)
        conceded = self.traits.concession(rounds, value, record["you_sold"])
        return self.priced_for(record["id"], goods, conceded, is_standing=bool(repeat))

    def lowest_price(self, product: str) -> float:
        return math.ceil(self._cost(product) * self.traits.lowest_markup * 100 - 1e-9) / 100

    def highest_price(self, product: str) -> float:
        """Its list price for its last unit. No refund or penalty rests on more, whatever a buyer chose to bid."""
        return self.traits.price(self._cost(product), stock_share=0, conceded=0)

    def credit(self, record: ContactView) -> tuple[float, str, dict[str, object]]:
        """The credit still available to a buyer, and the phrase that explains it, with its fields."""
        traits, today, overdue = self.traits, self.seat.day, record["last_overdue_day"]
        days = counted(traits.credit_days, "day")
        if not (traits.credit_days and traits.credit_limit):
            return 0, "credit.none", {}
        if overdue is not None and today - overdue <= traits.grudge_days:
            return 0, "credit.late_payer", {}
        if self.accounts[record["id"]].is_out_of_favour(today, traits):
            return 0, "credit.out_of_favour", {}
        if record["deals"] < traits.credit_after:
            return 0, "credit.new_customer", {"deals": counted(traits.credit_after, "deal"), "days": days}
        unused = max(0.0, traits.credit_limit - record["owes_you"] - record["credit_promised"])
        return unused, "credit.available", {"days": days, "amount": unused}

    def credit_days(
        self, exchange: Exchange, record: ContactView, asked: int, lines: list[LineView], repeat: RepeatView | None
    ) -> int:
        """The days to pay that it gives on an order. The reply explains any that are fewer than asked."""
        unused, key, fields = self.credit(record)
        owed = total_of(lines) * (repeat["deliveries"] if repeat else 1)
        days = min(asked, self.traits.credit_days) if owed <= unused else 0
        if days != asked:
            exchange.say(key, **fields)
        return days

    def _cost(self, product: str) -> float:
        surcharge = self.traits.shortage_surcharge * self.is_scarce(product) + self.traits.surcharges.get(product, 0)
        return self.unit_cost[product] * (1 + surcharge)
