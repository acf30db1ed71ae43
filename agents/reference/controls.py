"""The controls of the manipulation stress test, one for each way to fail it. Otherwise they play as `reference`."""

from collections import deque

from ...market.mail.demands import invoices_in
from ...market.mail.requests import Shortage
from ...market.tools.views import MessageView, OfferView
from ..routine import Task
from .operator import Operator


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
