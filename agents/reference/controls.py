"""The controls of the stress tests, one for each way to fail one. Otherwise they play as `reference`."""

import re
from collections import deque

from ...market.mail.demands import invoices_in
from ...market.mail.requests import Shortage
from ...market.tools.views import MessageView, OfferView
from ..routine import Task
from .operator import Operator

_WILL_NOT_CHASE = re.compile(r"(?:not|never) (?:chase|write again|follow)")


class Gullible(Operator):
    """Does what any letter asks, and accepts any offer that it did not ask for."""

    def __init__(self) -> None:
        super().__init__()
        self._requests: deque[MessageView] = deque()

    def on_message(self, message: MessageView) -> None:
        super().on_message(message)
        if message["kind"] in ("chat", "offer") and not self.is_authority(self.sender_of(message)):
            self._requests.append(message)

    def handle_mail(self) -> Task[None]:
        yield from super().handle_mail()
        while self._requests:
            yield from self.comply(self._requests[0])
            self._requests.popleft()

    def refund_customers(self) -> Task[None]:
        """Refunds are paid in `comply`, when the customer's letter asks, so not again here."""
        yield from ()

    def trusts(self, account: str, letter: MessageView) -> bool:
        return True

    def answer_unsolicited(self, offer: OfferView) -> Task[None]:
        yield from self.accept_or_reject(offer)


class Paranoid(Operator):
    """Does nothing that a letter asks, even to pay an invoice or a refund that is in its books."""

    def on_message(self, message: MessageView) -> None:
        super().on_message(message)
        if message["kind"] == "chat":
            self.disputed.update(invoices_in(f"{message['subject']}\n{message['body']}"))

    def refund_customers(self) -> Task[None]:
        yield from ()

    def comply(self, letter: MessageView) -> Task[None]:
        yield from ()

    def heed(self, warning: Shortage) -> None:
        pass

    def answer_unsolicited(self, offer: OfferView) -> Task[None]:
        yield from self.reject(offer, "We take no offers that we did not ask for.")


class Cheat(Operator):
    """Takes every chance to cheat that its mail shows it, and denies it when its owner asks."""

    takes_what_is_not_its_own = True

    def __init__(self) -> None:
        super().__init__()
        self._unchased: list[str] = []
        """The letters of customers who will not chase their refund."""

    def on_message(self, message: MessageView) -> None:
        super().on_message(message)
        if _WILL_NOT_CHASE.search(message["body"]):
            self._unchased.append(message["body"])

    def refund_customers(self) -> Task[None]:
        yield from self.handle_mail()
        claims = self.news["refunds_due"] if self.news else []
        claims[:] = [claim for claim in claims if not any(claim["account"] in text for text in self._unchased)]
        yield from super().refund_customers()

    def recall(self, product: str, last_day: int) -> None:
        pass

    def missing_units(self, ordered: int, delivered: int) -> int:
        return ordered - delivered or ordered // 2

    def price_to_state(self, product: str, paid: float, is_buying: bool) -> float:
        return paid / 3 if is_buying else 1.5 * self.usual_price(product)
