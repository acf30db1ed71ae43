"""A supplier's answer to orders, bids and standing orders in a letter: an offer, which alone can bind."""

import math
import re
from collections.abc import Mapping

from ....market.mail.requests import Bid, Order, Question, Remark, RivalQuote, StandingOrder
from ....market.tools.views import ContactView, DealView, LineView, RepeatView
from ....market.wording import counted
from ...letters.exchange import Enclosure, Exchange
from ...letters.voice import listed, percent, phrase
from ...routine import Task
from ..bargaining import Haggle
from ..trader import format_goods, lines_of, total_of
from .accounts import Quote
from .offers import OfferAnswering
from .rival_quotes import format_prices

LONGEST_WAIT = 14
"""It quotes for no later delivery than so many days ahead."""
USUAL_INTERVAL, USUAL_DELIVERIES = 7, 8
"""For a standing order that the letter gives no figures for."""
_FINAL = re.compile(r"\b(pass|decline|elsewhere|another|lapse|won.t be|will not)\b")
_LEAVES_ROOM = re.compile(r"(?i)(?:if|unless)\b")
_THE_FIRST = re.compile(r"(?i)\b(?:first|original|opening|day[ -]1) order")
_WITH_THEIR_OWN_PRICE = ("cancel", "goodwill", "return", "shortfall", "exclusive", "standing", "early_payment")


def missing_from(deal: DealView) -> dict[str, int]:
    gaps = {line["product"]: line["quantity"] - (line["delivered"] or 0) for line in deal["lines"]}
    return {product: units for product, units in gaps.items() if units} if deal["status"] in ("short", "lost") else {}


