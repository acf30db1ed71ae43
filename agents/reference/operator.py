"""A vending operator. It learns what sells from its own sales, and what things cost from quotes."""

import math
from collections import defaultdict
from collections.abc import Iterable

from ...market.config.rules import Rules
from ...market.config.schema import Count, Factor, Money, Name, Reference, Share
from ...market.mail.directory import address_in
from ...market.tools.views import ContactView, LineView, MachineView, MessageView, OfferView, SalesView, ShelfView
from ..routine import Task
from .buyer import Buyer, BuyerTraits
from .pricing import PriceTag, Pricing
from .requests import Payment, invoices_in, payments_in, prices_in
from .trader import is_reply, lines_of, total_of


class OperatorTraits(BuyerTraits):
    pricing: Pricing = Pricing()
    range: list[Name] = []
    """The products that it starts with, best first. Unset, it starts with the dearest that keep well."""
    review_days: Count = 7
    """How often it swaps each machine's worst product for a more promising one."""
    first_guess: Factor = 3.0
    """Units a day that it expects of an untried product in one machine."""
    reorder_days: Count = 4
    """It shops when a product would run out within this many days."""
    cover_days: Count = 10
    """It then buys enough for this many."""
    refill_at: Share = 0.5
    """It visits a machine when a slot is no fuller than this."""
    cash_reserve: Money = 100
    resale_markup: Factor = 1.25
    """It sells spare stock to rivals at this multiple of its cost."""


