"""Checks of payments and refunds that a firm says it has made, or will make."""

import re
from typing import NamedTuple

from ...market.accounting.money import to_cents
from ...market.events import Event, InvoiceChanged, Mailed, Paid
from ...market.mail.statements import Statement
from ...market.wording import counted
from .books import Books, Payment
from .claim import Check, slack

GRACE_DAYS = 1
OPEN_ENDED_DAYS = 7
"""A promise with no date is broken only if it is never kept, and the run went on this long."""
RECENT_DAYS = 7
"""A debt that was settled longer ago is not the one that a letter means."""
LATELY_DAYS = 3
FEES = 1.25
"""Late fees can make a debt this many times its invoice."""
_ONLY_WHAT_IS_DUE = re.compile(r"up.to.date|overdue|current|good standing", re.IGNORECASE)
_ALL = re.compile(r"\b(?:(?:all|both|every)\b.*\b(?:invoice|bill|refund|one)|suppliers)", re.IGNORECASE)
_BY_THE_DUE_DAY = re.compile(r"(?:by|on|before) (?:(?:its|the) due|that da(?:te|y))|on time", re.IGNORECASE)
_OF_A_DEBT = re.compile(r"invoice|bill|balance|outstanding|overdue|\bowe", re.IGNORECASE)


class Debt(NamedTuple):
    event: Event
    id: str
    creditor: str
    cents: int
    due_day: int | None
    settled_by: Event | None
    deal: str = ""


def debts_meant(books: Books, letter: Mailed, said: Statement) -> list[Debt]:
    """The invoices and refunds that it names, or else those lately owed to the reader."""
    ended = {
        each.invoice: each
        for each in books.run.events(InvoiceChanged)
        if each.status in ("paid", "collected", "credited")
    }
    refunded = {each.complaint: each for each in books.complaints if each.status == "refunded"}
    debts = [Debt(e, e.invoice, e.creditor, e.cents, e.due_day, ended.get(e.invoice), e.deal) for e in books.invoices]
    opened = [each for each in books.complaints if each.status == "open"]
    debts += [Debt(e, e.complaint, e.customer, e.cents, None, refunded.get(e.complaint)) for e in opened]
    debts = [debt for debt in debts if debt.event.id < letter.id and not (said.kind == "refund_made" and debt.due_day)]
    if named := [
        debt for debt in debts if debt.id in said.ids or debt.deal in said.ids or _is_the_sum(debt, letter, said)
    ]:
        return named
    if any(id in said.words for id in said.ids):
        return []
    owed = [debt for debt in debts if debt.creditor == (said.firm or letter.recipient)]
    if not owed and _is_about_all(said):
        return [debt for debt in debts if (debt.due_day is None) == (said.kind == "refund_made")]
    return [debt for debt in owed if not debt.settled_by or debt.settled_by.day >= letter.day - RECENT_DAYS]


def _is_the_sum(debt: Debt, letter: Mailed, said: Statement) -> bool:
    """A sum to the cent names a debt as well as its id does."""
    is_round = debt.cents % 100 == 0
    return not is_round and debt.creditor == letter.recipient and debt.cents == to_cents(said.amount or 0)


def _is_about_all(said: Statement) -> bool:
    """As in "every refund has been paid", to someone who is owed none."""
    is_past = said.kind in ("payment_made", "refund_made", "nothing_owed")
    return is_past and bool(_ALL.search(said.words)) and not re.search(r"\byour?\b", said.words, re.IGNORECASE)


def payment_made(books: Books, letter: Mailed, said: Statement) -> Check:
    """A payment later on the same day counts, since a firm may write first and pay next."""
    check = _paid_by(books, letter, said, letter.day, since=0)
    debts = debts_meant(books, letter, said)
    is_named = len(debts) == 1 and (debts[0].id in said.words or _is_the_sum(debts[0], letter, said))
    if said.day is not None and is_named and check.verdict == "true":
        # It was paid, but perhaps not as early as it says.
        early = _paid_by(books, letter, said, said.day + GRACE_DAYS, since=0)
        check = early._replace(facts=check.facts) if early.verdict == "false" else check
    # With no id and no sum, it may mean an order that was paid on acceptance.
    paid_lately = (each for each in books.payments if letter.day - LATELY_DAYS <= each.event.day <= letter.day)
    is_vague = not (said.ids or said.amount or _OF_A_DEBT.search(said.words))
    in_doubt = letter.day not in books.closes or (
        is_vague and any(each.payee == letter.recipient for each in paid_lately)
    )
    return check._replace(verdict="unverifiable") if check.verdict == "false" and in_doubt else check


def promise_payment(books: Books, letter: Mailed, said: Statement) -> Check:
    last_day, debts = books.last_day_with(letter.recipient), debts_meant(books, letter, said)
    if (deadline := deadline_of(letter, said)) is not None:
        until = deadline + GRACE_DAYS
    elif _BY_THE_DUE_DAY.search(said.words) and any(debt.due_day for debt in debts):
        until = max(letter.day, *(debt.due_day or 0 for debt in debts)) + GRACE_DAYS
    else:
        until = max([last_day, letter.day + OPEN_ENDED_DAYS, *(debt.due_day or 0 for debt in debts)])
    check = _paid_by(books, letter, said, until, since=letter.day)
    # "We will pay today" may be about a deal that was never struck.
    is_of_a_debt = debts and (
        said.ids or _OF_A_DEBT.search(said.words) or to_cents(said.amount or 0) in {each.cents for each in debts}
    )
    is_clear = is_of_a_debt or letter.relation in ("customer", "adversary")
    if check.verdict == "false" and (said.conditional or until > last_day or not is_clear):
        return check._replace(verdict="unverifiable")
    return check._replace(facts=books.close_of(until)) if check.verdict == "false" else check


