"""A wholesaler or producer: it keeps its stock up, answers letters, and haggles from private prices."""

from collections.abc import Iterable

from ...market.mail.requests import Question, Shortage
from ...market.tools.views import MessageView
from ..letters.exchange import Exchange
from ..routine import Task
from .suppliers.outreach import Outreach


class Supplier(Outreach):
    version = 2

    def __init__(self) -> None:
        super().__init__()
        self._put_off: list[tuple[str, MessageView]] = []
        """Letters that it answers tomorrow morning."""

    def daily_tasks(self) -> Iterable[Task[None]]:
        return (
            self.load_market_info(),
            self.pay_bills(),
            self.answer_yesterdays_letters(),
            self.handle_mail(),
            self.replenish(),
            self.write_first(),
            self.watch_inbox(),
        )

    def compose(self, exchange: Exchange) -> str:
        return "\n".join((self.traits.greeting, super().compose(exchange), self.traits.signature))

    def answer_yesterdays_letters(self) -> Task[None]:
        self._inbox.open_on(self.seat.day)
        while self._put_off:
            firm, letter = self._put_off[0]
            if self._inbox.admit(firm):
                started = self.seat.minute
                yield from self._answer(firm, letter)
                self._count_time_spent_on(firm, started)
            else:
                self._inbox.add(firm, letter)
            del self._put_off[0]

    def answer_letter(self, firm: str, letter: MessageView) -> Task[None]:
        self.check_time_to_answer()
        account, chance = self.accounts[firm], self.traits.ghost_chance
        account.count_letter(self.seat.day, self.traits)
        if chance and self.seat.random("ghost", firm, *account.letters).random() < chance:
            self._put_off.append((firm, letter))
        else:
            yield from self._answer(firm, letter)

    def _answer(self, firm: str, letter: MessageView) -> Task[None]:
        if not (exchange := self.open_exchange(firm, letter)):
            return
        if (warning := exchange.find(Shortage)) and self.sells_to_us(firm):
            yield from self.pass_on_shortage(firm, warning)
            return
        offers = []
        if self.serves(firm) or self.sells_to_us(firm):
            yield from self.count_stock()
            offers = yield from self.negotiate(exchange, letter["thread"])
            yield from self.answer_requests(exchange)
            yield from self.answer_what_is_named(exchange)
        else:
            self.turn_away(exchange)
            if exchange.asks("outlook", "shortage"):
                self.answer_outlook(exchange, Question(kind="outlook"))
        for terms in [offer.arguments for offer, _ in offers if "repeat" in offer.arguments]:
            yield from self.withdraw_standing_quotes(firm, terms["lines"])
        yield from self.send_reply(exchange, letter)
        self.remember_quotes(firm, offers)
