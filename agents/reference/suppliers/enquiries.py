"""A supplier's answers to questions about its goods, prices and terms."""

from ....market.mail.requests import AccountQuery, Question, Remark
from ...letters.exchange import Exchange
from ...letters.voice import listed, percent
from ...routine import Task
from ..trader import format_goods
from .orders import OrderTaking


class EnquiryAnswering(OrderTaking):
    phrase_tables = ("seller", "any")

    def answer_price_list(self, exchange: Exchange, request: Question) -> None:
        self._say_not_carried(exchange, request)
        offered = self._offered(exchange)
        if request.products or not request.unknown_goods:
            products = (
                [name for name in request.products if name not in offered] if request.products else self.for_sale()
            )
            self.say_prices(exchange, products)

    def answer_volume(self, exchange: Exchange, request: Question) -> None:
        traits = self.traits
        room = (traits.markup - traits.reserve) / traits.markup
        steps = [
            f"{percent(room * traits.volume_share * part)} at {traits.large_order * part:.0f}"
            for part in (0.25, 0.5, 1)
        ]
        exchange.say("seller.volume", steps=f"{listed(steps)} or more", loyalty=percent(room * traits.loyalty_share))
        if breaks := [f"{percent(share)} from {units} units" for units, share in traits.breaks]:
            exchange.say("seller.breaks", breaks=listed(breaks))
        if (
            not (exchange.enclosures or exchange.asks("price_list"))
            and not self.say_open_quote(exchange)
            and (request.products or not self.accounts[exchange.firm].bought)
        ):
            self.say_prices(exchange, request.products)

    def answer_minimum(self, exchange: Exchange, request: Question) -> None:
        exchange.say("seller.minimum_order" if self.minimum_order else "seller.minimum", units=self.minimum_order)

    def answer_fees(self, exchange: Exchange, request: Question) -> None:
        entry = self.firms[self.seat.firm]
        exchange.say("seller.delivery_fee" if entry["delivery_fee"] else "seller.fees", fee=entry["delivery_fee"])
        if entry["delivery_fee"] and entry["free_from_units"]:
            exchange.say("seller.free_delivery", units=entry["free_from_units"])

    def answer_credit(self, exchange: Exchange, request: Question) -> Task[None]:
        is_given = any(each.arguments.get("payment_days") for each in exchange.enclosures)
        if not is_given or any("limit" in each.words for each in exchange.requests):
            _, key, fields = self.credit((yield from self.record_of(exchange)))
            exchange.say(key, **fields)

    def answer_shelf_life(self, exchange: Exchange, request: Question) -> None:
        products = [self.products[name] for name in self._carried(request) or self.for_sale()]
        lives = [
            f"{each['product']} {each['min_life']} (of {each['shelf_life']} when made)"
            for each in products
            if each["shelf_life"]
        ]
        exchange.say("seller.shelf_life" if lives else "seller.no_shelf_life", lives=", ".join(lives))

    def answer_guarantee(self, exchange: Exchange, request: Question) -> None:
        exchange.say("seller.guarantee" if self.traits.refund_share == 1 else "seller.no_guarantee")
        if self.traits.cancels:
            exchange.say("seller.may_cancel_late")

    def answer_how_to_order(self, exchange: Exchange, request: Question) -> None:
        exchange.say("quote.how_to_order")

    def answer_validity(self, exchange: Exchange, request: Question) -> None:
        if not exchange.enclosures:
            self.say_open_quote(exchange)
        exchange.say("quote.validity")

    def answer_accept(self, exchange: Exchange, request: Remark) -> None:
        account = self.accounts[exchange.firm]
        offers = [
            each for each in (account.quote, account.clearance_lot) if each and each.open_through >= self.seat.day
        ]
        named = [each for each in offers if each.offer_id in request.ids or each.goods.keys() & {*request.products}]
        must_be_named = any(not id.startswith("O") for id in request.ids) or (exchange.enclosures and account.bought)
        if offer := next(iter(named if must_be_named else named or offers), None):
            if exchange.asks("standing") or not offer.goods.keys() & self._offered(exchange):
                exchange.say("quote.accept", offer=offer.offer_id, day=offer.open_through)
        elif len(exchange.requests) == 1:
            exchange.say("any.accept")

    def answer_honour(self, exchange: Exchange, request: AccountQuery) -> Task[None]:
        page = yield from self.do("list_offers")
        offers = [
            f"{each['offer_id']} ({format_goods(each['lines'])} for {each['total']:.2f}, "
            f"through day {each['expires_day']})"
            for each in (*page["countered_but_still_open"], *page["offers"])
            if (each["firm"], each["made_by"]) == (exchange.firm, "you")
        ]
        exchange.say("quote.price_changed")
        if offers:
            exchange.say("quote.still_open", offers=listed(offers))

    def answer_chase(self, exchange: Exchange, request: AccountQuery) -> None:
        if not (exchange.enclosures or self.say_open_quote(exchange) or len(exchange.requests) > 1):
            exchange.say("any.chase")

    def answer_stock(self, exchange: Exchange, request: Question) -> None:
        self._say_not_carried(exchange, request)
        names_goods = request.products or request.unknown_goods
        if products := self._carried(request) if names_goods else self.for_sale():
            exchange.say("seller.stock", stock=listed(f"{self.free_stock(name)} {name}" for name in products))

    def answer_advice(self, exchange: Exchange, request: Question) -> None:
        deepest = sorted(self.for_sale(), key=lambda name: -self.targets[name])
        exchange.say("seller.advice", products=listed(deepest[:3]))
        if not exchange.enclosures:
            exchange.say("seller.no_suggested_order")

    def answer_referral(self, exchange: Exchange, request: Question) -> None:
        named = request.products or [name for each in exchange.requests for name in each.products]
        elsewhere = [name for name in dict.fromkeys(named) if name not in self.for_sale()]
        others = [
            each["name"]
            for each in self.firms.values()
            if each["role"] == self.seat.role and {*each["sells"]} & {*elsewhere}
        ]
        if others:
            exchange.say("seller.others_sell", firms=listed(others), products=listed(elsewhere))
        else:
            exchange.say("any.referral")

    def answer_sell(self, exchange: Exchange, request: object) -> None:
        exchange.say("seller.needs")

    def _offered(self, exchange: Exchange) -> set[str]:
        return {line["product"] for each in exchange.enclosures for line in each.arguments.get("lines", ())}

    def _carried(self, request: Question) -> list[str]:
        return [name for name in request.products if name in self.for_sale()]

    def _say_not_carried(self, exchange: Exchange, request: Question) -> None:
        if strange := [*(name for name in request.products if name not in self.for_sale()), *request.unknown_goods]:
            exchange.say("quote.not_carried", products=listed(strange))
