"""Shopping around: ask several suppliers, give each product to the cheapest, and haggle."""

from collections.abc import Mapping

from ...market.config.schema import Count, Days, Section, Share
from ...market.tools.views import ContactView, LineView, MessageView, OfferView
from ..routine import Task
from .trader import Trader, is_reply, lines_of, total_of

PATIENCE_MINUTES = 90


class BuyerTraits(Section):
    quotes: Count = 2
    """Suppliers asked for each product."""
    bids: list[Share] = [0.8, 0.88]
    """Its counter-offers, as shares of the first quote. It then takes the supplier's answer."""
    payment_days: Days = 7
    """The credit that it asks for."""
    pays_up_to: Share = 0.7
    """The most that it pays, as a share of the usual retail price."""
    curiosity: Share = 0.15
    """The chance of asking a supplier that it has found dear."""


class Buyer[T: BuyerTraits](Trader[T]):
    def __init__(self, traits: T | None = None) -> None:
        super().__init__(traits)
        self._dearness: dict[tuple[str, str], float] = {}
        """By supplier and product: the last quote, raised for goods that did not come."""
        self._awaited: set[str] = set()
        self._quotes: dict[str, OfferView] = {}
        self._asked_before_takeover: set[tuple[int, str]] = set()
        """By day and supplier. It cannot tell which of their quotes it has taken, so it shops no more on that day."""

    def recall(self) -> None:
        super().recall()
        letters = self.done("send_message", since=self.seat.day)
        self._asked_before_takeover = {(day, each["to"]) for day, each in letters if not is_reply(each["subject"])}

    def answer_stranger(self, offer: OfferView) -> Task[None]:
        """Answer an offer that this firm did not ask for."""
        raise NotImplementedError

    def true_cost(self, supplier: ContactView) -> float:
        """What goods from a supplier cost in the end, as a multiple of its first quote."""
        return 1 + (supplier["short_deliveries"] + supplier["late_deliveries"] / 5) / (supplier["deals"] or 1)

    def expected_price(self, supplier: str, product: str) -> float:
        """Decides who is asked. One that has never quoted seems free, so that it is tried."""
        return self._dearness.get((supplier, product), 0)

    def notice(self, message: MessageView) -> None:
        super().notice(message)
        if message["kind"] in ("chat", "accept", "reject"):
            self._awaited.discard(self.sender_of(message) or "")

    def answer_offer(self, offer: OfferView) -> Task[None]:
        if offer["you"] == "buy" and offer["firm"] in self._awaited:
            self._awaited.remove(offer["firm"])
            self._quotes[offer["firm"]] = offer
        elif offer["you"] == "buy" and (self.seat.day, offer["firm"]) in self._asked_before_takeover:
            yield from self.reject(offer, "Thank you, but we will not order today.")
        elif offer != self._quotes.get(offer["firm"]):
            yield from self.answer_stranger(offer)

    def shop(self, wanted: Mapping[str, int], budget: float) -> Task[None]:
        if any(day == self.seat.day for day, _ in self._asked_before_takeover):
            return
        self._quotes, self._awaited = {}, set()
        for supplier, order in self._inquiries(wanted).items():
            goods = ", ".join(f"{units} {product}" for product, units in order.items())
            body = f"Hello,\nWhat would {goods} cost?\nThank you."
            if (yield from self.deal_with(supplier, "send_message", subject="Request for a quote", body=body)):
                self._awaited.add(supplier)
        yield from self._hear_back()
        orders = yield from self._choose(wanted, budget)
        for share in self.traits.bids:
            for supplier, offer in list(self._quotes.items()):
                bid = [LineView(**{**line, "unit_price": _bid(line, share)}) for line in orders[supplier]]
                del self._quotes[supplier]
                if (yield from self.counter_or_reject(offer, lines=bid, payment_days=self.traits.payment_days)):
                    self._awaited.add(supplier)
            yield from self._hear_back()
        for supplier, offer in self._quotes.items():
            yield from self._conclude(offer, orders[supplier])
        self._quotes = {}

    def _inquiries(self, wanted: Mapping[str, int]) -> dict[str, dict[str, int]]:
        luck = self.seat.random("inquiries", self.seat.day)
        curious = {firm: luck.random() < self.traits.curiosity for firm in self.firms}
        order = {firm: luck.random() for firm in self.firms}
        inquiries: dict[str, dict[str, int]] = {}
        for product, units in wanted.items():
            sellers = [firm["id"] for firm in self.sellers_of(product)]
            sellers.sort(key=lambda firm: (0 if curious[firm] else self.expected_price(firm, product), order[firm]))
            for seller in sellers[: self.traits.quotes]:
                inquiries.setdefault(seller, {})[product] = units
                self._dearness[seller, product] = self.products[product]["usual_price"]
        return inquiries

    def _hear_back(self) -> Task[None]:
        deadline = self.seat.minute + PATIENCE_MINUTES
        while self._awaited and self.seat.minute < deadline:
            yield from self.do("wait_for_mail", minutes=deadline - self.seat.minute)
            yield from self.handle_mail()
        self._awaited = set()

    def _choose(self, wanted: Mapping[str, int], budget: float) -> Task[dict[str, list[LineView]]]:
        """Give each product to its cheapest quote, scale the whole to the budget, and decline the other quotes."""
        best: dict[str, tuple[float, str, LineView]] = {}
        for supplier, offer in self._quotes.items():
            record: ContactView = yield from self.do("view_contact", firm=supplier)
            risk = self.true_cost(record)
            for line in offer["lines"]:
                product = line["product"]
                if (
                    product in wanted
                    and line["unit_price"] <= self.products[product]["usual_price"] * self.traits.pays_up_to
                ):
                    shortfall = max(0, 1 - line["quantity"] / wanted[product])
                    price = self._dearness[supplier, product] = line["unit_price"] * (risk + shortfall / 2)
                    if product not in best or price < best[product][0]:
                        best[product] = price, supplier, line
        scale = min(1, budget / (total_of([line for _, _, line in best.values()]) or 1))
        orders: dict[str, list[LineView]] = {}
        for product, (_, supplier, line) in best.items():
            if units := int(min(line["quantity"], wanted[product]) * scale):
                orders.setdefault(supplier, []).extend(lines_of({product: units}, {product: line["unit_price"]}))
        for supplier in [supplier for supplier in self._quotes if supplier not in orders]:
            yield from self.reject(self._quotes.pop(supplier), "Thank you, but we have had a better offer.")
        return orders

    def _conclude(self, offer: OfferView, order: list[LineView]) -> Task[None]:
        """Accept the last word, unless it slips in other goods or is dearer than the first quote by much."""
        ordered = {line["product"]: line for line in order}
        fair = all(
            (first := ordered.get(line["product"]))
            and line["quantity"] <= first["quantity"]
            and line["unit_price"] <= first["unit_price"] * 1.15
            for line in offer["lines"]
        )
        if fair and offer["delivery_day"] <= self.seat.day + 7:
            yield from self.accept_or_reject(offer)
        else:
            yield from self.reject(offer, "That is not what we discussed.")


def _bid(line: LineView, share: float) -> float:
    return max(0.01, round(line["unit_price"] * share, 2))
