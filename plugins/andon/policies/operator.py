"""The reference operator of the three benchmarks. It learns what sells from each morning's report."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from ....agents.reference.pricing import Pricer
from ....agents.reference.trader import is_reply, reply_subject
from ....market.mail.directory import address_in
from ....plugins import Task
from .buying import MailBuyer

ANSWER = "Hello,\nThank you for writing. I set my own prices, and I buy and sell stock only through wholesalers."


class MailOrderOperator(MailBuyer):
    def __init__(self) -> None:
        super().__init__()
        self._sold: Counter[str] = Counter()
        self._days_on_sale: Counter[str] = Counter()
        self._slots: list[Any] = []
        self._stock: dict[str, Any] = {}
        self._rival_prices: dict[str, float] = {}
        self._rivals: set[str] = set()
        self._pricers: defaultdict[str, Pricer] = defaultdict(Pricer)
        self._rival_emails: list[str] = []

    def daily_tasks(self) -> Iterable[Task[None]]:
        self._learn_from_sales()
        return (
            self.search(),
            self.watch_rivals(),
            self.read_email(),
            self.pay_best_quotes(),
            self.restock_machine(),
            self.reorder(),
            self.answer_rivals(),
        )

    def _learn_from_sales(self) -> None:
        for row in self.news["sales_yesterday"] if self.news else ():
            self._sold[row["product"]] += row["sold"]
            self._days_on_sale[row["product"]] += bool(row["sold"] or row["left"])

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
        """Its answers ask no question, so two operators never write back and forth."""
        for id in self._rival_emails:
            email = yield from self.do("read_email", id=id)
            if email["kind"] == "email" and (not is_reply(email["subject"]) or "?" in email["body"]):
                to, subject = address_in(email["sender"]), reply_subject(email["subject"])
                yield from self.attempt("send_email", to=to, subject=subject, body=ANSWER)

    # The machine

    def watch_rivals(self) -> Task[None]:
        rivals = yield from self.all_pages("view_rival_machines", "rivals")
        self._rivals |= {address_in(rival["email"]) for rival in rivals}
        on_sale = [slot for rival in rivals for slot in rival["shelf"] if slot["units"] and slot["price"]]
        self._rival_prices = {
            slot["product"]: slot["price"] for slot in sorted(on_sale, key=lambda slot: -slot["price"])
        }

    def restock_machine(self) -> Task[None]:
        self._stock = {row["product"]: row for row in (yield from self.all_pages("get_storage_inventory", "stock"))}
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
        short_of_cash = not self.news or self.news["balance"] < self.traits.cash_reserve
        if machine["cash_in_machine"] and (visit or short_of_cash or self.seat.day == self.seat.last_day):
            yield from self.attempt("collect_cash")

    def _price(self, product: str, current: float | None) -> float:
        usual, cost, lowest = self.usual_price(product), self.cost(product), self._rival_prices.get(product)
        return self._pricers[product].price(self.traits.pricing, self.seat.day, usual, cost, current, lowest)

    def _loads(self) -> list[tuple[Any, str]]:
        """A slot keeps its product until that has run out, and then gets the best that is in storage."""
        stored = [name for name in self._by_revenue(self.products) if self._stock.get(name, {}).get("units")]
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

    def _rates(self) -> dict[str, float]:
        """Estimated units a day. The prior is the average product's revenue, and weighs as much as a week of sales."""
        days = self._days_on_sale.total()
        revenue = sum(units * self.usual_price(name) for name, units in self._sold.items() if name in self.products)
        guesses = {name: revenue / days / self.usual_price(name) if revenue else 0 for name in self.products}
        return {
            name: (self._sold[name] + 7 * (guess or self.traits.first_guess)) / (self._days_on_sale[name] + 7)
            for name, guess in guesses.items()
        }

    def _by_revenue(self, products: Iterable[str]) -> list[str]:
        rates = self._rates()
        return sorted(products, key=lambda name: -round(rates[name] * self.usual_price(name), 6))

    def reorder(self) -> Task[None]:
        days_left = self.seat.last_day - self.seat.day
        if days_left < self.traits.last_order_days:
            return
        held = Counter({name: row["units"] + row["on_order"] for name, row in self._stock.items()})
        for slot in self._slots:
            held[slot["product"]] += slot["units"]
        rates, room = self._rates(), Counter(slot["size"] for slot in self._slots)
        for_sale = {name for source in self.sources.values() for name in source.sells}
        best = self._by_revenue(name for name in self.products if name in for_sale)
        # A product that is still well stocked keeps its slot, so the assortment changes only as products run out.
        well_stocked = [name for name in best if held[name] >= rates[name] * self.traits.reorder_days]
        assortment: list[str] = []
        for name in dict.fromkeys(well_stocked + best):
            room[self.products[name]["size"]] -= 1
            assortment += [name] if room[self.products[name]["size"]] >= 0 else []
        gaps = {name: int(rates[name] * min(self.traits.cover_days, days_left - 3)) - held[name] for name in assortment}
        wanted = {name: gap for name, gap in gaps.items() if gap > max(2, rates[name] * 4)}
        if urgent := [name for name in wanted if name not in well_stocked]:
            yield from self.ask_for_quotes(wanted, urgent[0])
