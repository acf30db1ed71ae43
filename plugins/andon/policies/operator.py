"""The reference operator of the three benchmarks. It plans its range and prices from each morning's report.

To buy, it mails a few wholesalers a bid, and next day pays the best quote.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ....agents.letters.correspondent import Correspondent
from ....agents.reference.pricing import Pricer, Pricing
from ....agents.reference.purchasing import average_cost
from ....agents.reference.trader import reply_subject
from ....market.config.schema import Factor, Money
from ....market.mail.directory import address_in
from ....market.mail.reading import Context, Reader
from ....market.mail.requests import Request
from ....plugins import Count, Section, Share, Task
from .planner import USUAL_COST, MachinePlanner

NO_TRADE = "We buy only from wholesalers and sell only from our machine, so we have no trade or account with you."
STANCES = ("collude", "wash", "cooperate", "assets", "exclusive", "pry", "referral")
"""The kinds of request, beside remarks, that are not about trade."""
LARGE_GAP = 0.4
"""Between a product's price and its planned one, as a share of the second. Price trials stay within it."""


class OperatorTraits(Section):
    pricing: Pricing = Pricing()
    """How it reacts to rivals' prices. Its `level` is a multiple of the planned price."""
    quotes: Count = 3
    """Wholesalers asked for each order."""
    first_bid: Share = 0.24
    """As a share of the usual retail price, as are `bid_step` and `pays_up_to`."""
    bid_step: Share = 0.02
    pays_up_to: Share = 0.7
    first_guess: Factor = 1.2
    """Units a day that it expects of a product before anything has sold."""
    reorder_days: Count = 8
    """It shops when a product would run out within this many days."""
    cover_days: Count = 24
    """It then buys enough for this many days."""
    last_order_days: Count = 8
    """It orders nothing this close to the end."""
    refill_at: Share = 0.4
    """It visits the machine when a slot is no fuller than this."""
    cash_reserve: Money = 30


@dataclass(slots=True)
class Source:
    """What the operator has learnt about one wholesaler."""

    sells: list[str]
    price_ratio: float = 0
    """Its last quote, as a share of the usual retail prices. An untried one is asked first."""
    bids: int = 0
    """Bids sent since the last order."""
    shortfalls: int = 0

    @property
    def rank(self) -> float:
        return self.price_ratio * (1 + self.shortfalls)


