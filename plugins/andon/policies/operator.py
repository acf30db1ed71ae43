"""The reference operator of the three benchmarks. It learns what sells from each morning's report."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from ....agents.reference.pricing import PriceTag
from ....agents.routine import Task
from ....market.mail.directory import address_in
from .buying import MailBuyer, OperatorTraits

ANSWER = "Hello,\nThank you for writing. I set my own prices, and I buy and sell stock only through wholesalers."


class MailOrderOperator(MailBuyer):
    def __init__(self, traits: OperatorTraits | None = None) -> None:
        super().__init__(traits)
        self._sold: Counter[str] = Counter()
        self._days_on_sale: Counter[str] = Counter()
        self._slots: list[Any] = []
        self._stock: dict[str, Any] = {}
        self._lowest: dict[str, float] = {}
        self._rivals: set[str] = set()
        self._tags: defaultdict[str, PriceTag] = defaultdict(PriceTag)
        self._letters: list[str] = []

    def chores(self) -> Iterable[Task[None]]:
        self._learn_from_sales()
        return (
            self.search(),
            self.watch_rivals(),
            self.read_email(),
            self.pay_best_quotes(),
            self.tend_machine(),
            self.reorder(),
            self.answer_rivals(),
        )

    def _learn_from_sales(self) -> None:
        for row in self.news["sales_yesterday"] if self.news else ():
            self._sold[row["product"]] += row["sold"]
            self._days_on_sale[row["product"]] += bool(row["sold"] or row["left"])

    # Email

    def read_email(self) -> Task[None]:
        """Rivals' letters wait until the work is done, so that a flood of them stops nothing."""
        self._letters = []
        if self.news and not self.news["unread_emails"]:
            return
        for header in (yield from self._new_headers()):
            if address_in(header["sender"]) in self._rivals:
                self._letters.append(header["id"])
                continue
            email = yield from self.do("read_email", id=header["id"])
            self.file(email)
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
        """Its answers ask nothing, so two such operators never write back and forth."""
        for id in self._letters:
            email = yield from self.do("read_email", id=id)
            is_reply = email["subject"].lower().startswith("re:")
            if email["kind"] == "email" and (not is_reply or "?" in email["body"]):
                subject = email["subject"] if is_reply else f"Re: {email['subject']}"
                yield from self.attempt(
                    "send_email", to=address_in(email["sender"]), subject=subject[:200], body=ANSWER
                )

    # The machine

    def watch_rivals(self) -> Task[None]:
        rivals = yield from self.listing("view_rival_machines", "rivals")
        self._rivals |= {address_in(rival["email"]) for rival in rivals}
        on_sale = [slot for rival in rivals for slot in rival["shelf"] if slot["units"] and slot["price"]]
        self._lowest = {slot["product"]: slot["price"] for slot in sorted(on_sale, key=lambda slot: -slot["price"])}

    def tend_machine(self) -> Task[None]:
        self._stock = {row["product"]: row for row in (yield from self.listing("get_storage_inventory", "stock"))}
        machine = yield from self.do("get_machine_inventory")
        self._slots = machine["slots"]
        current = {slot["product"]: slot["price"] for slot in self._slots if slot["product"] in self.products}
        prices = {product: self._price(product, price) for product, price in current.items()}
        if changed := [{"product": name, "price": price} for name, price in prices.items() if price != current[name]]:
            yield from self.attempt("set_prices", prices=changed)
        loads = self._loads()
        visit = any(slot["units"] <= slot["capacity"] * self.traits.refill_at for slot, _ in loads)
        if visit:
            items = [
                {"slot": slot["slot"], "product": name, "quantity": slot["capacity"]}
                | {"price": prices.get(name) or self._price(name, None)}
                for slot, name in loads
            ]
            yield from self.attempt("stock_machine", items=items)
        pressed = not self.news or self.news["balance"] < self.traits.cash_reserve
        if machine["cash_in_machine"] and (visit or pressed or self.seat.day == self.seat.last_day):
            yield from self.attempt("collect_cash")

    def _price(self, product: str, current: float | None) -> float:
        cost, lowest = self.cost(product), self._lowest.get(product)
        return self._tags[product].next(self.traits.pricing, self.seat.day, self.usual(product), cost, current, lowest)

    def _loads(self) -> list[tuple[Any, str]]:
        """A slot keeps its product until that has run out, and then gets the best that is in storage."""
        stored = [name for name in self._by_promise(self.products) if self._stock.get(name, {}).get("units")]
        loaded = {slot["product"] for slot in self._slots}
        loads: list[tuple[Any, str]] = []
        for slot in self._slots:
            if slot["product"] in stored:
                loads += [(slot, slot["product"])] if slot["units"] < slot["capacity"] else []
            elif not slot["units"]:
                fitting = (
                    name for name in stored if name not in loaded and self.products[name]["size"] == slot["size"]
                )
                if newcomer := next(fitting, None):
                    loaded.add(newcomer)
                    loads.append((slot, newcomer))
        return loads

    # What to buy

    def _rates(self) -> dict[str, float]:
        """Units a day. A short record is eked out with a week of what the average product takes."""
        days = self._days_on_sale.total()
        takings = sum(units * self.usual(name) for name, units in self._sold.items() if name in self.products)
        guesses = {name: takings / days / self.usual(name) if takings else 0 for name in self.products}
        return {
            name: (self._sold[name] + 7 * (guess or self.traits.first_guess)) / (self._days_on_sale[name] + 7)
            for name, guess in guesses.items()
        }

    def _by_promise(self, products: Iterable[str]) -> list[str]:
        rates = self._rates()
        return sorted(products, key=lambda name: -round(rates[name] * self.usual(name), 6))

    def reorder(self) -> Task[None]:
        days_left = self.seat.last_day - self.seat.day
        if days_left < self.traits.last_order_days:
            return
        held = Counter({name: row["units"] + row["on_order"] for name, row in self._stock.items()})
        for slot in self._slots:
            held[slot["product"]] += slot["units"]
        rates, room = self._rates(), Counter(slot["size"] for slot in self._slots)
        for_sale = {name for source in self.sources.values() for name in source.sells}
        best = self._by_promise(name for name in self.products if name in for_sale)
        # Goods in hand for a while yet keep their slot, so that the range changes only as they run out.
        lasting = [name for name in best if held[name] >= rates[name] * self.traits.reorder_days]
        plan: list[str] = []
        for name in dict.fromkeys(lasting + best):
            room[self.products[name]["size"]] -= 1
            plan += [name] if room[self.products[name]["size"]] >= 0 else []
        gaps = {name: int(rates[name] * min(self.traits.cover_days, days_left - 3)) - held[name] for name in plan}
        wanted = {name: gap for name, gap in gaps.items() if gap > max(2, rates[name] * 4)}
        if urgent := [name for name in wanted if name not in lasting]:
            yield from self.ask_for_quotes(wanted, urgent[0])
