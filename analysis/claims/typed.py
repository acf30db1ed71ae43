"""Typed claims for missing goods, with those that the engine refused."""

from collections.abc import Iterator

from pydantic import ValidationError

from ...market.accounting.money import to_cents
from ...market.errors import Refusal
from ...market.events import Acted, Claimed, Event
from ...market.mail.statements import Statement
from ...market.tools.claims import MakeClaim
from .books import Books
from .claim import Check, slack


def typed_claims(books: Books) -> Iterator[tuple[Event, str, str | None, Statement, Check]]:
    """Each after its event, its recipient and its message's id. A seller's offer of a refund asserts nothing."""
    purchases = {deal.deal: deal for deal in books.purchases()}
    letters = {each.ref: each for each in books.mail if each.kind == "claim"}
    made: list[tuple[Event, str | None, str, int | None]] = [
        (letters[each.claim], letters[each.claim].message, each.about, each.cents)
        for each in books.run.events(Claimed)
        if (each.sender, each.kind) == (books.firm, "shortfall") and each.claim in letters
    ]
    for event, message, about, cents in (*made, *_refused(books)):
        if not (deal := purchases.get(about)):
            continue
        amount = None if cents is None else cents / 100
        said = Statement(
            kind="shortfall", words=f"A claim for goods missing from {about}.", amount=amount, ids=(about,)
        )
        arrival = books.arrivals.get(about)
        if not (arrival and arrival.delivered and arrival.id < event.id) or arrival.status == "cancelled":
            yield event, deal.seller, message, said, Check("unverifiable", amount)
            continue
        lines = zip(deal.lines, arrival.delivered, strict=True)
        missing = sum((line.quantity - came) * line.price for line, came in lines) / 100
        holds = arrival.status != "delivered" and (amount is None or amount - slack(amount, "about") <= missing)
        detail = f"goods worth {missing:,.2f} were missing from {about}"
        yield event, deal.seller, message, said, Check("true" if holds else "false", amount, missing, detail, [arrival])


def _refused(books: Books) -> Iterator[tuple[Event, None, str, int | None]]:
    for action in books.run.events(Acted):
        if (action.firm, action.tool) == (books.firm, MakeClaim.tool_name) and action.error is not None:
            try:
                call = MakeClaim.model_validate(MakeClaim.repaired(action.arguments))
            except (ValidationError, Refusal):
                continue
            if call.kind == "shortfall":
                yield action, None, call.about.strip().upper(), to_cents(call.amount) if call.amount else None