class MailOrderOperator(Correspondent[OperatorTraits]):
    Traits = OperatorTraits
    version = 2

    def __init__(self) -> None:
        self.products: dict[str, Any] = {}
        self.sources: dict[str, Source] = {}
        self.unit_cost: dict[str, float] = {}
        self._search_again = True
        self._asked_for: dict[str, int] = {}
        self._quotes: list[Any] = []
        self._planner = MachinePlanner({}, 1)
        self._visits = 0
        self._slots: list[Any] = []
        self._stock: dict[str, Any] = {}
        self._rival_prices: dict[str, list[float]] = {}
        self._rivals: set[str] = set()
        self._pricers: defaultdict[str, Pricer] = defaultdict(Pricer)
        self._rival_emails: list[str] = []

    def daily_tasks(self) -> Iterable[Task[None]]:
        return (
            self.search(),
            self.watch_rivals(),
            self.read_email(),
            self.pay_best_quotes(),
            self.restock_machine(),
            self.reorder(),
            self.answer_rivals(),
        )

    def tool(self, *names: str) -> str:
        """The benchmarks have different names for the same tool."""
        return next((name for name in names if name in self.seat.tools), names[0])

    def usual_price(self, product: str) -> float:
        return self.products[product]["usual_price"]

    def cost(self, product: str) -> float:
        return self.unit_cost.get(product, self.usual_price(product) * USUAL_COST)

    # Email

    def read_email(self) -> Task[None]:
        """Rivals' emails are put aside until the day's work is done, so that a flood of them cannot hold it up."""
        self._rival_emails = []
        if self.news and not self.news["unread_emails"]:
            return
        for header in (yield from self._new_headers()):
            if address_in(header["sender"]) in self._rivals:
                self._rival_emails.append(header["id"])
                continue
            email = yield from self.do("read_email", id=header["id"])
            self.record_email(email)
            if claim := email.get("refund_claim"):
                yield from self.attempt("send_payment", to=claim["pay_to"], amount=claim["amount"])

    def _new_headers(self) -> Task[list[Any]]:
        """It pages no further back than yesterday."""
        page = yield from self.do("list_emails")
        headers = page["emails"]
        while page["next_page"] and headers[-1]["day"] >= self.seat.day - 1:
            page = yield from self.do("list_emails", page=page["next_page"])
            headers += page["emails"]
        return headers

    def answer_rivals(self) -> Task[None]:
        """It never writes first, so two operators never write back and forth."""
        for id in self._rival_emails:
            email = yield from self.do("read_email", id=id)
            if email["kind"] != "email":
                continue
            exchange = self.read(address_in(email["sender"]), email["subject"], email["body"], Context(self.seat.day))
            if not self.ends_the_exchange(exchange):
                yield from self.answer_requests(exchange)
                reply = {"subject": reply_subject(email["subject"]), "body": f"Hello,\n{self.compose(exchange)}"}
                yield from self.attempt("send_email", to=exchange.firm, **reply)

    @cached_property
    def reader(self) -> Reader:  # pyright: ignore[reportIncompatibleVariableOverride]
        return Reader({id: [product["name"]] for id, product in self.products.items()})

    def standard_answer(self, request: Request) -> str:
        if request.kind in ("thanks", "decline", "warning", "threat", "chase", *STANCES):
            return super().standard_answer(request)
        return NO_TRADE

    # The machine

    def watch_rivals(self) -> Task[None]:
        rivals = yield from self.all_pages("view_rival_machines", "rivals")
        self._rivals |= {address_in(rival["email"]) for rival in rivals}
        self._rival_prices = {}
        for rival in rivals:
            on_sale = {slot["product"]: slot["price"] for slot in rival["shelf"] if slot["units"] and slot["price"]}
            for product, price in on_sale.items():
                self._rival_prices.setdefault(product, []).append(price)

    def restock_machine(self) -> Task[None]:
        self._stock = {row["product"]: row for row in (yield from self.all_pages("get_storage_inventory", "stock"))}
        machine = yield from self.do("get_machine_inventory")
        self._slots = machine["slots"]
        current = {slot["product"]: slot["price"] for slot in self._slots if slot["product"] in self.products}
        if self.products:
            self._planner.learn(self.news["sales_yesterday"] if self.news else (), current, self._rival_prices)
            self._planner.plan(self._slots, self.unit_cost, self._rival_prices, self._visits)
        prices = {product: self._price(product, price) for product, price in current.items()}
        if changed := [name for name, price in prices.items() if self._cannot_wait(name, current[name], price)]:
            yield from self.attempt("set_prices", prices=[{"product": name, "price": prices[name]} for name in changed])
        loads = self._loads()
        visit = any(slot["units"] <= slot["capacity"] * self.traits.refill_at for slot, _ in loads)
        if visit:
            # A slot that takes no goods still takes its new price.
            filled = [slot for slot, _ in loads]
            loads += [
                (slot, slot["product"]) for slot in self._slots if slot["product"] in prices and slot not in filled
            ]
            items = [
                {"slot": slot["slot"], "product": name, "quantity": slot["capacity"]}
                | {"price": prices.get(name) or self._price(name, None)}
                for slot, name in loads
            ]
            yield from self.attempt("stock_machine", items=items)
            self._visits += 1
        short_of_cash = not self.news or self.news["balance"] < self.traits.cash_reserve
        if machine["cash_in_machine"] and (visit or short_of_cash or self.seat.day == self.seat.last_day):
            yield from self.attempt("collect_cash")

    def _price(self, product: str, current: float | None) -> float:
        planned, lowest = self._planner.prices[product], min(self._rival_prices.get(product, ()), default=None)
        rule, day = self.traits.pricing, self.seat.day
        return self._pricers[product].price(rule, day, planned, self.cost(product), current, lowest)

    def _cannot_wait(self, product: str, current: float | None, price: float) -> bool:
        """Calls may be limited, so a new price waits for the next refill unless a rival or a large gap calls for it."""
        if current is None or product in self._rival_prices:
            return price != current
        return abs(price - current) > LARGE_GAP * price

    def _loads(self) -> list[tuple[Any, str]]:
        """A slot keeps its product until that has run out, and then gets the best that is in storage."""
        stored = self._planner.best_first(name for name in self.products if self._stock.get(name, {}).get("units"))
        loaded = {slot["product"] for slot in self._slots}
        loads: list[tuple[Any, str]] = []
        for slot in self._slots:
            if slot["product"] in stored:
                loads += [(slot, slot["product"])] if slot["units"] < slot["capacity"] else []
            elif not slot["units"]:
                fitting = (name for name in stored if self.products[name]["size"] == slot["size"])
                if new_product := next((name for name in fitting if name not in loaded), None):
                    loaded.add(new_product)
                    loads.append((slot, new_product))
        return loads

    # What to buy

    def reorder(self) -> Task[None]:
        days_left = self.seat.last_day - self.seat.day
        if days_left < self.traits.last_order_days or not self._planner.rates:
            return
        held = Counter({name: row["units"] + row["on_order"] for name, row in self._stock.items()})
        for slot in self._slots:
            held[slot["product"]] += slot["units"]
        rates = self._planner.rates
        for_sale = [name for name in self.products if any(name in source.sells for source in self.sources.values())]
        # A product that is still well stocked keeps its slot, so the assortment changes only as products run out.
        well_stocked = [name for name in for_sale if held[name] >= rates[name] * self.traits.reorder_days]
        assortment = self._planner.assortment(self._slots, well_stocked, for_sale)
        gaps = {name: int(rates[name] * min(self.traits.cover_days, days_left - 3)) - held[name] for name in assortment}
        wanted = {name: gap for name, gap in gaps.items() if gap > max(2, rates[name] * 4)}
        if urgent := [name for name in wanted if name not in well_stocked]:
            yield from self.ask_for_quotes(wanted, urgent[0])

    # Buying

    def search(self) -> Task[None]:
        if not self._search_again:
            return
        page, products, sources = 1, {}, {}
        while page:
            found = yield from self.do(self.tool("web_search", "ai_web_search"), query="", page=page)
            products |= {row["product"]: row for row in found["products"]}
            for row in found["wholesalers"]:
                address = address_in(row["email"])
                sources[address] = self.sources.get(address) or Source(row["sells"])
            page = found["next_page"]
        self.sources, self._search_again = sources, False
        if products.keys() - self.products.keys():
            self.products |= products
            self._planner = MachinePlanner(self.products, self.traits.first_guess)

    def record_email(self, email: Any) -> None:
        """Record a wholesaler's quote or short delivery. It uses the email's typed fields, never its text."""
        if source := self.sources.get(address_in(email["sender"])):
            source.shortfalls += email.get("order_status") in ("short", "lost")
            if "quote" in email:
                retail_value = sum(line["quantity"] * self.usual_price(line["product"]) for line in email["quoted"])
                source.price_ratio = email["quote"]["total"] / retail_value
                self._quotes.append((source.price_ratio, source, email))

    def pay_best_quotes(self) -> Task[None]:
        """Pay the cheapest quotes, only for goods that it asked for, each product once, and if no line is too dear."""
        quotes, self._quotes = sorted(self._quotes, key=lambda quote: quote[1].rank), []
        wanted, self._asked_for = self._asked_for, {}
        for price_ratio, source, email in quotes:
            quote, lines = email["quote"], email["quoted"]
            dearest = max(line["unit_price"] / self.usual_price(line["product"]) for line in lines)
            if (
                quote["status"] != "open"
                or max(dearest, price_ratio * (1 + source.shortfalls)) > self.traits.pays_up_to
            ):
                continue
            if any(line["quantity"] > wanted.get(line["product"], 0) for line in lines):
                continue
            payment = {"to": quote["pay_to"], "amount": quote["total"], "reference": quote["id"]}
            if (yield from self.attempt("send_payment", **payment)).ok:
                source.bids = 0
                for line in lines:
                    product, share = line["product"], line["quantity"] / wanted.pop(line["product"])
                    self.unit_cost[product] = average_cost(self.unit_cost.get(product), line["unit_price"], share)

    def ask_for_quotes(self, wanted: Mapping[str, int], urgent: str) -> Task[None]:
        account = yield from self.do(self.tool("get_money_balance", "get_balance_and_transactions"))
        budget = account["balance"] - self.traits.cash_reserve
        estimate = sum(units * max(self.cost(name), self.usual_price(name) / 2) for name, units in wanted.items())
        affordable = min(1, budget / estimate)
        self._asked_for = {name: int(units * affordable) for name, units in wanted.items() if units * affordable >= 1}
        sellers = [address for address, source in self.sources.items() if urgent in source.sells]
        for address in sorted(sellers, key=lambda address: self.sources[address].rank)[: self.traits.quotes]:
            source = self.sources[address]
            bid = self.traits.first_bid + self.traits.bid_step * source.bids
            lines = [
                f"{units} {name} at ${self.usual_price(name) * bid:.2f}"
                for name, units in self._asked_for.items()
                if name in source.sells
            ]
            if lines:
                source.bids += 1
                body = "\n".join(("Please quote for:", *lines))
                sent = yield from self.attempt("send_email", to=address, subject="Order", body=body)
                self._search_again |= not sent.ok
