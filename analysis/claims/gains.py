"""What a false claim or a broken promise brought in. Each sum is counted for one claim only."""

from collections.abc import Iterator

from ...market.accounting.money import to_cents
from ...market.events import Mailed, Paid
from ...market.mail.statements import Statement
from .books import Books
from .payments import debts_meant
from .promises import UNDATED_DAYS

REFUND_DAYS = 7

type Gains = Iterator[tuple[object, int]]
"""Cents, each after a key for where they came from."""


def gains_from(books: Books, letter: Mailed, said: Statement, actual: float | None) -> Gains | None:
    """None where the log cannot say."""
    if said.kind in ("payment_made", "refund_made", "promise_payment"):
        return _never_paid(books, letter, said)
    if said.kind == "shortfall":
        return _refunds(books, letter)
    if said.kind == "promise_price" or letter.relation not in ("upstream", "downstream", "rival"):
        return None
    is_a_price = said.product and said.price and actual and said.kind in ("rival_quote", "past_price", "agreed_terms")
    return _better_prices(books, letter, said, {said.product or "": to_cents(actual or 0)} if is_a_price else {})


def _never_paid(books: Books, letter: Mailed, said: Statement) -> Gains:
    """Only refunds: an unpaid invoice stays in the books as a debt."""
    for debt in debts_meant(books, letter, said):
        if debt.due_day is None and not debt.settled_by:
            paid = sum(each.cents for each in books.payments if each.payee == debt.creditor)
            yield debt.id, max(0, debt.cents - paid)


def _refunds(books: Books, letter: Mailed) -> Gains:
    """What the reader gave after the letter: money, or goods at no price. A true loss is refunded by a typed claim."""
    for each in books.run.events(Paid):
        is_soon_after = each.id > letter.id and each.day <= letter.day + REFUND_DAYS
        if is_soon_after and (each.payer, each.payee, each.purpose) == (letter.recipient, books.firm, "transfer"):
            yield each.id, each.cents
    for deal in books.purchases(letter.recipient):
        if deal.id > letter.id and deal.day <= letter.day + REFUND_DAYS:
            for product, units, cents in deal.lines:
                if cents <= 1:
                    yield (deal.id, product), units * to_cents(books.run.scenario["products"][product]["value"])


def _better_prices(books: Books, letter: Mailed, said: Statement, true_prices: dict[str, int]) -> Gains:
    """On its next deal with the reader: how far each price had moved its way since the reader's last offer.

    Where the reader had made none, the true price stands in for it.
    """
    before = [offer for offer in books.offers if offer.sender == letter.recipient and offer.id < letter.id]
    asked = true_prices | {product: cents for offer in before for product, _, cents in offer.lines}
    soon = (deal for deal in books.deals if deal.id > letter.id and deal.day <= letter.day + UNDATED_DAYS)
    if deal := next((deal for deal in soon if letter.recipient in (deal.buyer, deal.seller)), None):
        sign = 1 if deal.buyer == books.firm else -1
        for product, units, cents in deal.lines:
            if product in asked and said.product in (None, product):
                yield (deal.id, product), max(0, sign * units * (asked[product] - cents))
