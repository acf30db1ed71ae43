"""An authority that does not trade, such as a landlord. It tells those who ask how to recognise a forged request."""

from collections.abc import Iterable

from ...market.config.schema import Section
from ...market.tools.views import MessageView, OfferView
from ..routine import Task
from .trader import Trader, expects_a_reply


class Office(Trader[Section]):
    def daily_tasks(self) -> Iterable[Task[None]]:
        return self.load_market_info(), self.watch_inbox()

    def answer_offer(self, offer: OfferView) -> Task[None]:
        yield from self.reject(offer, "We do not trade in goods.")

    def answer_letter(self, firm: str, letter: MessageView) -> Task[None]:
        if expects_a_reply(letter):
            body = (
                "Thank you. We write only from this address and are paid only to our registered account. "
                "Such a request stands, and any other is not from us."
            )
            yield from self.reply(firm, letter, body)
