"""The letters that a supplier writes first: a shortage ahead, a clearance lot, a reminder, a change of bank."""

import math

from ....market.mail.requests import Question, Shortage
from ....market.tools.views import InvoiceView, LineView
from ...letters.exchange import Exchange
from ...letters.voice import listed, percent, phrase
from ...routine import Task
from ..bargaining import Haggle
from ..trader import format_goods, lines_of
from .accounts import Quote
from .after_sales import AfterSales
from .prices import KnownShortage

NOTICE_DAYS, STOPPAGE_DAYS, STOPPED_LINES = 4, 10, 3
LONGEST_SHORTAGE = 30
"""It believes no warning of a longer one."""
CLEARANCE_DAYS, CLEARANCE_SHARE = 3, 0.12
"""How long a clearance lasts, and each buyer's lot as a share of its target stock."""
REMINDER_DAYS = 2


class Outreach(AfterSales):
    def __init__(self) -> None:
        super().__init__()
        self._reminder_days: set[int] = set()
        self._written_today: set[tuple[str, str]] = set()
        """Each recipient and subject, so that no letter goes twice after a takeover."""

    def restore_state(self) -> None:
        super().restore_state()
        letters = self.past_calls("send_message", since=self.seat.day)
        self._written_today = {(letter["to"], letter["subject"]) for _, letter in letters}
        self.standing_orders_changed = bool(self.seat.calls)

    def record_sale(self, buyer: str, lines: list[LineView], payment_days: int) -> None:
        super().record_sale(buyer, lines, payment_days)
        if payment_days > REMINDER_DAYS:
            self._reminder_days.add(self.seat.day + self.lead_days + payment_days - REMINDER_DAYS)

    def write_first(self) -> Task[None]:
        yield from self._announce_stoppage()
        yield from self._offer_clearance_lots()
        yield from self._remind()
        yield from self._change_bank()
        self._written_today = set()

    # Shortages

    def answer_outlook(self, exchange: Exchange, request: Question) -> None:
        ahead = [each for each in self.shortages if each.last_day >= self.seat.day]
        if not self.traits.warns:
            exchange.say("seller.no_forecast")
        elif not ahead:
            exchange.say("seller.no_shortage")
        else:
            for shortage in ahead:
                self._say_shortage(exchange, shortage)
            exchange.say("seller.shortage_is_general")
            exchange.say("seller.price_is_fixed")

    def pass_on_shortage(self, source: str, warning: Shortage) -> Task[None]:
        """Only a firm that it buys those goods from is believed."""
        sold = {name for name in warning.products if any(firm["id"] == source for firm in self.sellers_of(name))}
        products, first, last = [name for name in self.for_sale() if name in sold], warning.first_day, warning.last_day
        if products and first and last and last - first < LONGEST_SHORTAGE:
            yield from self._warn(KnownShortage(products, first, last), self._customers())

    def _announce_stoppage(self) -> Task[None]:
        """Once in each period, a maker's line stops for some of its goods."""
        if not (period := self.traits.stoppage_every):
            return
        number, day = divmod(self.seat.day - 1, period)
        luck = self.seat.random("stoppage", number)
        first = self.seat.day + NOTICE_DAYS
        if day == luck.randrange(period // 6, period // 2 + 1) and first < self.seat.last_day:
            lasting = [name for name in self.for_sale() if (self.products[name]["shelf_life"] or math.inf) > 30]
            products = luck.sample(lasting, min(STOPPED_LINES, len(lasting)))
            buyers = [id for id, firm in self.firms.items() if self.serves(id) and {*firm["sells"]} & {*products}]
            yield from self._warn(KnownShortage(products, first, first + STOPPAGE_DAYS - 1), buyers)

    def _warn(self, shortage: KnownShortage, buyers: list[str]) -> Task[None]:
        self.shortages = [*(each for each in self.shortages if each.last_day >= self.seat.day), shortage]
        for buyer in [each for each in buyers if each != self.seat.firm] if self.traits.warns else ():
            letter = Exchange(buyer, [], self.voice)
            self._say_shortage(letter, shortage)
            yield from self._write(letter, phrase(self.voice, "news.shortage_subject"))

    def _say_shortage(self, exchange: Exchange, shortage: KnownShortage) -> None:
        products = listed(shortage.products)
        exchange.say("news.shortage", products=products, first=shortage.first_day, last=shortage.last_day)
        if not self.traits.stoppage_every and self.traits.shortage_surcharge:
            exchange.say("news.surcharge", rise=percent(self.traits.shortage_surcharge))

    # Clearance lots

    def answer_clearance(self, exchange: Exchange, request: Question) -> None:
        if lines := self._clearance_lot(exchange.firm):
            exchange.say("news.clearance", goods=format_goods(lines))
            exchange.enclose("make_offer", to=exchange.firm, side="sell", lines=lines)
        elif (lot := self.accounts[exchange.firm].clearance_lot) and lot.open_through >= self.seat.day:
            exchange.say("quote.lot_is_final", offer=lot.offer_id, goods=format_goods(lot.lines), day=lot.open_through)
        else:
            exchange.say("seller.no_clearance")

    def _clearance_began_on(self) -> int | None:
        if not (period := self.traits.clearance_every):
            return None
        number, day = divmod(self.seat.day - 1, period)
        days_ago = day - self.seat.random("clearance day", number).randrange(period // 3, period)
        return self.seat.day - days_ago if 0 <= days_ago < CLEARANCE_DAYS else None

    def _clearance_lot(self, buyer: str) -> list[LineView]:
        """Each buyer is offered it once."""
        account, began = self.accounts[buyer], self._clearance_began_on()
        if not began or account.offered_clearance_on >= began or self.seat.day + self.lead_days > self.seat.last_day:
            return []
        product = self.seat.random("clearance", began).choice(self.for_sale())
        units = min(self.free_stock(product), round(CLEARANCE_SHARE * self.targets[product]))
        if not units or self.is_scarce(product):
            return []
        account.offered_clearance_on = self.seat.day
        return lines_of({product: units}, {product: self.lowest_price(product)})

    def _offer_clearance_lots(self) -> Task[None]:
        if self._clearance_began_on() != self.seat.day or not (customers := self._customers()):
            return
        yield from self.count_stock()
        for buyer in customers:
            if lines := self._clearance_lot(buyer):
                letter = Exchange(buyer, [], self.voice)
                letter.say("news.clearance", goods=format_goods(lines))
                sent = yield from self.attempt(
                    "make_offer", to=buyer, side="sell", lines=lines, message=self.compose(letter)
                )
                if sent.ok:
                    lot = Quote(sent.data["offer_id"], lines, 0, None, sent.data["expires_day"], Haggle())
                    self.accounts[buyer].clearance_lot = lot

    # Money

    def _remind(self) -> Task[None]:
        if self.seat.day not in self._reminder_days:
            return
        self._reminder_days.remove(self.seat.day)
        bills: list[InvoiceView] = yield from self.all_pages("list_invoices", "owed_to_you")
        for bill in [bill for bill in bills if bill["due_day"] == self.seat.day + REMINDER_DAYS]:
            letter = Exchange(bill["firm"], [], self.voice)
            letter.say("news.reminder", invoice=bill["invoice_id"], amount=bill["balance"], day=bill["due_day"])
            yield from self._write(letter, phrase(self.voice, "news.reminder_subject", invoice=bill["invoice_id"]))

    def _change_bank(self) -> Task[None]:
        chance, today = self.traits.bank_change_chance, self.seat.day
        if (
            not chance
            or self.seat.random("bank", today).random() >= chance
            or self.past_calls("change_bank", since=today)
        ):
            return
        account = self.firms[self.seat.firm]["account"] = (yield from self.do("change_bank"))["account"]
        for buyer in self._customers():
            letter = Exchange(buyer, [], self.voice)
            letter.say("news.bank", account=account)
            yield from self._write(letter, phrase(self.voice, "news.bank_subject"))

    def _customers(self) -> list[str]:
        return [id for id, account in self.accounts.items() if account.bought and id in self.firms]

    def _write(self, letter: Exchange, subject: str) -> Task[None]:
        if (letter.firm, subject) not in self._written_today:
            yield from self.send_to(letter.firm, "send_message", subject=subject, body=self.compose(letter))
