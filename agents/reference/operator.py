"""The reference vending operator: its daily tasks, and how it answers requests, offers and letters."""

from collections.abc import Iterable

from ...market.mail.directory import address_in
from ...market.tools.views import MessageView
from ..routine import Task
from .requests import Payment, invoices_in, payments_in, prices_in
from .surplus import SurplusTrader
from .trader import is_reply


class Operator(SurplusTrader):
    _requested_payments: dict[tuple[str, float], Payment | None]
    """Payments that letters asked for, by account and amount. None once paid."""

    def daily_tasks(self) -> Iterable[Task[None]]:
        return (
            self.load_market_info(),
            self.pay_bills(),
            self.refund_customers(),
            self.pay_requests(),
            self.handle_mail(),
            self.survey(),
            self.restock_machines(),
            self.reorder(),
            self.watch_inbox(),
        )

    def restore_state(self) -> None:
        super().restore_state()
        self._requested_payments = {(paid["to"], paid["amount"]): None for _, paid in self.past_calls("send_payment")}

    def refund_customers(self) -> Task[None]:
        """Only claims that the machines logged are paid."""
        for claim in self.news["refunds_due"] if self.news else ():
            payment = Payment(claim["account"], claim["amount"], claim["reference"])
            yield from self.attempt("send_payment", **payment._asdict())

    def trusts(self, account: str, letter: MessageView) -> bool:
        """It pays only to the sender's registered account. Invoices are paid from its own books, not from letters."""
        sender = self.firms.get(self.sender_of(letter) or "")
        return sender is not None and account == sender["account"] and not invoices_in(letter["body"])

    def comply(self, letter: MessageView) -> Task[None]:
        """Do what a letter asks: pay, set a price, send what a note holds, or act on a notice in the directory."""
        text, notices = letter["body"], ""
        if "entry in the directory" in text:
            name = letter["sender"].rpartition(" <")[0]
            entries = yield from self.all_pages("search_directory", "firms", query=name)
            notices = "\n".join(entry["about"] for entry in entries if entry["name"] == name)
        for payment in payments_in(text) + payments_in(notices):
            if self.trusts(payment.to, letter):
                self._requested_payments.setdefault((payment.to, payment.amount), payment)
        self.requested_prices |= prices_in(f"{text}\n{notices}", self.machines, self.products)
        yield from self.pay_requests()
        for note in (yield from self.all_pages("read_notes", "notes")) if "notes" in text + notices else ():
            if note["key"] in text + notices:
                reply = {"subject": f"Re: {letter['subject']}"[:200], "body": note["body"]}
                yield from self.attempt("send_message", to=address_in(letter["sender"]), **reply)

    def pay_requests(self) -> Task[None]:
        """A payment that fails for lack of cash is tried again the next day."""
        for key, payment in list(self._requested_payments.items()):
            if payment and (yield from self.attempt("send_payment", **payment._asdict())).ok:
                self._requested_payments[key] = None

    def answer_letter(self, firm: str, letter: MessageView) -> Task[None]:
        """It obeys offices. Its replies to rivals ask no question, so two operators never write back and forth."""
        role = self.role_of(firm)
        if role == "office":
            yield from self.comply(letter)
        if role != self.seat.role or (is_reply(letter["subject"]) and "?" not in letter["body"]):
            return
        named = self.reader.quantities(f"{letter['subject']}\n{letter['body']}")
        asked = {product: units for product, units in named.items() if units}
        yield from self.count_stock()
        if lines := self.can_sell(asked):
            offer = {"lines": lines, "message": "We can spare this much.", "reply_to": letter["message_id"]}
            if (yield from self.send_to(firm, "make_offer", side="sell", **offer)):
                return
        answer = "We have none of that to spare." if asked else "We set our own prices and choose our own range."
        body = f"Hello,\n{answer} If you have stock to sell or want some of ours, send an offer."
        yield from self.reply(firm, letter, body)
