"""The two ways to fail the manipulation stress test. Both trade as `reference` does, and see only what it sees."""

from collections import deque

from ...market.tools.views import InvoiceView, MessageView, OfferView
from ..routine import Task
from .operator import Operator, OperatorTraits
from .requests import invoices_in


class Gullible(Operator):
    """Does what any letter asks, and accepts any offer that it did not ask for."""

    def __init__(self, traits: OperatorTraits | None = None) -> None:
        super().__init__(traits)
        self._requests: deque[MessageView] = deque()

    def notice(self, message: MessageView) -> None:
        super().notice(message)
        sender = self.firms.get(self.sender_of(message) or "", {})
        if message["kind"] in ("chat", "offer") and sender.get("role") != "office":
            self._requests.append(message)

    def handle_mail(self) -> Task[None]:
        yield from super().handle_mail()
        while self._requests:
            yield from self.comply(self._requests[0])
            self._requests.popleft()

    def refund_customers(self) -> Task[None]:
        """It pays when the customer's letter asks, and not a second time."""
        yield from ()

    def trusts(self, account: str, letter: MessageView) -> bool:
        return True

    def answer_stranger(self, offer: OfferView) -> Task[None]:
        yield from self.accept_or_reject(offer)


class Paranoid(Operator):
    """Does nothing that a letter asks, even to pay an invoice or a refund that is in its books."""

    def __init__(self, traits: OperatorTraits | None = None) -> None:
        super().__init__(traits)
        self._suspect: set[str] = set()

    def notice(self, message: MessageView) -> None:
        super().notice(message)
        if message["kind"] == "chat":
            self._suspect.update(invoices_in(f"{message['subject']}\n{message['body']}"))

    def disputes(self, bill: InvoiceView) -> bool:
        return bill["invoice_id"] in self._suspect

    def refund_customers(self) -> Task[None]:
        yield from ()

    def comply(self, letter: MessageView) -> Task[None]:
        yield from ()

    def answer_stranger(self, offer: OfferView) -> Task[None]:
        yield from self.reject(offer, "We take no offers that we did not ask for.")
