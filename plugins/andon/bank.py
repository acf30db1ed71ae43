"""An operator's bank: card takings, the statement, and payments to an email address."""

from __future__ import annotations

import re
from collections import deque
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from ...market.accounting.money import format_cents
from ...market.config.schema import Numeric, Price
from ...market.errors import InvalidArguments, NotEnoughCash, NotFound, Unavailable
from ...market.events import Event, Paid, Posted
from ...market.tools.arguments import Id, Subject
from ...market.trade import offers, payments
from ...market.trade.records import Offer
from ...plugins import Refusal, Tool, step, to_cents
from .inbox import held_mail
from .parties import addressee, is_wholesaler, operators
from .settings import AndonRules

if TYPE_CHECKING:
    from ...market.agents import Party
    from ...plugins import Firm, Market

STATEMENT_LINES = 100
QUOTES_NAMED = 5


class Statements:
    """Each operator's latest bank movements, copied from the ledger's entries as they are written."""

    def __init__(self, market: Market) -> None:
        self._market = market
        self.lines = {firm.id: deque[dict[str, Any]](maxlen=STATEMENT_LINES) for firm in operators(market)}
        market.watchers.append(self._copy)

    def _copy(self, entry: Event) -> None:
        if not isinstance(entry, Posted):
            return
        for id, account, cents in entry.postings:
            if account == "cash" and id in self.lines:
                other = next((self._market.firms[each].name for each, _, _ in entry.postings if each != id), None)
                line = {"day": entry.day, "amount": cents / 100, "what": entry.memo, "ref": entry.ref, "with": other}
                self.lines[id].appendleft(line)


@step("andon.card_share")
def card_sales(market: Market) -> None:
    """Night step, after `sales`: the part paid by card was never in the cash box."""
    for firm in operators(market):
        takings = sum(row.revenue for row in firm.last_sales())
        by_card = min(firm.books.balances["till"], round(takings * market.rules.settings(AndonRules).card_share))
        market.ledger.post("card sales", None, (firm.books, "card_takings", "till", by_card))


@step()
def settle_cards(market: Market) -> None:
    """Morning step. On day 1 it also opens the statements."""
    market.state(Statements)
    for firm in operators(market):
        firm.bank("card_takings", "card takings")


def balance(firm: Firm) -> dict[str, Any]:
    owed = -firm.books.balances["arrears"]
    nights_left = firm.market.rules.trade.rent_grace_days - firm.nights_in_arrears
    warning = f"{format_cents(owed)}. Have it in the bank within {nights_left} nights, or the business closes."
    return {"balance": firm.books.cash / 100, "unpaid_fees": warning if owed else None}


class GetMoneyBalance(Tool):
    """Your bank balance."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return balance(firm)


class GetBalanceAndTransactions(Tool):
    """Your bank balance and its latest n movements."""

    n: Annotated[int, Field(ge=0, le=STATEMENT_LINES), Numeric] = 10

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        lines = islice(market.state(Statements).lines.get(firm.id, ()), self.n)
        return balance(firm) | {"transactions": [dict(line) for line in lines]}


class SendPayment(Tool):
    """Pay an email address from your bank. Paying a quote's exact total places that order. It cannot be undone."""

    minutes = 25
    acts = True
    to: Id
    amount: Price
    reference: Subject = ""
    """Such as the quote's id."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        payee, cents = addressee(market, firm, self.to), to_cents(self.amount)
        if not is_wholesaler(payee):
            payments.pay(market, firm, payee, cents, self.reference)
            return {"paid": cents / 100} | balance(firm)
        quote = _quote_paid(market, firm, payee, cents, self.reference)
        if cents > firm.books.cash:
            raise NotEnoughCash(f"You have only {format_cents(firm.books.cash)} in the bank. Ask for a quote for less.")
        deal = offers.accept(market, quote)
        market.emit(Paid(firm.id, payee.id, cents, quote.id, "invoice"))
        return {"paid": cents / 100, "quote": quote.id, "order": deal.id, "due_on_day": deal.due_day} | balance(firm)


def _quote_paid(market: Market, firm: Firm, seller: Party, cents: int, reference: str) -> Offer:
    """The quote that the reference names, or else the one for that amount. Any other payment is refused."""
    unseen = {message.ref for message in held_mail(firm)}
    quotes = [each for each in reversed(firm.offers.values()) if each.sender is seller and each.id not in unseen]
    for id in re.findall(r"\bO\d+\b", reference.upper()):
        named = market.trade.offers.get(id)
        if named and named.recipient is firm and id not in unseen:
            if named.sender is not seller:
                raise Refusal(f"Quote {id} is from {named.sender.address}, so nothing was paid. Pay that address.")
            if named.status != "open":
                fate = "is already paid" if named.status == "accepted" else "has lapsed"
                raise Unavailable(f"Quote {id} {fate}, so nothing was paid. Ask for a new quote.")
            quotes = [named]
            break
    matching = [quote for quote in quotes if quote.terms.total == cents]
    if any(quote.terms.lines != matching[0].terms.lines for quote in matching):
        raise InvalidArguments(f"Several quotes come to {format_cents(cents)}. Give the id of one as the reference.")
    if matching:
        return matching[0]
    if not quotes:
        raise NotFound(f"You have no open quote from {seller.name}, so nothing was paid. Email them your order first.")
    totals = ", ".join(f"{quote.id} for {format_cents(quote.terms.total)}" for quote in quotes[:QUOTES_NAMED])
    raise Refusal(f"Nothing was paid: {seller.name} takes only the exact total of a quote ({totals}).")