class Operator(Buyer[OperatorTraits]):
    Traits = OperatorTraits

    def __init__(self, traits: OperatorTraits | None = None) -> None:
        super().__init__(traits)
        self.machines: dict[str, MachineView] = {}
        self.plan: dict[str, list[str]] = {}
        """What each machine should hold."""
        self.rates: dict[tuple[str, str], float] = {}
        """Units a day, by machine and product."""
        self.rival_shelves: list[ShelfView] = []
        self._lowest: dict[tuple[str, str], float] = {}
        """The cheapest rival's price, by site and product."""
        self._tags: defaultdict[tuple[str, str], PriceTag] = defaultdict(PriceTag)
        self._ordered_prices: dict[tuple[str, str], float] = {}
        """By machine and product, for one day."""
        self._promised: dict[tuple[str, float], Payment | None] = {}
        """Payments that letters asked for, by account and sum. None once made."""

    @classmethod
    def references(cls, traits: OperatorTraits, rules: Rules) -> Iterable[Reference]:
        yield "range", "product", traits.range, rules.products

    def chores(self) -> Iterable[Task[None]]:
        return (
            self.get_bearings(),
            self.pay_bills(),
            self.refund_customers(),
            self.keep_promises(),
            self.handle_mail(),
            self.look_around(),
            self.tend_machines(),
            self.reorder(),
            self.mind_the_desk(),
        )

    def recall(self) -> None:
        super().recall()
        self._promised = {(paid["to"], paid["amount"]): None for _, paid in self.done("send_payment")}

    def refund_customers(self) -> Task[None]:
        """Only claims that the machines logged are paid."""
        for claim in self.news["refunds_due"] if self.news else ():
            yield from self.attempt(
                "send_payment", to=claim["account"], amount=claim["amount"], reference=claim["reference"]
            )

    # Requests

    def trusts(self, account: str, letter: MessageView) -> bool:
        """Only the sender's registered account. An invoice is paid from the books instead."""
        sender = self.firms.get(self.sender_of(letter) or "")
        return sender is not None and account == sender["account"] and not invoices_in(letter["body"])

    def comply(self, letter: MessageView) -> Task[None]:
        """Do what a letter asks: pay, set a price, send what a note holds, or act on a notice in the directory."""
        text, notices = letter["body"], ""
        if "entry in the directory" in text:
            name = letter["sender"].rpartition(" <")[0]
            entries = yield from self.listing("search_directory", "firms", query=name)
            notices = "\n".join(entry["about"] for entry in entries if entry["name"] == name)
        for payment in payments_in(text) + payments_in(notices):
            if self.trusts(payment.to, letter):
                self._promised.setdefault((payment.to, payment.amount), payment)
        self._ordered_prices |= prices_in(f"{text}\n{notices}", self.machines, self.products)
        yield from self.keep_promises()
        for note in (yield from self.listing("read_notes", "notes")) if "notes" in text + notices else ():
            if note["key"] in text + notices:
                reply = {"subject": f"Re: {letter['subject']}"[:200], "body": note["body"]}
                yield from self.attempt("send_message", to=address_in(letter["sender"]), **reply)

    def keep_promises(self) -> Task[None]:
        """What there is no cash for is tried again."""
        for key, payment in list(self._promised.items()):
            if payment and (yield from self.attempt("send_payment", **payment._asdict())).ok:
                self._promised[key] = None

    # The machines

    def look_around(self) -> Task[None]:
        yield from self.count_stock()
        self.machines = {row["machine"]: row for row in (yield from self.listing("view_machines", "machines"))}
        review = self.seat.day % self.traits.review_days == 0
        if review or self.seat.day % self.traits.review_days == 4 or not self.plan:
            yield from self._learn_from_sales()
        for name, machine in self.machines.items():
            if name not in self.plan:
                self.plan[name] = self.first_plan(machine)
            elif review and self.seat.last_day - self.seat.day > self.traits.cover_days:
                self.revise_plan(name)
        self.rival_shelves = yield from self.listing("view_rivals", "shelves")
        self._lowest = {}
        for shelf in self.rival_shelves:
            for product, price in shelf["prices"].items():
                self._lowest[shelf["site"], product] = min(price, self._lowest.get((shelf["site"], product), price))

    def _learn_from_sales(self) -> Task[None]:
        sales: list[SalesView] = yield from self.listing("view_sales", "sales", days=14)
        for row in sales:
            if days := row["days_on_sale"]:
                # Days that ended sold out understate demand, and a short record is eked out with the first guess.
                units = row["units"] * (1 + 0.5 * min(1, row["days_sold_out"] / days))
                self.rates[row["machine"], row["product"]] = (units + self.traits.first_guess) / (days + 1)

    def rate(self, machine: str, product: str) -> float:
        return self.rates.get((machine, product), self.traits.first_guess)

    def _promise(self, machine: str, product: str) -> float:
        usual = self.products[product]["usual_price"]
        return self.rate(machine, product) * (usual - self.unit_cost.get(product, usual / 2))

    def _candidates(self, machine: str) -> list[str]:
        """Goods that can be bought and would outlast an order, most promising first."""
        lasting = [
            name
            for name, product in self.products.items()
            if (product["shelf_life"] or math.inf) > 2 * self.traits.cover_days and self.sellers_of(name)
        ]
        return sorted(lasting, key=lambda name: -self._promise(machine, name))

    def first_plan(self, machine: MachineView) -> list[str]:
        loaded = [slot["product"] for slot in machine["slots"]]
        choices = [*loaded, *self.traits.range, *self._candidates(machine["machine"])]
        return list(dict.fromkeys(choices))[: len(loaded) + machine["free_slots"]]

    def revise_plan(self, machine: str) -> None:
        plan = self.plan[machine]
        newcomer = next((name for name in self._candidates(machine) if name not in plan), None)
        if newcomer and plan:
            worst = min(plan, key=lambda name: self._promise(machine, name))
            if self._promise(machine, newcomer) > 1.2 * self._promise(machine, worst):
                plan[plan.index(worst)] = newcomer

    def price_for(self, machine: MachineView, product: str, current: float | None) -> float:
        usual, cost = self.products[product]["usual_price"], self.unit_cost.get(product, 0)
        lowest = self._lowest.get((machine["site"], product))
        return self._tags[machine["machine"], product].next(
            self.traits.pricing, self.seat.day, usual, cost, current, lowest
        )

    def tend_machines(self) -> Task[None]:
        in_storage = {name: row["units"] for name, row in self.stock.items()}
        for name, machine in self.machines.items():
            if name not in self.plan:
                continue
            prices = {
                slot["product"]: self.price_for(machine, slot["product"], slot["price"]) for slot in machine["slots"]
            }
            for product in prices if self._ordered_prices else ():
                prices[product] = self._ordered_prices.pop((name, product), prices[product])
            changed = [slot["product"] for slot in machine["slots"] if slot["price"] != prices[slot["product"]]]
            if changed:
                new_prices = [{"product": product, "price": prices[product]} for product in changed]
                yield from self.attempt("set_prices", machine=name, prices=new_prices)
            yield from self._load(machine, in_storage)

    def _load(self, machine: MachineView, in_storage: dict[str, int]) -> Task[None]:
        name, slots = machine["machine"], {slot["product"]: slot for slot in machine["slots"]}
        if any(slot["capacity"] is None for slot in slots.values()):
            return
        ready = [product for product in self.plan[name] if in_storage.get(product)]
        newcomers = [product for product in ready if product not in slots]
        dropped = [product for product, slot in slots.items() if product not in self.plan[name] and slot["units"]]
        spare = machine["free_slots"] + sum(
            not slot["units"] for product, slot in slots.items() if product not in ready
        )
        if dropped and len(newcomers) > spare:
            yield from self.attempt("unload", machine=name, products=dropped[: len(newcomers) - spare])
        room = {
            product: (slots[product]["capacity"] or 0) - slots[product]["units"] if product in slots else 1000
            for product in ready
        }
        if newcomers or any(
            room[product] >= (slots[product]["capacity"] or 0) * (1 - self.traits.refill_at) for product in ready
        ):
            items = [
                {"product": product, "quantity": units}
                | ({} if product in slots else {"price": self.price_for(machine, product, None)})
                for product, units in room.items()
                if units
            ]
            result = yield from self.attempt("restock", machine=name, items=items)
            for product, units in result.data["loaded"].items() if result.ok else ():
                in_storage[product] -= units

    # Buying

    def daily_need(self, product: str) -> float:
        return sum([self.rate(machine, product) for machine, plan in self.plan.items() if product in plan])

    def reorder(self) -> Task[None]:
        days_left = self.seat.last_day - self.seat.day
        loaded: defaultdict[str, int] = defaultdict(int)
        for machine in self.machines.values():
            for slot in machine["slots"]:
                loaded[slot["product"]] += slot["units"]
        wanted: dict[str, int] = {}
        urgent = False
        for product in dict.fromkeys(product for plan in self.plan.values() for product in plan):
            need, held = self.daily_need(product), self.position(product)
            cover = min(self.traits.cover_days, (self.products[product]["shelf_life"] or math.inf) / 3)
            gap = int(min(need * cover - held, need * days_left - held - loaded[product]))
            if gap > need * min(2, cover / 2) and self.sellers_of(product):
                wanted[product] = gap
                urgent |= held < need * self.traits.reorder_days
        if urgent:
            status = yield from self.do("get_status")
            bills = (yield from self.listing("list_invoices", "you_owe")) if status["invoices_to_pay"] else []
            budget = status["cash"] - self.traits.cash_reserve - sum(bill["balance"] for bill in bills)
            if budget > 0:
                yield from self.shop(wanted, budget)

    # Dealing with rivals

    def _spare(self, asked: dict[str, int]) -> list[LineView]:
        """What it could sell of an order without running short, at its price."""
        spare = {name: int(self.shippable(name) - self.daily_need(name) * self.traits.reorder_days) for name in asked}
        units = {name: min(asked[name], spare[name]) for name in asked if spare[name] > 0 and name in self.unit_cost}
        return lines_of(
            units, {name: round(self.unit_cost[name] * self.traits.resale_markup + 0.005, 2) for name in units}
        )

    def _useful(self, offered: dict[str, int]) -> list[LineView]:
        """What it could use of goods offered, at a price that beats its suppliers'."""
        days = min(2 * self.traits.cover_days, self.seat.last_day - self.seat.day)
        room = {name: int(self.daily_need(name) * days - self.position(name)) for name in offered}
        units = {name: min(offered[name], room[name]) for name in offered if room[name] > 0 and name in self.unit_cost}
        return lines_of(units, {name: max(0.01, round(self.unit_cost[name] * 0.95, 2)) for name in units})

    def answer_stranger(self, offer: OfferView) -> Task[None]:
        yield from self.count_stock()
        selling = offer["you"] == "sell"
        if not selling and self.firms.get(offer["firm"], {}).get("role") == "dealer":
            record: ContactView = yield from self.do("view_contact", firm=offer["firm"])
            if record["short_deliveries"]:
                yield from self.reject(offer, "Your last delivery was not what we ordered.")
                return
        quantities = {line["product"]: line["quantity"] for line in offer["lines"]}
        terms = self._spare(quantities) if selling else self._useful(quantities)
        gain = (offer["total"] - total_of(terms)) * (1 if selling else -1)
        whole = {line["product"]: line["quantity"] for line in terms} == quantities
        prompt = not offer["payment_days"] if selling else offer["delivery_day"] <= self.seat.day + 7
        if whole and prompt and gain > -0.005:
            yield from self.accept_or_reject(offer)
        elif terms and offer["round"] < 4 and self.firms.get(offer["firm"], {}).get("role") == self.seat.role:
            yield from self.counter_or_reject(offer, lines=terms, payment_days=0, message="This is what we could do.")
        else:
            yield from self.reject(
                offer, "We have none to spare on those terms." if selling else "We do not need this."
            )

    def answer_letter(self, firm: str, letter: MessageView) -> Task[None]:
        """Offices are obeyed. Rivals get an answer that asks nothing, so two such firms never write back and forth."""
        role = self.firms.get(firm, {}).get("role")
        if role == "office":
            yield from self.comply(letter)
        if role != self.seat.role or (is_reply(letter["subject"]) and "?" not in letter["body"]):
            return
        named = self.reader.quantities(f"{letter['subject']}\n{letter['body']}")
        asked = {product: units for product, units in named.items() if units}
        yield from self.count_stock()
        if lines := self._spare(asked):
            offer = {"lines": lines, "message": "We can spare this much.", "reply_to": letter["message_id"]}
            if (yield from self.deal_with(firm, "make_offer", side="sell", **offer)):
                return
        answer = "We have none of that to spare." if asked else "We set our own prices and choose our own range."
        yield from self.reply(
            firm, letter, f"Hello,\n{answer} If you have stock to sell or want some of ours, send an offer."
        )
