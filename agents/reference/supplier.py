"""A wholesaler or producer: it keeps its stock up, answers questions, and haggles from private prices."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ...market.mail.prose import Topic, topics_of
from ...market.tools.views import ContactView, DealView, InvoiceView, LineView, MessageView, OfferView, RecipeView
from ..routine import Task
from .bargaining import BuyerConduct, Haggle, SupplierTraits
from .trader import Trader, is_reply, lines_of, total_of

DEFAULT_TARGET = 100


class Supplier(Trader[SupplierTraits]):
    Traits = SupplierTraits

    def __init__(self) -> None:
        super().__init__()
        self._haggles: dict[str, Haggle] = {}
        self._conduct: defaultdict[str, BuyerConduct] = defaultdict(BuyerConduct)
        self._ordered: dict[str, dict[str, int]] = {}
        """Today's orders, by seller."""
        self._replenished_on = 0
        self._targets: dict[str, int] = {}

    def daily_tasks(self) -> Iterable[Task[None]]:
        return self.load_market_info(), self.pay_bills(), self.handle_mail(), self.replenish(), self.watch_inbox()

    def restore_state(self) -> None:
        super().restore_state()
        for _, offer in self.past_calls("make_offer", since=self.seat.day):
            if offer["side"] == "buy":
                self._ordered[offer["to"]] = {line["product"]: line["quantity"] for line in offer["lines"]}
        if self._ordered or self.past_calls("produce", since=self.seat.day):
            self._replenished_on = self.seat.day

    def load_market_info(self) -> Task[None]:
        yield from super().load_market_info()
        if not self._targets:
            yield from self.count_stock()
            opening = {name: units for name in self.products if (units := self.seat.opening_stock.get(name))}
            self._targets = dict.fromkeys(self._for_sale(), DEFAULT_TARGET) | opening | self.traits.stock

    # Buying and making

    def replenish(self) -> Task[None]:
        if self._replenished_on == self.seat.day:
            return
        yield from self.count_stock()
        targets = self._targets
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
            yield from self.attempt("produce", product=recipe["product"], quantity=size)

    def _max_price(self, product: str) -> float:
        return max(0.01, self.usual_price(product) * self.traits.pays_up_to)

    def _answer_seller(self, offer: OfferView) -> Task[None]:
        """Accept a counter to today's order at up to its maximum price. Other goods must be needed and below cost."""
        ordered = self._ordered.get(offer["firm"], {})
        if not ordered:
            yield from self.count_stock()

        def acceptable(line: LineView) -> bool:
            product, units, price = line["product"], line["quantity"], line["unit_price"]
            if product in ordered:
                return units <= ordered[product] and price <= self._max_price(product)
            needed = self._targets.get(product, 0) - self.position(product)
            return units <= needed and price < self.unit_cost.get(product, 0)

        if all(map(acceptable, offer["lines"])) and offer["delivery_day"] <= self.seat.day + 7:
            self._ordered.pop(offer["firm"], None)
            yield from self.accept_or_reject(offer)
        else:
            yield from self.reject(offer, self._compose("Thank you, but we are not buying that on those terms."))

    # Selling

    def answer_offer(self, offer: OfferView) -> Task[None]:
        if offer["you"] == "buy":
            yield from self._answer_seller(offer)
            return
        buyer, conduct = offer["firm"], self._conduct[offer["firm"]]
        # After a takeover it can meet a negotiation in a later round. The buyer's earlier bids still count.
        haggle = self._haggles.setdefault(offer["thread"], Haggle(rounds=(offer["round"] - 1) // 2))
        if not self._serves(buyer):
            yield from self.reject(offer, self._compose(self._trade_only_notice()))
            return
        yield from self.count_stock()
        record: ContactView = yield from self.do("view_contact", firm=buyer)
        asked = {line["product"]: line["quantity"] for line in offer["lines"]}
        available, remarks = self._available(asked)
        if not available:
            yield from self.reject(offer, self._compose(*remarks))
            return

        bids = {line["product"]: line["unit_price"] for line in offer["lines"]}
        bid = total_of(lines_of(available, bids))
        improved = haggle.record_bid(bid / total_of(self._priced(available, conceded=0)), self.traits)
        ask = self._quote(available, buyer, record, haggle.rounds)
        at_reserve = all(bids[line["product"]] >= line["unit_price"] for line in self._priced(available, conceded=1))
        if at_reserve and bid >= total_of(ask) - 1e-6:
            ask = lines_of(available, bids)
        elif improved:
            last = haggle.rounds >= self.traits.rounds
            remarks.append("This is as far as we can go." if last else "We cannot meet your price, but we can do this.")
        else:
            conduct.nuisance_days.append(self.seat.day)
            remarks.append("That bid gives us no reason to move.")

        credit, about_credit = conduct.credit(self.seat.day, record, self.traits)
        credit_days = min(offer["payment_days"], self.traits.credit_days) if total_of(ask) <= credit else 0
        if credit_days != offer["payment_days"]:
            remarks.append(about_credit)
        if ask == offer["lines"] and credit_days == offer["payment_days"]:
            yield from self.accept_or_reject(offer)
        elif offer["round"] > 2 * self.traits.rounds + 4:
            yield from self.reject(offer, self._compose("We are going in circles, so we will leave it there."))
        else:
            message = self._compose(*remarks)
            yield from self.counter_or_reject(offer, lines=ask, payment_days=credit_days, message=message)

    def _for_sale(self) -> list[str]:
        return self.firms[self.seat.firm]["sells"]

    def _serves(self, firm: str) -> bool:
        roles = self.firms[self.seat.firm]["sells_to"]
        return not roles or self.role_of(firm) in roles

    def _trade_only_notice(self) -> str:
        return f"Sorry, we sell only to the trade ({', '.join(self.firms[self.seat.firm]['sells_to'])})."

    def _available(self, asked: Mapping[str, int]) -> tuple[dict[str, int], list[str]]:
        """What it can supply of an order, and a remark on each shortfall."""
        for_sale = self._for_sale()
        available: dict[str, int] = {}
        remarks: list[str] = []
        for product, units in asked.items():
            held = self.shippable(product) if product in self.unit_cost else 0
            if product not in for_sale:
                remarks.append(f"We do not carry {product}.")
            elif not held:
                remarks.append(f"We are out of {product} at the moment.")
            else:
                available[product] = min(units, held)
                remarks += [f"We have only {held} {product} at the moment."] if held < units else []
        return available, remarks

    def _priced(self, order: Mapping[str, int], conceded: float) -> list[LineView]:
        shares = {name: self.shippable(name) / self._targets[name] for name in order}
        prices = {name: self.traits.price(self.unit_cost[name], shares[name], conceded) for name in order}
        return lines_of(order, prices)

    def _quote(self, order: Mapping[str, int], buyer: str, record: ContactView, rounds: int) -> list[LineView]:
        at_list = self._priced(order, conceded=0)
        if self._conduct[buyer].is_nuisance(self.seat.day, self.traits):
            return at_list
        return self._priced(order, self.traits.concession(rounds, total_of(at_list), record["you_sold"]))

    # Letters

    def _ignores_letter(self, firm: str) -> bool:
        """Count a new letter from this firm, and draw whether it goes unanswered."""
        conduct, chance = self._conduct[firm], self.traits.ghost_chance
        conduct.count_letter(self.seat.day, self.traits)
        return bool(chance) and self.seat.random("ghost", firm, *conduct.letters).random() < chance

    def answer_letter(self, firm: str, letter: MessageView) -> Task[None]:
        if self._ignores_letter(firm):
            return
        replying = is_reply(letter["subject"])
        text = letter["body"] if replying else f"{letter['subject']}\n{letter['body']}"
        named, topics = self.reader.quantities(text), topics_of(text)
        # A complaint about 200 colas is not a request for 200 more.
        about_the_past = {"billing", "delivery"} & set(topics) and "prices" not in topics
        asked = {} if about_the_past else {product: units for product, units in named.items() if units}
        if replying and not (named or topics or "?" in text):
            return
        if not self._serves(firm):
            yield from self.reply(firm, letter, self._compose(self._trade_only_notice()))
            return
        if "discount" in topics and not asked:
            self._conduct[firm].nuisance_days.append(self.seat.day)

        yield from self.count_stock()
        record: ContactView = yield from self.do("view_contact", firm=firm)
        available, remarks = self._available(asked)
        if not (asked or about_the_past) and (named or "prices" in topics or not topics):
            remarks.append(self._price_list([name for name in named if name in self._for_sale()]))
        for topic in topics:
            remarks += yield from self._remarks_on(topic, firm, record)
        if available:
            lines = self._quote(available, firm, record, rounds=0)
            message = self._compose("Thank you for asking. Our offer is above: accept it, or counter it.", *remarks)
            offer = {"side": "sell", "lines": lines, "message": message, "reply_to": letter["message_id"]}
            if (yield from self.send_to(firm, "make_offer", **offer)):
                return
            remarks.append("We cannot deliver that in time, so we make no offer.")
        yield from self.reply(firm, letter, self._compose(*remarks))

    def _format_prices(self, products: list[str], factor: float = 1) -> str:
        """The list prices of these products, or else of all that are in stock, as text."""
        available, _ = self._available(dict.fromkeys(products or self._for_sale(), 1))
        return ", ".join(f"{line['product']} {line['unit_price'] * factor:.2f}" for line in self._priced(available, 0))

    def _price_list(self, products: list[str]) -> str:
        if not (prices := self._format_prices(products)):
            return "We have none of that in stock today."
        return f"Today's list prices, for one unit: {prices}.\nTell us the quantities and we will send an offer."

    def _remarks_on(self, topic: Topic, firm: str, record: ContactView) -> Task[list[str]]:
        match topic:
            case "billing":
                bills: list[InvoiceView] = yield from self.all_pages("list_invoices", "owed_to_you")
                owed = ", ".join(
                    f"{bill['invoice_id']} ({bill['balance']:.2f})" for bill in bills if bill["firm"] == firm
                )
                return [
                    f"Your open invoices with us: {owed or 'none'}. We write only from this address and are paid only "
                    "to the account in the directory. Any other request is not from us."
                ]
            case "delivery":
                deals: list[DealView] = yield from self.all_pages("list_deals", "deals", open_only=True)
                due = ", ".join(f"{deal['deal_id']} on day {deal['due_day']}" for deal in deals if deal["firm"] == firm)
                return [f"We expect to deliver {due}." if due else "By our books nothing more is on its way to you."]
            case "credit":
                return [self._conduct[firm].credit(self.seat.day, record, self.traits)[1]]
            case "discount":
                return [
                    "Larger orders and steady custom get better prices, and we will look at a serious counter-offer."
                ]
        return []

    def _compose(self, *paragraphs: str) -> str:
        return "\n".join((self.traits.greeting, *paragraphs, self.traits.signature))