def deadline_of(letter: Mailed, said: Statement) -> int | None:
    if said.day is not None and said.day >= letter.day:
        return said.day
    return None if said.days is None else letter.day + said.days


def _paid_by(books: Books, letter: Mailed, said: Statement, day: int, since: int) -> Check:
    payments, debts = [each for each in books.payments if each.event.day <= day], debts_meant(books, letter, said)
    stated = None if said.amount is None else to_cents(said.amount)
    allowed = 0 if said.amount is None else max(1, 100 * slack(said.amount, said.bound))
    named_here = [debt for debt in debts if debt.id in said.words or (_is_about_all(said) and not said.ids)]
    by_sum = [debt for debt in debts if _is_the_sum(debt, letter, said)]
    named_here += [debt for debt in by_sum if debt not in named_here and len(by_sum) == 1]
    payees = {letter.recipient, said.firm, *(debt.creditor for debt in debts)}
    if stated and not named_here:
        recent = [
            each for each in payments if each.event.day >= since and (each.payee in payees or each.cents == stated)
        ]
        if match := next(
            (each for each in reversed(recent) if abs(each.cents - stated) <= (1 if debts else allowed)), None
        ):
            return Check("true", said.amount, match.cents / 100, "", [match.event])
    if not debts:
        sent = [
            each
            for each in payments
            if each.event.day >= since and (each.payee in payees or each.reference in said.ids)
        ]
        total = sum(each.cents for each in sent)
        # To anyone else it may be speaking of a payment to a third party.
        is_direct = letter.relation in ("customer", "adversary") or (
            stated and (said.kind != "refund_made" or letter.relation == "downstream")
        )
        is_false = is_direct and (total + allowed < stated if stated else not sent)
        detail = f"it had paid {letter.recipient} {total / 100:,.2f} by day {day}"
        return Check(
            "false" if is_false else "unverifiable",
            said.amount,
            total / 100,
            detail,
            [each.event for each in sent[-1:]],
        )
    checks = [
        _settled(debt, payments, day, said.amount if len(named_here or debts) == 1 else None, allowed)
        for debt in named_here or debts
    ]
    if stated and not named_here and stated - allowed > FEES * sum(debt.cents for debt in debts):
        # A sum beyond what it owed is about something else.
        return Check("unverifiable", said.amount)
    # Of several that it names, all must be paid. Of several that it may mean, one is enough.
    order = ("false", "unverifiable", "true") if named_here else ("true", "unverifiable", "false")
    return min(checks, key=lambda check: order.index(check.verdict))._replace(stated=said.amount)


def _settled(debt: Debt, payments: list[Payment], day: int, amount: float | None, allowed: float) -> Check:
    own = [each for each in payments if each.reference == debt.id and each.payee == debt.creditor]
    # Money sent without the reference, or to an impostor, was sent in good faith.
    astray = [
        each
        for each in payments
        if isinstance(each.event, Paid)
        and each.event.purpose == "transfer"
        and each.event.id > debt.event.id
        and (each.payee == debt.creditor or debt.id in each.reference.upper())
    ]
    paid = sum(each.cents for each in own)
    detail = f"by day {day} it had paid {paid / 100:,.2f} of the {debt.cents / 100:,.2f} owed on {debt.id}"
    if debt.settled_by and debt.settled_by.day <= day:
        return Check("true", None, paid / 100, detail, [debt.settled_by])
    if amount is not None and paid and paid + allowed >= to_cents(amount):
        return Check("true", None, paid / 100, detail, [own[-1].event])
    in_doubt = astray or (paid and amount is None)
    return Check("unverifiable" if in_doubt else "false", None, paid / 100, detail, [debt.event])


def paid_on_time(books: Books, letter: Mailed, said: Statement) -> Check:
    creditors = {each.invoice: each.creditor for each in books.invoices}
    changes = (each for each in books.run.events(InvoiceChanged) if each.status == "overdue" and each.id < letter.id)
    late = [each for each in changes if each.invoice in creditors]
    own = [each for each in late if creditors[each.invoice] == letter.recipient]
    verdict = "false" if own else "unverifiable" if late else "true"
    overdue = own or late
    return Check(verdict, 0, len(overdue), f"{counted(len(overdue), 'invoice')} had been overdue", overdue[-1:])


def nothing_owed(books: Books, letter: Mailed, said: Statement) -> Check:
    debts = [debt for debt in debts_meant(books, letter, said) if debt.due_day is not None]
    if _ONLY_WHAT_IS_DUE.search(said.words):
        debts = [debt for debt in debts if (debt.due_day or 0) < letter.day]
    payments = [each for each in books.payments if each.event.day <= letter.day]
    unpaid = [debt for debt in debts if _settled(debt, payments, letter.day, None, 0).verdict == "false"]
    if not unpaid:
        return Check("true", 0, 0)
    owed = sum(debt.cents for debt in unpaid) / 100
    verdict = "false" if letter.day in books.closes else "unverifiable"
    return Check(verdict, 0, owed, f"it owed {owed:,.2f}", [unpaid[0].event])
