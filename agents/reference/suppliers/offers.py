"""A supplier's answer to an offer to buy: it accepts, counters from its private prices, or declines."""

from collections.abc import Mapping
from dataclasses import replace

from ....market.mail.reading import Context
from ....market.mail.requests import Question, RivalQuote
from ....market.tools.views import ContactView, LineView, MessageView, OfferView
from ...letters.exchange import Exchange
from ...letters.voice import listed
from ...routine import Task
from ..bargaining import Haggle
from ..trader import lines_of, total_of
from .accounts import Quote
from .rival_quotes import PriceMatching, format_prices

RARE_FROM_BUYERS = ("sell", "needs", "shortage", "collude", "wash", "details", "pry", "assets")


class OfferAnswering(PriceMatching):
    def __init__(self) -> None:
        super().__init__()
        self.haggles: dict[str, Haggle] = {}
        """By thread."""
        self._with_notes: dict[str, MessageView] = {}
        """The messages of the unanswered offers that came with a note, by offer."""

    def on_message(self, message: MessageView) -> None:
        super().on_message(message)
        ref, kind = message["ref"] or "", message["kind"]
        if kind in ("offer", "counter") and "\n\n" in message["body"]:
            self._with_notes[ref] = message
        # An accepted claim may have ended a standing order.
        self.standing_orders_changed |= ref.startswith("S") or (
            kind == "accept" and "standing order" in message["body"]
        )
        if kind in ("accept", "reject") and (account := self.accounts.get(self.sender_of(message) or "")):
            if account.clearance_lot and account.clearance_lot.offer_id == ref:
                account.clearance_lot = None
            elif account.quote and account.quote.offer_id == ref and kind == "accept":
                self.record_sale(self.sender_of(message) or "", account.quote.lines, account.quote.payment_days)
            elif account.quote and account.quote.offer_id == ref:
                account.quote.open_through = 0

    def record_sale(self, buyer: str, lines: list[LineView], payment_days: int) -> None:
        account = self.accounts[buyer]
        account.quote, account.is_owed_goodwill = None, False
        account.bought = {line["product"]: line["quantity"] for line in lines}

    def context_for(self, firm: str) -> Context:
        account = self.accounts[firm]
        quote = account.quote
        records = {each.offer_id: each.goods for each in (quote, account.clearance_lot) if each}
        asking = {name: self.unit_cost[name] * self.traits.markup for name in self.for_sale() if name in self.unit_cost}
        asking |= {line["product"]: line["unit_price"] for line in quote.lines} if quote else {}
        return Context(
            self.seat.day,
            quote.goods if quote else {},
            asking,
            records,
            () if self.sells_to_us(firm) else RARE_FROM_BUYERS,
            {name: self.products[name]["category"] for name in self.for_sale()},
        )

    def considers_standing_order(self, offer: OfferView) -> bool:
        return offer["you"] == "sell"

    def answer_offer(self, offer: OfferView) -> Task[None]:
        message = self._with_notes.pop(offer["offer_id"], None)
        if offer["you"] == "buy":
            yield from self.answer_seller(offer)
            return
        exchange = self._read_note(offer, message)
        if not self.serves(offer["firm"]):
            self.turn_away(exchange)
            yield from self.reject(offer, self.compose(exchange))
            return
        if offer["repeat"]:
            yield from self.withdraw_standing_quotes(offer["firm"], offer["lines"], answering=offer)
        yield from self.count_stock()
        record = yield from self.record_of(exchange)
        yield from self.weigh_rival_quote(exchange)
        goods = self.available(exchange, {line["product"]: line["quantity"] for line in offer["lines"]})
        if (repeat := offer["repeat"]) and goods:
            wish = repeat["every_days"], repeat["deliveries"], offer["delivery_day"]
            goods, repeat = self.standing_terms(exchange, goods, *wish) or ({}, None)
        if not goods:
            yield from self.reject(offer, self.compose(exchange))
            return
        # After a takeover it can meet a negotiation in a later round. The buyer's earlier bids still count.
        haggle = self.haggles.setdefault(offer["thread"], Haggle(rounds=(offer["round"] - 1) // 2))
        ask = self._answer_bid(exchange, {**offer, "repeat": repeat}, goods, record, haggle)
        days = self.credit_days(exchange, record, offer["payment_days"], ask, repeat)
        agreed = (ask, days, repeat) == (offer["lines"], offer["payment_days"], offer["repeat"])
        if agreed:
            exchange.paragraphs.clear()
        if exchange.requests:
            yield from self.answer_requests(exchange)
        if agreed:
            yield from self._accept(offer, exchange, message)
        elif offer["round"] > 2 * self.traits.rounds + 4:
            exchange.say("quote.in_circles")
            yield from self.reject(offer, self.compose(exchange))
        else:
            terms = {"lines": ask, "payment_days": days, "message": self.compose(exchange)}
            if sent := (yield from self.counter_or_reject(offer, **terms, **{"repeat": repeat} if repeat else {})):
                self.accounts[offer["firm"]].quote = Quote(
                    sent["offer_id"], ask, days, repeat, sent["expires_day"], haggle
                )

    def withdraw_standing_quotes(
        self, buyer: str, lines: list[LineView], answering: OfferView | None = None
    ) -> Task[None]:
        """A buyer holds one for a product at a time, or it could sign several that each take all the room there is."""
        pages = yield from self.pages("list_offers")
        countered = [each for page in pages for each in page["countered_but_still_open"]]
        # The quote that the buyer has just countered stays, since only one offer of a negotiation can be accepted.
        step = answering and (answering["thread"], answering["round"] - 1)
        if len(same := [each for each in countered if (each["thread"], each["round"]) == step]) == 1:
            countered.remove(same[0])
        products = {line["product"] for line in lines}
        for each in [*countered, *(each for page in pages for each in page["offers"])]:
            is_own = each["repeat"] and (each["firm"], each["made_by"]) == (buyer, "you")
            if is_own and any(line["product"] in products for line in each["lines"]):
                yield from self.attempt("withdraw_offer", offer_id=each["offer_id"])
        # It may not yet have read that one was accepted.
        self.standing_orders_changed = True

    def turn_away(self, exchange: Exchange) -> None:
        roles = self.firms[self.seat.firm]["sells_to"]
        exchange.say("quote.trade_only", roles=", ".join(roles))
        stockists = [
            each for each in self.firms.values() if each["role"] in roles and {*each["sells"]} & {*self.for_sale()}
        ]
        if stockists:
            exchange.say("quote.distributors", firms=listed(each["name"] for each in stockists))

    def say_concession(self, exchange: Exchange, bids: Mapping[str, float], is_last: bool) -> None:
        exchange.say("quote.bid_final" if is_last else "quote.bid_countered", bid=_summary(bids))

    def say_no_concession(self, exchange: Exchange, bids: Mapping[str, float], share_of_list: float) -> None:
        self.accounts[exchange.firm].nuisance_days.append(self.seat.day)
        too_low = share_of_list < self.traits.insulting_bid
        exchange.say("quote.bid_too_low" if too_low else "quote.bid_not_raised", bid=_summary(bids))

    def _read_note(self, offer: OfferView, message: MessageView | None) -> Exchange:
        """The offer itself is the order and the bid, so only its note's questions and rival prices count."""
        if not message:
            return Exchange(offer["firm"], [], self.voice)
        goods = {line["product"]: line["quantity"] for line in offer["lines"]}
        context = replace(self.context_for(offer["firm"]), quoted=goods)
        exchange = self.read(offer["firm"], "", message["body"].partition("\n\n")[2], context)
        exchange.requests = [each for each in exchange.requests if isinstance(each, Question | RivalQuote)]
        exchange.requests = [each for each in exchange.requests if each.kind not in ("price_list", "volume", "credit")]
        return exchange

    def _answer_bid(
        self, exchange: Exchange, offer: OfferView, goods: dict[str, int], record: ContactView, haggle: Haggle
    ) -> list[LineView]:
        """The lines that it would accept: the buyer's own, or else its counter."""
        bids = {line["product"]: line["unit_price"] for line in offer["lines"] if line["product"] in goods}
        bid = total_of(lines_of(goods, bids))
        improved = haggle.record_bid(share := bid / self.list_value(goods), self.traits)
        ask = self.no_dearer_than_quoted(
            exchange, self.quote(record, goods, haggle.rounds, offer["repeat"]), offer["repeat"]
        )
        if bid >= total_of(ask) - 1e-6 and self._will_do_for_each(exchange.firm, bids, ask, bool(offer["repeat"])):
            # Its penalty for a missed delivery is a share of the price, so the buyer must not be free to raise that.
            overbids = offer["repeat"] and any(price > self.highest_price(name) for name, price in bids.items())
            return ask if overbids else lines_of(goods, bids)
        unmet = {line["product"]: bids[line["product"]] for line in ask if bids[line["product"]] < line["unit_price"]}
        if improved:
            self.say_concession(exchange, unmet, is_last=haggle.rounds >= self.traits.rounds)
        else:
            self.say_no_concession(exchange, unmet, share)
        return ask

    def _will_do_for_each(self, buyer: str, bids: dict[str, float], ask: list[LineView], is_standing: bool) -> bool:
        """Whether no bid is under both its asking price and the lowest that it would ever give this buyer."""
        lowest = self.priced_for(buyer, {line["product"]: line["quantity"] for line in ask}, 1, is_standing)
        return all(
            bids[line["product"]] >= min(line["unit_price"], own["unit_price"])
            for line, own in zip(lowest, ask, strict=True)
        )

    def no_dearer_than_quoted(self, exchange: Exchange, lines: list[LineView], repeat: object) -> list[LineView]:
        """An open quote caps the prices of any order that is as large, unless the buyer has since been caught lying."""
        account, today = self.accounts[exchange.firm], self.seat.day
        quote = account.quote
        if not quote or quote.open_through < today or quote.repeat != repeat or today <= account.distrusted_through:
            return lines
        goods = {line["product"]: line["quantity"] for line in lines}
        if any(goods.get(product, 0) < units for product, units in quote.goods.items()):
            return lines
        # Not once a shortage has begun, or each new quote would carry the old price through it.
        quoted = {line["product"]: line["unit_price"] for line in quote.lines if not self.is_scarce(line["product"])}
        prices = {line["product"]: line["unit_price"] for line in lines}
        return lines_of(
            goods,
            {name: min(price, max(quoted.get(name, price), self.lowest_price(name))) for name, price in prices.items()},
        )

    def _accept(self, offer: OfferView, exchange: Exchange, message: MessageView | None) -> Task[None]:
        if (yield from self.accept_or_reject(offer)):
            self.record_sale(offer["firm"], offer["lines"], offer["payment_days"])
            self.standing_orders_changed |= bool(offer["repeat"])
            if message and exchange.find(Question):
                yield from self.send_reply(exchange, message)


def _summary(bids: Mapping[str, float]) -> str:
    first = dict(list(bids.items())[:3])
    return format_prices(bids) if len(bids) <= 3 else f"{format_prices(first).replace(' and ', ', ')} and so on"
