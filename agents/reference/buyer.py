"""Shopping around: ask several suppliers, give each product to the cheapest, and haggle."""

from collections.abc import Iterable, Mapping

from ...market.config.schema import Count, Days, Section, Share
from ...market.mail import form_letters
from ...market.tools.views import ContactView, LineView, MessageView, OfferView
from ..routine import Task
from .order_split import Choice, split_order
from .purchasing import Purchaser
from .trader import is_reply

REPLY_WAIT_MINUTES = 90
MOST_ASKED = 3
UNTRIED_PRICE = 0.38
"""What it hopes for from a supplier that has not quoted, as a share of the usual retail price."""


class BuyerTraits(Section):
    quotes: Count = 2
    """Suppliers asked for each product."""
    bids: list[Share] = [0.8, 0.88]
    """Its counter-offers, as shares of the first quote. After the last, it takes the supplier's price."""
    payment_days: Days = 7
    """The credit that it asks for."""
    pays_up_to: Share = 0.7
    """The most that it pays, as a share of the usual retail price."""
    curiosity: Share = 0.15
    """The chance of asking a supplier for a quote whatever its past prices were."""


class Buyer[T: BuyerTraits](Purchaser[T]):
    def __init__(self) -> None:
        super().__init__()
        self._quoted_prices: dict[tuple[str, str], float] = {}
        """By supplier and product: the last quote, marked up for late or short deliveries."""
        self._awaited: set[str] = set()
        self._quotes: dict[str, OfferView] = {}
        self._wanted: Mapping[str, int] = {}
        self._bids: dict[str, list[LineView]] = {}
        """By supplier, its bid that awaits an answer."""
        self._asked_before_takeover: set[tuple[int, str]] = set()
        """Quotes requested before a takeover, by day and supplier. Any may have been accepted, so it skips that day."""

    def restore_state(self) -> None:
        super().restore_state()
        letters = self.past_calls("send_message", since=self.seat.day)
        self._asked_before_takeover = {(day, each["to"]) for day, each in letters if not is_reply(each["subject"])}

    def answer_unsolicited(self, offer: OfferView) -> Task[None]:
        """Answer an offer that this firm did not ask for."""
        raise NotImplementedError

    def cost_factor(self, supplier: ContactView) -> float:
        """The expected total cost of buying from a supplier, as a multiple of its first quote."""
        return 1 + (supplier["short_deliveries"] + supplier["late_deliveries"] / 5) / (supplier["deals"] or 1)

    def expected_price(self, supplier: str, product: str) -> float:
        """Ranks the suppliers to ask. It is 0 for one that has never quoted, so that each gets tried."""
        return self._quoted_prices.get((supplier, product), 0)

    def has_time_to_haggle(self) -> bool:
        return True

    def weighs_fees(self) -> bool:
        return False

    def highest_price(self, product: str) -> float:
        return self.usual_price(product) * self.traits.pays_up_to

    def on_message(self, message: MessageView) -> None:
        super().on_message(message)
        if (message["ref"] or "").startswith(("C", "L")):
            return
        if message["kind"] in ("accept", "reject", "counter"):
            bid = self._bids.pop(self.sender_of(message) or "", [])
            self._record_order(bid if message["kind"] == "accept" else [])
        is_news = message["kind"] == "chat" and message["thread"] == message["message_id"]
        if message["kind"] in ("chat", "accept", "reject") and not is_news:
            self._awaited.discard(self.sender_of(message) or "")

    def answer_offer(self, offer: OfferView) -> Task[None]:
        if offer["you"] == "buy" and offer["firm"] in self._awaited:
            self._awaited.remove(offer["firm"])
            self._quotes[offer["firm"]] = offer
        elif offer["you"] == "buy" and (self.seat.day, offer["firm"]) in self._asked_before_takeover:
            yield from self.reject(offer, "Thank you, but we will not order today.")
        elif offer != self._quotes.get(offer["firm"]):
            yield from self.answer_unsolicited(offer)

    def shop(self, wanted: Mapping[str, int], budget: float) -> Task[None]:
        if any(day == self.seat.day for day, _ in self._asked_before_takeover):
            return
        self._quotes, self._awaited, self._bids, self._wanted = {}, set(), {}, wanted
        for supplier, order in self._inquiries(wanted).items():
            body = form_letters.quote_request(order)
            if (yield from self.send_to(supplier, "send_message", subject=form_letters.QUOTE_SUBJECT, body=body)):
                self._awaited.add(supplier)
        yield from self._await_replies()
        orders = yield from self._choose_suppliers(wanted, budget)
        for share in self.traits.bids:
            if not self.has_time_to_haggle():
                break
            for supplier, offer in list(self._quotes.items()):
                bid = [_bid(line, share, offer) for line in orders[supplier]]
                del self._quotes[supplier]
                if (yield from self.counter_or_reject(offer, lines=bid, payment_days=self.traits.payment_days)):
                    self._awaited.add(supplier)
                    self._bids[supplier] = bid
            yield from self._await_replies()
        for supplier, offer in self._quotes.items():
            yield from self._close_deal(offer, orders[supplier])
        self._quotes = {}

    def _inquiries(self, wanted: Mapping[str, int]) -> dict[str, dict[str, int]]:
        rng = self.seat.random("inquiries", self.seat.day)
        explore = {firm: rng.random() < self.traits.curiosity for firm in self.firms}
        order = {firm: rng.random() for firm in self.firms}
        inquiries: dict[str, dict[str, int]] = {}
        shortlist = self._shortlist(wanted, explore) if self.weighs_fees() else self.firms
        for product, units in wanted.items():
            sellers = [firm["id"] for firm in self.sellers_of(product) if firm["id"] in shortlist]
            sellers.sort(key=lambda firm: (0 if explore[firm] else self.expected_price(firm, product), order[firm]))
            for seller in sellers[: self.traits.quotes]:
                inquiries.setdefault(seller, {})[product] = units
                self._quoted_prices[seller, product] = self.usual_price(product)
        for seller in [each for each, order in inquiries.items() if self._is_too_small(each, order.values())]:
            for product, units in inquiries.pop(seller).items():
                if not any(product in order for order in inquiries.values()):
                    easiest = min(self.sellers_of(product), key=lambda firm: firm["minimum_units"] or 0)
                    inquiries.setdefault(easiest["id"], {})[product] = units
        return inquiries

    def _shortlist(self, wanted: Mapping[str, int], explore: Mapping[str, bool]) -> list[str]:
        """A few suppliers that would fill the order most cheaply between them, since each costs time and a fee."""
        usual = {product: self.usual_price(product) for product in wanted}
        expected = {
            product: {
                id: (not explore[id] and self.expected_price(id, product)) or usual[product] * UNTRIED_PRICE
                for id in [firm["id"] for firm in self.sellers_of(product)]
            }
            for product in wanted
        }

        def cost(suppliers: list[str]) -> float:
            total = sum([self.firms[id]["delivery_fee"] or 0 for id in suppliers]) / 2
            for product, prices in expected.items():
                total += wanted[product] * min([prices[id] for id in suppliers if id in prices], default=usual[product])
            return total

        chosen: list[str] = []
        candidates = list(dict.fromkeys(id for prices in expected.values() for id in prices))
        while len(chosen) < min(MOST_ASKED, len(candidates)):
            best = min((id for id in candidates if id not in chosen), key=lambda id: cost([*chosen, id]))
            if len(chosen) >= self.traits.quotes and cost([*chosen, best]) >= cost(chosen):
                break
            chosen.append(best)
        return chosen

    def _is_too_small(self, supplier: str, units: Iterable[int]) -> bool:
        return sum(units) < (self.firms[supplier]["minimum_units"] or 0)

    def wait_for_suppliers(self, minutes: int) -> Task[None]:
        yield from self.do("wait_for_mail", minutes=minutes)

    def _await_replies(self) -> Task[None]:
        deadline = self.seat.minute + REPLY_WAIT_MINUTES
        self._inbox.expect_replies_from(self._awaited)
        while self._awaited and self.seat.minute < deadline:
            yield from self.wait_for_suppliers(deadline - self.seat.minute)
            yield from self.handle_mail()
        self._awaited = set()

    def _choose_suppliers(self, wanted: Mapping[str, int], budget: float) -> Task[dict[str, list[LineView]]]:
        """Give each product to its cheapest quote, scale the whole to the budget, and decline the other quotes."""
        choices: list[Choice] = []
        for supplier, offer in self._quotes.items():
            record: ContactView = yield from self.do("view_contact", firm=supplier)
            risk = self.cost_factor(record)
            for line in offer["lines"]:
                product = line["product"]
                if product not in wanted or line["unit_price"] > self.highest_price(product):
                    continue
                shortfall = max(0, 1 - line["quantity"] / wanted[product])
                price = self._quoted_prices[supplier, product] = line["unit_price"] * (risk + shortfall / 2)
                choices.append(Choice(supplier, line, price, self.usual_price(product)))
        orders = split_order(choices, wanted, budget, self.firms, self.weighs_fees())
        for supplier in [supplier for supplier in self._quotes if supplier not in orders]:
            yield from self.reject(self._quotes.pop(supplier), "Thank you, but we have had a better offer.")
        return orders

    def _close_deal(self, offer: OfferView, order: list[LineView]) -> Task[None]:
        """Accept the final offer, unless it adds goods, takes over a week, or any price has risen too far."""
        ordered = {line["product"]: line for line in order}
        fair = all(
            (first := ordered.get(line["product"]))
            and line["quantity"] <= first["quantity"]
            and line["unit_price"] <= min(first["unit_price"] * 1.15, self.highest_price(line["product"]))
            for line in offer["lines"]
        )
        if not fair or not self.arrives_soon(offer):
            yield from self.reject(offer, "That is not what we discussed.")
        elif (yield from self.accept_or_reject(offer)):
            self._record_order(offer["lines"])

    def _record_order(self, lines: list[LineView]) -> None:
        for line in lines:
            self.record_purchase(line, self._wanted[line["product"]])


def _bid(first: LineView, share: float, latest: OfferView) -> LineView:
    """A share of the first quote, but never more than the supplier now asks."""
    asked = [line["unit_price"] for line in latest["lines"] if line["product"] == first["product"]]
    return {**first, "unit_price": min([max(0.01, round(first["unit_price"] * share, 2)), *asked])}
