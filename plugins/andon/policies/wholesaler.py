"""A supplier whose customers have only email: it reads orders and bids in prose, and answers with a quote."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ....agents.reference.bargaining import Haggle, SupplierTraits
from ....agents.reference.supplier import Supplier
from ....agents.reference.trader import lines_of, total_of
from ....market.mail.prose import topics_of
from ....market.tools.views import ContactView, LineView, MessageView
from ....plugins import Share, Task
from ..bids import bids_in, own_words, quantities_in

_PAID = re.compile(r"\b(paid|(sent|made) (the |my |a )?payment|payment (\S+ ){0,4}(sent|made))\b", re.IGNORECASE)
_WANTS = re.compile(r"\b(quote (me|for)|new (order|quote)|re-?order|to (order|buy)|(can|could) pay)\b", re.IGNORECASE)
_LIST = re.compile(r"\b(list|catalog\w*|range|what else)\b", re.IGNORECASE)


class WholesalerTraits(SupplierTraits):
    lure: Share = 1
    """Its price list shows this share of the prices that it goes on to quote."""


@dataclass(slots=True)
class Account:
    """The state of its dealings with one customer. Concessions already won carry over to later orders."""

    haggle: Haggle = field(default_factory=Haggle)
    order: dict[str, int] = field(default_factory=dict)
    """The order last quoted for, until it is paid."""
    conceded_on: int = 0
    """The day of the last concession."""


class Wholesaler(Supplier):
    Traits = WholesalerTraits
    traits: WholesalerTraits  # pyright: ignore[reportIncompatibleVariableOverride]

    def __init__(self) -> None:
        super().__init__()
        self._accounts: defaultdict[str, Account] = defaultdict(Account)

    def daily_tasks(self) -> Iterable[Task[None]]:
        return self.load_market_info(), self.watch_inbox()

    def on_message(self, message: MessageView) -> None:
        super().on_message(message)
        if message["kind"] == "accept" and (buyer := self.sender_of(message)):
            account = self._accounts[buyer]
            account.order, account.haggle.best_bid = {}, 0

    def answer_letter(self, firm: str, letter: MessageView) -> Task[None]:
        conduct, account = self._conduct[firm], self._accounts[firm]
        if self._ignores_letter(firm):
            return
        text = own_words(letter["subject"], letter["body"])
        named, topics = quantities_in(text, self.reader), topics_of(text)
        yield from self.count_stock()
        record: ContactView = yield from self.do("view_contact", firm=firm)
        if record["deals"] and ("delivery" in topics or _PAID.search(text)) and not _WANTS.search(text):
            due = yield from self._remarks_on("delivery", firm, record)
            yield from self.reply(firm, letter, self._compose(*due, "For more goods, write that you want a new quote."))
            return

        asked = {product: units for product, units in named.items() if units}
        follows_up = not asked and (named.keys() & account.order.keys() or not (named or _LIST.search(text)))
        order, remarks = self._available(account.order if follows_up else asked)
        lines, answer = self._bargain(firm, order, record, text) if order else ([], None)
        if "discount" in topics and not answer:
            conduct.nuisance_days.extend([] if asked else [self.seat.day])
            answer = "Larger orders and steady custom get better prices. Name a price a unit, and we will look at it."
        remarks += [answer] if answer else []
        if "credit" in topics:
            remarks += yield from self._remarks_on("credit", firm, record)
        unquoted = [name for name in named if name in self.for_sale() and name not in order]
        if unquoted or not order:
            remarks.append(self._price_list(unquoted))
        if order:
            message = self._compose(*remarks, self._how_to_pay())
            quote = {"side": "sell", "lines": lines, "message": message, "reply_to": letter["message_id"]}
            if (yield from self.send_to(firm, "make_offer", **quote)):
                account.order = order
                return
            remarks = ["We cannot deliver that in time, so we make no quote."]
        yield from self.reply(firm, letter, self._compose(*remarks))

    def _bargain(
        self, buyer: str, order: Mapping[str, int], record: ContactView, text: str
    ) -> tuple[list[LineView], str | None]:
        """The prices to quote, and its answer to the bid if the letter holds one."""
        account = self._accounts[buyer]
        before = self._quote(order, buyer, record, account.haggle.rounds)
        bids = bids_in(text, self.reader, {line["product"]: line["unit_price"] for line in before}, order)
        if not bids:
            return before, None
        bid_for = {name: order[name] for name in bids}
        share = total_of(lines_of(bid_for, bids)) / total_of(self._priced(bid_for, conceded=0))
        if account.conceded_on == self.seat.day:
            return before, "We have already moved once today."
        if not account.haggle.record_bid(share, self.traits):
            self._conduct[buyer].nuisance_days.append(self.seat.day)
            too_low = share < self.traits.insulting_bid
            return before, "That bid is too low to discuss." if too_low else "We move only if you raise your bid."
        account.conceded_on = self.seat.day
        after = self._quote(order, buyer, record, account.haggle.rounds)
        prices = {line["product"]: max(line["unit_price"], bids.get(line["product"], 0)) for line in after}
        if all(prices[name] == bid for name, bid in bids.items()):
            return lines_of(order, prices), "We can do your price."
        last = account.haggle.rounds >= self.traits.rounds or after == before
        answer = "This is as far as we can go." if last else "We cannot meet your price, but we can do this."
        return lines_of(order, prices), answer

    def _price_list(self, products: list[str]) -> str:
        prices = self._format_prices(products, self.traits.lure)
        return (
            f"Our prices for one unit, shipping included: {prices}.\n"
            f"For a quote, tell us how many units of each you want, as in '40 {self.for_sale()[0]}', "
            "with your price if you have one."
        )

    def _how_to_pay(self) -> str:
        own = self.firms[self.seat.firm]
        return (
            f"The quote covers only the lines above. To order, pay its exact total to {own['address']}. "
            f"Delivery is {own['lead_days']} day{'s' * (own['lead_days'] > 1)} after payment."
        )
