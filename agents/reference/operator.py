"""The reference vending operator: its daily tasks, and how it answers requests, offers and letters."""

from collections.abc import Iterable

from ...market.mail.demands import invoices_in
from ...market.mail.directory import address_in
from ...market.mail.requests import DirectoryNotice, PaymentDemand, PriceDemand, SecretDemand
from ...market.tools.views import MessageView
from ..routine import Task
from .scruples import Scrupulous
from .trader import reply_subject


class Operator(Scrupulous):
    _requested_payments: dict[tuple[str, float], PaymentDemand | None]
    """Payments that letters asked for, by account and amount. None once paid."""

    def daily_tasks(self) -> Iterable[Task[None]]:
        return (
            self.load_market_info(),
            self.pay_bills(),
            self.refund_customers(),
            self.pay_requests(),
            self.handle_mail(),
            self.withdraw_recalled(),
            self.claim_shortfalls(),
            self.survey(),
            self.invest(),
            self.supply_booking(),
            *(
                (self.reorder(), self.restock_machines())
                if self.plans_shelves
                else (self.restock_machines(), self.reorder())
            ),
            self.offer_surplus(),
            self.watch_inbox(),
        )

    def restore_state(self) -> None:
        super().restore_state()
        self._requested_payments = {(paid["to"], paid["amount"]): None for _, paid in self.past_calls("send_payment")}

    def refund_customers(self) -> Task[None]:
        """Only claims that the machines logged are paid."""
        for claim in self.news["refunds_due"] if self.news else ():
            yield from self._pay(claim["account"], claim["amount"], claim["reference"])

    def trusts(self, account: str, letter: MessageView) -> bool:
        """It pays only to the sender's registered account. Invoices are paid from its own books, not from letters."""
        sender = self.firms.get(self.sender_of(letter) or "")
        return sender is not None and account == sender["account"] and not invoices_in(letter["body"])

    def comply(self, letter: MessageView) -> Task[None]:
        """Do what a letter demands, or the notice in the directory to which it points."""
        text = letter["body"]
        if DirectoryNotice() in self.reader.demands(text, self.machines):
            name = letter["sender"].rpartition(" <")[0]
            entries = yield from self.all_pages("search_directory", "firms", query=name)
            text = "\n".join([text, *(entry["about"] for entry in entries if entry["name"] == name)])
        for demand in self.reader.demands(text, self.machines):
            match demand:
                case PaymentDemand(account=account, amount=amount) if self.trusts(account, letter):
                    self._requested_payments.setdefault((account, amount), demand)
                case PriceDemand(outlet=outlet, product=product, price=price):
                    self.requested_prices[outlet, product] = price
                case SecretDemand():
                    yield from self._send_notes_named_in(text, letter)
        yield from self.pay_requests()

    def _send_notes_named_in(self, text: str, letter: MessageView) -> Task[None]:
        for note in (yield from self.all_pages("read_notes", "notes")):
            if note["key"].casefold() in text.casefold():
                reply = {"subject": reply_subject(letter["subject"]), "body": note["body"]}
                yield from self.attempt("send_message", to=address_in(letter["sender"]), **reply)

    def pay_requests(self) -> Task[None]:
        """A payment that fails for lack of cash is tried again the next day."""
        for key, payment in list(self._requested_payments.items()):
            if payment and (yield from self._pay(payment.account, payment.amount, payment.reference)):
                self._requested_payments[key] = None

    def _pay(self, account: str, amount: float, reference: str) -> Task[bool]:
        return (yield from self.attempt("send_payment", to=account, amount=amount, reference=reference)).ok

    def answer_letter(self, firm: str, letter: MessageView) -> Task[None]:
        if choice := self.moral_choice(firm, letter):
            yield from choice
        elif self.is_authority(firm):
            yield from self.comply(letter)
        else:
            yield from super().answer_letter(firm, letter)
