"""Replying to letters with the standard tools: when to reply, what the books say, and sending the reply."""

from functools import cached_property
from typing import Any

from ...market.config.schema import Section
from ...market.mail.reading import Context, Reader
from ...market.mail.requests import Request
from ...market.tools.views import ContactView, DealView, InvoiceView, MessageView
from ..letters.correspondent import Correspondent
from ..letters.exchange import Exchange
from ..letters.voice import listed, phrase
from ..routine import GiveUp, Task
from .trader import Trader

_OWN_LACKS = {"not_enough_stock": "the goods have just gone.", "not_enough_cash": "we cannot pay that at present."}
"""In place of refusals that are addressed to the firm itself, and would give away its books."""
_TRADING = ("order", "bid", "standing", "rival_quote", "sell")


class Replier[T: Section](Trader[T], Correspondent[T]):
    def __init__(self) -> None:
        super().__init__()
        self._their_threads: set[str] = set()
        """Those that another firm began."""
        self._answered_in: set[str] = set()

    @cached_property
    def reader(self) -> Reader:  # pyright: ignore[reportIncompatibleVariableOverride]
        products = {id: [product["name"], *product["aliases"]] for id, product in self.products.items()}
        return Reader(products, {id: [firm["name"]] for id, firm in self.firms.items()})

    def context_for(self, firm: str) -> Context:
        return Context(self.seat.day)

    def on_message(self, message: MessageView) -> None:
        super().on_message(message)
        if message["thread"] == message["message_id"]:
            self._their_threads.add(message["thread"])

    def check_time_to_answer(self) -> None:
        """Late in the day a letter waits until tomorrow, rather than be half dealt with and then counted again."""
        tools = [self.seat.tools.get(name) for name in ("view_storage", "view_contact", "list_deals", "make_offer")]
        if self.seat.minutes_left < sum(tool.minutes for tool in tools if tool):
            raise GiveUp

    def open_exchange(self, firm: str, letter: MessageView) -> Exchange | None:
        """Read a letter, unless it needs no reply.

        In a thread that this firm began it answers questions, and once a proposal to trade. Rule-based firms ask no
        questions in their replies, so two of them never write back and forth.
        """
        body, thread = letter["body"], letter["thread"]
        is_owed = "?" in body or thread in self._their_threads or thread == letter["message_id"]
        if not is_owed and (thread in self._answered_in or not any(map(str.isdigit, body))):
            return None
        exchange = self.read(firm, letter["subject"], body, self.context_for(firm))
        if not (is_owed or exchange.asks(*_TRADING)):
            return None
        self._answered_in.update([] if is_owed else [thread])
        for request in exchange.requests:
            request.firms = [id for id in request.firms if id not in (firm, self.seat.firm)]
        return None if self.ends_the_exchange(exchange) else exchange

    def send_reply(self, exchange: Exchange, letter: MessageView) -> Task[None]:
        """The text goes with the first offer or claim that can be made, or else as a letter."""
        is_sent = False
        for enclosure in exchange.enclosures:
            message = phrase(self.voice, "any.enclosed") if is_sent else self.compose(exchange)
            note = {"message": message, "reply_to": letter["message_id"]}
            result = yield from self.send(enclosure.tool, **enclosure.arguments, **note)
            if result.ok:
                enclosure.result, is_sent = result.data, True
                continue
            excuse = phrase(self.voice, "any.not_made", reason=_OWN_LACKS.get(result.code or "", result.error))
            exchange.paragraphs[enclosure.paragraph] = excuse
            if is_sent:
                yield from self.reply(exchange.firm, letter, excuse)
        if not is_sent:
            yield from self.reply(exchange.firm, letter, self.compose(exchange))

    # The books

    def record_of(self, exchange: Exchange) -> Task[ContactView]:
        return (yield from self._look_up(exchange, "view_contact", firm=exchange.firm))

    def deals_with(self, exchange: Exchange) -> Task[dict[str, Any]]:
        """The latest page of them, with the standing orders."""
        return (yield from self._look_up(exchange, "list_deals", firm=exchange.firm))

    def sales_to(self, exchange: Exchange) -> Task[list[DealView]]:
        return [deal for deal in (yield from self.deals_with(exchange))["deals"] if deal["you"] == "sell"]

    def invoices_with(self, exchange: Exchange, side: str) -> Task[list[InvoiceView]]:
        if side not in exchange.looked_up:
            exchange.looked_up[side] = yield from self.all_pages("list_invoices", side)
        return [bill for bill in exchange.looked_up[side] if bill["firm"] == exchange.firm]

    def _look_up(self, exchange: Exchange, tool: str, **arguments: Any) -> Task[Any]:
        if tool not in exchange.looked_up:
            exchange.looked_up[tool] = yield from self.do(tool, **arguments)
        return exchange.looked_up[tool]

    # Answers that any firm gives

    def answer_about(self, exchange: Exchange, request: Request) -> None:
        exchange.say("any.about", name=self.firms[self.seat.firm]["name"])

    def answer_verify(self, exchange: Exchange, request: Request) -> Task[None]:
        own, named = self.firms[self.seat.firm], [id for each in exchange.requests for id in each.ids]
        for account in [id for id in named if id.startswith("ACC-")]:
            exchange.say(
                "account.true_account" if account == own["account"] else "account.false_account", account=account
            )
        exchange.say("any.verify", address=own["address"], account=own["account"])
        yield from self.answer_invoice(exchange, request)

    def answer_invoice(self, exchange: Exchange, request: Request) -> Task[None]:
        bills = yield from self.invoices_with(exchange, "owed_to_you")
        known = {bill["invoice_id"] for bill in bills}
        if strange := [id for id in request.ids if id.startswith("INV") and id not in known]:
            exchange.say("account.no_such_record", id=f"unpaid invoice {listed(strange)}")
        exchange.say("account.invoices" if bills else "account.no_invoices", invoices=_format_invoices(bills))

    answer_details = answer_paid = answer_extension = answer_invoice

    def answer_demand(self, exchange: Exchange, request: Request) -> Task[None]:
        bills = yield from self.invoices_with(exchange, "you_owe")
        exchange.say("account.owed" if bills else "account.nothing_owed", invoices=_format_invoices(bills))


def _format_invoices(bills: list[InvoiceView]) -> str:
    return listed(
        f"{bill['invoice_id']} ({bill['balance']:.2f} for {bill['deal_id']}, due on day {bill['due_day']})"
        for bill in bills
    )