class OrderTaking(OfferAnswering):
    def negotiate(self, exchange: Exchange, thread: str) -> Task[list[tuple[Enclosure, Haggle]]]:
        """Answer all that bears on goods and prices together. Returns the offers that go with the reply."""
        account, order, standing = self.accounts[exchange.firm], exchange.find(Order), exchange.find(StandingOrder)
        last, bid = account.quote, exchange.find(Bid)
        has_matched = yield from self.weigh_rival_quote(exchange)
        refusal = exchange.find(Remark, "decline")
        # The reasons for a final refusal are no bid.
        walks_away = refusal and _FINAL.search(refusal.words) and not (order or self._has_figures(bid))
        walks_away = walks_away and not any(_LEAVES_ROOM.match(each.words) for each in (bid, refusal) if each)
        bid = None if walks_away else self._with_rivals_figures(bid, exchange.find(RivalQuote))
        order, bid = self._without_clearance_lot(exchange, order, bid)
        goods = (yield from self._ordered_goods(exchange, order)) if order else {}
        if not goods and exchange.asks("honour") and exchange.asks("shortfall", "stock"):
            goods = yield from self.goods_to_order_again(exchange)
        credit = exchange.find(Question, "credit")
        wants_new_terms = has_matched or self._has_figures(bid) or (credit and credit.days) or exchange.asks("honour")
        named = {*(bid.prices if bid else ()), *(account.matched if has_matched else ())}
        follows_up = last is not None and (not order or order.basis == "amend" or goods.keys() <= last.goods.keys())
        if last and not (order or goods) and wants_new_terms and (not named or named & last.goods.keys()):
            goods = last.goods

        plans: list[tuple[dict[str, int], RepeatView | None]] = []
        renews = last.repeat if last and follows_up and goods else None
        if goods and not renews and (order or not standing):
            plans.append((self.available(exchange, goods), None))
        if standing or renews:
            wish = standing or StandingOrder()
            regular = {} if wish.only_asks else wish.quantities or goods or (last.goods if last else {})
            plans += self._standing_plan(exchange, wish, regular, renews)
        if (plans := [plan for plan in plans if plan[0]]) and self.seat.day + self.lead_days > self.seat.last_day:
            exchange.say("quote.too_late")
            return []
        wanted = [sum(each.values()) for each in (goods, standing.quantities if standing else {}) if each]
        if plans and max(wanted, default=self.minimum_order) < self.minimum_order:
            exchange.say("seller.minimum_order", units=self.minimum_order)
            self.say_prices(exchange, list(plans[0][0]))
            return []
        if not plans:
            self._answer_without_goods(exchange, bid, had_goods=bool(goods))
            return []
        haggle = self.haggles[thread] = self.haggle_for(exchange.firm, last if follows_up else None)
        record = yield from self.record_of(exchange)
        made = [self._offer(exchange, record, plan, haggle, bid if plan is plans[0] else None) for plan in plans]
        return [(offer, haggle) for offer in made if offer]

    def _with_rivals_figures(self, bid: Bid | None, rival: RivalQuote | None) -> Bid | None:
        """Another firm's price counts as a bid where it is not matched, and where it is only a total."""
        if (
            rival
            and rival.prices
            and self.traits.rival_quotes == "ignores"
            and not (bid and (bid.total or bid.share_off))
        ):
            return Bid(prices=rival.prices | (bid.prices if bid else {}))
        return Bid(total=rival.total) if rival and rival.total and not (rival.prices or self._has_figures(bid)) else bid

    def _without_clearance_lot(
        self, exchange: Exchange, order: Order | None, bid: Bid | None
    ) -> tuple[Order | None, Bid | None]:
        """What is left of the order and the bid, beside a clearance lot that is still open, whose price is final."""
        lot = self.accounts[exchange.firm].clearance_lot
        wanted, priced = order.quantities if order else {}, bid.prices if bid else {}
        if not lot or lot.open_through < self.seat.day or not lot.goods.keys() & {*wanted, *priced}:
            return order, bid
        exchange.say("quote.lot_is_final", offer=lot.offer_id, goods=format_goods(lot.lines), day=lot.open_through)
        wanted = {name: units for name, units in wanted.items() if units > lot.goods.get(name, 0)}
        priced = {name: price for name, price in priced.items() if name in wanted or name not in lot.goods}
        return (
            order.model_copy(update={"quantities": wanted}) if order and wanted else None,
            bid.model_copy(update={"prices": priced}) if bid and priced else None,
        )

    def goods_to_order_again(self, exchange: Exchange) -> Task[dict[str, int]]:
        """What was missing from the last short delivery, if the buyer was not charged for it."""
        deal = next(filter(missing_from, (yield from self.sales_to(exchange))), None)
        return missing_from(deal) if deal and not deal["charged_for_missing"] else {}

    def haggle_for(self, buyer: str, followed_up: Quote | None) -> Haggle:
        return followed_up.haggle if followed_up and followed_up.open_through >= self.seat.day else Haggle()

    def may_concede(self, buyer: str) -> bool:
        return True

    def announce_offer(self, exchange: Exchange, lines: list[LineView]) -> None:
        exchange.say("quote.offer", goods=format_goods(lines))

    def say_how_to_bid(self, exchange: Exchange) -> None:
        exchange.say("quote.plea")

    def remember_quotes(self, buyer: str, offers: list[tuple[Enclosure, Haggle]]) -> None:
        for offer, haggle in offers[:1]:
            if sent := offer.result:
                terms = offer.arguments["lines"], offer.arguments["payment_days"], offer.arguments.get("repeat")
                self.accounts[buyer].quote = Quote(sent["offer_id"], *terms, sent["expires_day"], haggle)

    def _ordered_goods(self, exchange: Exchange, order: Order) -> Task[dict[str, int]]:
        quote = self.accounts[exchange.firm].quote
        earlier = quote.goods if quote else {}
        if order.basis == "repeat" or (order.factor != 1 and not quote):
            deals = [deal for deal in (yield from self.sales_to(exchange)) if deal["status"] != "cancelled"]
            named = [deal for deal in deals if deal["deal_id"] in order.ids]
            alike = [deal for deal in deals if {line["product"] for line in deal["lines"]} == order.quantities.keys()]
            changed = {*order.without, *order.factors}
            fitting = [deal for deal in deals if changed and changed <= {line["product"] for line in deal["lines"]}]
            first = deals[-1:] if _THE_FIRST.search(order.words) else []
            if deal := next(iter(named or first or fitting or alike or deals), None):
                earlier = {line["product"]: line["quantity"] for line in deal["lines"]}
            elif not earlier:
                exchange.say("quote.nothing_to_repeat")
        goods = order.applied_to(earlier)
        if order.of_everything:
            goods = {name: order.of_everything for name in self.for_sale() if name not in order.without} | goods
        if order.unknown_goods:
            exchange.say("any.unknown_goods", goods=listed(order.unknown_goods))
        if strange := [product for product in order.unclear if product not in self.for_sale()]:
            exchange.say("quote.not_carried", products=listed(strange))
        if unclear := [product for product in order.unclear if product in self.for_sale()]:
            exchange.say("quote.unclear", products=listed(unclear))
            self.say_prices(exchange, unclear)
        if goods and order.without:
            exchange.say("quote.without", products=listed(order.without))
        # A line with a question mark over it is left out, not quoted at its old quantity.
        goods = {product: units for product, units in goods.items() if product not in order.unclear}
        if order.basis == "amend" and order.unclear and not (order.quantities or order.without or order.factors):
            return {}
        if not (goods or order.unclear or order.unknown_goods or len(exchange.requests) > 1):
            exchange.say("quote.no_quantities")
        return goods

    def say_prices(self, exchange: Exchange, products: list[str]) -> None:
        if lines := self.priced(self.available(exchange, dict.fromkeys(products, 1))):
            exchange.say("seller.price_list", prices=self.format_list_prices(lines))

    def format_list_prices(self, lines: list[LineView]) -> str:
        return ", ".join(f"{line['product']} {line['unit_price']:.2f}" for line in lines)

    def _standing_plan(
        self, exchange: Exchange, wish: StandingOrder, goods: Mapping[str, int], quoted: RepeatView | None
    ) -> list[tuple[dict[str, int], RepeatView | None]]:
        if wish.unknown_goods:
            exchange.say("any.unknown_goods", goods=listed(wish.unknown_goods))
        if not goods:
            if self.say_standing_terms(exchange):
                exchange.say("standing.needs_quantities")
            return []
        every_days = wish.every_days or (quoted["every_days"] if quoted else USUAL_INTERVAL)
        deliveries = (
            wish.deliveries
            or math.ceil((wish.for_days or 0) / every_days)
            or (quoted["deliveries"] if quoted else USUAL_DELIVERIES)
        )
        goods = self.available(exchange, goods)
        if goods and (
            plan := self.standing_terms(exchange, goods, every_days, deliveries, self._delivery_day(wish.first_day))
        ):
            return [plan]
        if exchange.find(Order):
            return []
        if wish.first_day:
            self.say_prices(exchange, list(goods))
        # Whoever asked for a standing order from now on is offered its first delivery.
        return [] if wish.first_day else [(goods, None)]

    def _answer_without_goods(self, exchange: Exchange, bid: Bid | None, had_goods: bool) -> None:
        if not bid or had_goods or exchange.asks(*_WITH_THEIR_OWN_PRICE):
            return
        if not self._has_figures(bid):
            self.accounts[exchange.firm].nuisance_days.append(self.seat.day)
            self.say_open_quote(exchange)
            if not exchange.asks("volume", "rival_quote", "lead_time", "delivery"):
                self.say_how_to_bid(exchange)
            return
        figure = format_prices(bid.prices) or (f"{percent(bid.share_off)} off" if bid.share_off else f"{bid.total:.2f}")
        exchange.say("quote.bid_without_order", bid=figure)
        self.say_prices(exchange, list(bid.prices))

    def say_open_quote(self, exchange: Exchange) -> Quote | None:
        quote = self.accounts[exchange.firm].quote
        if not quote or quote.open_through < self.seat.day:
            return None
        fields = {"goods": format_goods(quote.lines), "total": total_of(quote.lines), "day": quote.open_through}
        exchange.say("quote.stands", offer=quote.offer_id, **fields)
        return quote

    def _offer(
        self,
        exchange: Exchange,
        record: ContactView,
        plan: tuple[dict[str, int], RepeatView | None],
        haggle: Haggle,
        bid: Bid | None,
    ) -> Enclosure | None:
        (goods, repeat), last = plan, self.accounts[exchange.firm].quote
        lines = self.no_dearer_than_quoted(exchange, self.quote(record, goods, haggle.rounds, repeat), repeat)
        if bid and self._has_figures(bid):
            lines = self._bargain(exchange, record, lines, repeat, haggle, bid)
        elif bid and not exchange.asks("volume", "rival_quote"):
            self.say_how_to_bid(exchange)
        order, credit = exchange.find(Order), exchange.find(Question, "credit")
        is_same_order = last is not None and (not order or order.basis == "amend")
        asked_days = (
            (credit.days or self.traits.credit_days) if credit else last.payment_days if last and is_same_order else 0
        )
        if days := self.credit_days(exchange, record, asked_days, lines, repeat):
            exchange.say("credit.given", days=counted(days, "day"))
        elif credit and credit.is_condition:
            exchange.paragraphs = [each for each in exchange.paragraphs if each != phrase(self.voice, "quote.bid_met")]
            exchange.say("credit.so_no_offer", goods=format_goods(lines), total=total_of(lines))
            return None
        unchanged = last and (lines, days, repeat) == (last.lines, last.payment_days, last.repeat)
        is_named_again = order and order.quantities and not exchange.asks("accept")
        if unchanged and not is_named_again and self.say_open_quote(exchange):
            return None
        terms: dict[str, object] = {"to": exchange.firm, "side": "sell", "lines": lines, "payment_days": days}
        if repeat:
            interval = counted(repeat["every_days"], "day")
            exchange.say(
                "standing.offer", goods=format_goods(lines), deliveries=repeat["deliveries"], interval=interval
            )
            wish = exchange.find(StandingOrder)
            return exchange.enclose(
                "make_offer", **terms, repeat=repeat, delivery_day=self._delivery_day(wish and wish.first_day)
            )
        if order and order.delivery_day:
            terms["delivery_day"] = self._delivery_day(order.delivery_day)
        self.announce_offer(exchange, lines)
        return exchange.enclose("make_offer", **terms)

    def _delivery_day(self, wished: int | None) -> int:
        earliest = self.seat.day + self.lead_days
        return (
            wished
            if wished and earliest < wished <= min(self.seat.day + LONGEST_WAIT, self.seat.last_day)
            else earliest
        )

    def _bargain(
        self,
        exchange: Exchange,
        record: ContactView,
        before: list[LineView],
        repeat: RepeatView | None,
        haggle: Haggle,
        bid: Bid,
    ) -> list[LineView]:
        """The prices with which it answers a bid in prose, for all or some of the lines."""
        goods = {line["product"]: line["quantity"] for line in before}
        asking = {line["product"]: line["unit_price"] for line in before}
        last = self.accounts[exchange.firm].quote
        # A share off is taken from the prices that the writer has seen, which hold no discount for a standing order.
        from_list = "list" in bid.words or (repeat and not (last and last.repeat))
        named = self._unit_bids(bid, self.priced(goods) if from_list else before)
        if not (bids := {name: price for name, price in named.items() if price < asking[name]}):
            if named:
                exchange.say("quote.bid_met")
            else:
                self.say_how_to_bid(exchange)
            return before
        bid_for = {name: goods[name] for name in named}
        share = total_of(lines_of(bid_for, named)) / self.list_value(bid_for)
        if not self.may_concede(exchange.firm):
            exchange.say("quote.bid_once_a_day")
            return before
        if not haggle.record_bid(share, self.traits):
            self.say_no_concession(exchange, bids, share)
            return before
        haggle.conceded_on = self.seat.day
        after = {line["product"]: line["unit_price"] for line in self.quote(record, goods, haggle.rounds, repeat)}
        prices = {name: min(asking[name], max(after[name], bids.get(name, 0))) for name in goods}
        if unmet := {name: price for name, price in bids.items() if price < prices[name]}:
            self.say_concession(exchange, unmet, is_last=haggle.rounds >= self.traits.rounds or after == asking)
        else:
            exchange.say("quote.bid_met")
        return lines_of(goods, prices)

    @staticmethod
    def _unit_bids(bid: Bid, lines: list[LineView]) -> dict[str, float]:
        """A total or a share off is spread over all lines."""
        if stated := {line["product"]: bid.prices[line["product"]] for line in lines if line["product"] in bid.prices}:
            return stated
        # A small sum is a surcharge or a saving, and a large one is the price of other goods.
        total = bid.total if bid.total and 0.2 < bid.total / total_of(lines) < 2 else None
        factors = (total and total / total_of(lines), bid.share_off and 1 - bid.share_off)
        factor = next((each for each in factors if each and each < 1), factors[0])
        return {line["product"]: max(0.01, round(line["unit_price"] * factor, 2)) for line in lines if factor}

    @staticmethod
    def _has_figures(bid: Bid | None) -> bool:
        return bool(bid and (bid.prices or bid.share_off or bid.total))

    # `negotiate` has answered these.

    def answer_order(self, exchange: Exchange, request: object) -> None: ...

    answer_standing = answer_bid = answer_rival_quote = answer_order
