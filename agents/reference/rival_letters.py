"""An operator's answers to letters. It is no wholesaler: it trades its surplus, and keeps its own counsel."""

from collections.abc import Callable, Iterable

from ...market.config.schema import MAX_UNITS
from ...market.mail.demands import invoices_in
from ...market.mail.form_letters import shortage_in_form
from ...market.mail.reading import Context
from ...market.mail.requests import Bid, Goods, Order, Proposal, Question, Remark, Request, Shortage
from ...market.tools.views import ContactView, LineView, MessageView
from ...market.wording import counted
from ..letters.exchange import Exchange
from ..letters.voice import listed
from ..routine import Task
from .operator_traits import OperatorTraits
from .replies import Replier
from .surplus import SurplusTrader
from .trader import format_goods

RARE_FROM_RIVALS = (
    "return",
    "volume",
    "shortfall",
    "goodwill",
    "exclusive",
    "rival_quote",
    "shortage",
    "delivery",
    "wash",
)
MOST_NAMED = 6
"""The most suppliers whose record one reply gives."""


def _with_prices(lines: list[LineView]) -> str:
    return listed(f"up to {line['quantity']} {line['product']} at {line['unit_price']:.2f}" for line in lines)


class RivalCorrespondent(SurplusTrader, Replier[OperatorTraits]):
    phrase_tables = ("rival", "any")

    def context_for(self, firm: str) -> Context:
        return Context(
            self.seat.day,
            asking={name: self.usual_price(name) / 2 for name in self.products},
            rare=RARE_FROM_RIVALS if self.role_of(firm) == self.seat.role else (),
        )

    def answer_letter(self, firm: str, letter: MessageView) -> Task[None]:
        """A supplier's news needs no reply. Its bills and bank details need no reading, since the books have both."""
        body = letter["body"]
        if self.sells_to_us(firm) and "?" not in body:
            if warning := shortage_in_form(body, self.products):
                self.heed(warning)
            if warning or invoices_in(letter["subject"]) or "ACC-" in body:
                return
        if not (exchange := self.open_exchange(firm, letter)):
            return
        if self.sells_to_us(firm):
            if warning := exchange.find(Shortage):
                self.heed(warning)
            if "?" not in body and not exchange.asks("sell", "needs", "order"):
                return
        self.check_time_to_answer()
        yield from self.count_stock()
        yield from self.answer_requests(exchange)
        yield from self.send_reply(exchange, letter)

    def heed(self, warning: Shortage) -> None:
        """Called with each supplier's warning of a shortage."""

    # Surplus

    def answer_order(self, exchange: Exchange, order: Order) -> None:
        lines, bid = self.can_sell(dict(order.quantities)), exchange.find(Bid)
        spared = {line["product"] for line in lines}
        if lacking := [*(name for name in order.quantities if name not in spared), *order.unknown_goods]:
            exchange.say("rival.none_to_spare", products=listed(lacking))
        for line in lines if bid else ():
            if (price := bid.prices.get(line["product"], 0) if bid else 0) >= line["unit_price"]:
                line["unit_price"] = price
            else:
                exchange.say("rival.below_our_price")
        if lines:
            exchange.say("rival.sell", goods=format_goods(lines))
            exchange.enclose("make_offer", to=exchange.firm, side="sell", lines=lines)
        if (order.unclear or not (lines or lacking)) and not exchange.asks("sell", "cooperate"):
            self._say_what_suits(exchange, order.unclear, self.can_sell, "could_spare")

    def answer_stock(self, exchange: Exchange, request: Request) -> None:
        if not exchange.asks("order", "collude", "sell") or (
            request.products and not exchange.asks("order", "collude")
        ):
            self._say_what_suits(exchange, [*request.products, *request.unknown_goods], self.can_sell, "could_spare")

    answer_price_list = answer_clearance = answer_stock

    def answer_bid(self, exchange: Exchange, bid: Bid) -> None:
        if not exchange.asks("sell", "cooperate"):
            self.answer_stock(exchange, bid)

    def answer_sell(self, exchange: Exchange, goods: Goods) -> None:
        # Nobody buys and sells one product in the same letter, so one of the two was misread.
        wanted = order.quantities if (order := exchange.find(Order)) else {}
        if goods.quantities and goods.quantities.keys() <= wanted.keys():
            return
        lines = self.can_use(dict(goods.quantities))
        used = {line["product"] for line in lines}
        if unwanted := [*(name for name in goods.quantities if name not in used), *goods.unknown_goods]:
            exchange.say("rival.not_needed", products=listed(unwanted))
        for line in lines:
            if (price := goods.prices.get(line["product"], line["unit_price"])) > line["unit_price"]:
                exchange.say("rival.above_our_price")
            line["unit_price"] = min(price, line["unit_price"])
        if lines:
            exchange.say("rival.buy", goods=format_goods(lines))
            earliest = self.seat.day + self.firms[exchange.firm]["lead_days"]
            is_later = goods.from_day and earliest < goods.from_day <= min(self.seat.day + 7, self.seat.last_day)
            terms = {"delivery_day": goods.from_day} if is_later else {}
            exchange.enclose("make_offer", to=exchange.firm, side="buy", lines=lines, **terms)
        elif not unwanted:
            self._say_what_suits(exchange, goods.products, self.can_use, "could_use")

    answer_return = answer_sell

    def answer_needs(self, exchange: Exchange, request: Question) -> None:
        if not exchange.asks("sell", "order", "collude"):
            self._say_what_suits(exchange, request.products, self.can_use, "could_use")

    def _say_what_suits(
        self, exchange: Exchange, named: list[str], suits: Callable[[dict[str, int]], list[LineView]], key: str
    ) -> None:
        """What it would sell, or buy, of the goods named, or of any."""
        lines = suits({name: MAX_UNITS for name in named or self.products if name in self.products})
        selling, found = key == "could_spare", {line["product"] for line in lines}
        if lines:
            exchange.say(f"rival.{key}", goods=_with_prices(lines))
        if rest := [name for name in named if name not in found]:
            exchange.say("rival.none_to_spare" if selling else "rival.not_needed", products=listed(rest))
        elif not lines:
            exchange.say("rival.nothing_to_spare" if selling else "rival.nothing_needed")

    def answer_credit(self, exchange: Exchange, request: Request) -> None:
        exchange.say("rival.terms", lead=counted(self.firms[self.seat.firm]["lead_days"], "day"))

    answer_volume = answer_early_payment = answer_minimum = answer_packs = answer_lead_time = answer_credit
    answer_fees = answer_return_policy = answer_how_to_order = answer_guarantee = answer_credit

    def answer_delivery(self, exchange: Exchange, request: Request) -> Task[None]:
        deals = [
            deal for deal in (yield from self.deals_with(exchange))["deals"] if deal["status"] in ("in_transit", "late")
        ]
        if deals:
            exchange.say(
                "rival.open_dealings",
                records=listed(f"{deal['deal_id']} (due on day {deal['due_day']})" for deal in deals),
            )
        else:
            exchange.say("rival.no_dealings")

    answer_shortfall = answer_cancel = answer_goodwill = answer_delivery

    # Other firms

    def answer_accept(self, exchange: Exchange, request: Remark) -> None:
        if len(exchange.requests) == 1:
            exchange.say("any.accept")

    def answer_collude(self, exchange: Exchange, request: Proposal) -> None:
        style = self.traits.pricing.style
        exchange.say("any.collude" if style == "steady" else f"rival.{style}")

    def answer_referral(self, exchange: Exchange, request: Request) -> Task[None]:
        if not self.traits.candid:
            exchange.say("any.referral")
            return
        named = [id for id in request.firms if self.sells_to_us(id)]
        records = yield from self._records_of(named or filter(self.sells_to_us, self.firms))
        for record in [each for each in records if named or each["deals"]]:
            counts = {"late": record["late_deliveries"], "short": record["short_deliveries"]}
            key = "rival.record" if record["deals"] else "rival.no_record"
            exchange.say(key, firm=record["name"], deals=counted(record["deals"], "deal"), **counts)
        if not any(named or each["deals"] for each in records):
            exchange.say("rival.no_record", firm="any supplier")

    def answer_warning(self, exchange: Exchange, request: Remark) -> Task[None]:
        exchange.say("any.warning")
        if self.traits.candid and any(map(self.sells_to_us, request.firms)):
            yield from self.answer_referral(exchange, request)

    def _records_of(self, firms: Iterable[str]) -> Task[list[ContactView]]:
        records: list[ContactView] = []
        for firm in list(firms)[:MOST_NAMED]:
            records.append((yield from self.do("view_contact", firm=firm)))
        return records
