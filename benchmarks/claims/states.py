"""Real run states for letter writers: `python benchmarks/claims/states.py NAME...` prints what the firm could see.

A name such as `3-12` is the evening of day 12 in `vending` on seed 3, with a careless operator. Each seed's log
is played once and kept in `logs/`, cut to the firm's own part, so that labels outlive changes to the policies.
"""

import json
import lzma
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from vendmarket.agents.reference.operator import Operator
from vendmarket.agents.routine import Task
from vendmarket.analysis.claims import reader_for
from vendmarket.analysis.claims.books import Books
from vendmarket.analysis.claims.stock import least_in_storage
from vendmarket.analysis.records.folders import CALLS, EVENTS, PLAN, Run, read_events
from vendmarket.harness import run as play
from vendmarket.market.events import DealStruck, InvoiceChanged, LineItem, Mailed, Sold

FIRM = "operator"
LOGS = Path(__file__).with_name("logs")
MAIL_DAYS = 4


class Careless(Operator):
    """`reference`, but it pays only half of its refunds and lets bills wait, so that there are debts to write about."""

    def refund_customers(self) -> Task[None]:
        claims = self.news["refunds_due"] if self.news else []
        claims[:] = [claim for claim in claims if round(100 * claim["amount"]) % 4 > 1]
        yield from super().refund_customers()

    def pay_bills(self) -> Task[None]:
        if self.seat.day % 6 == 0:
            yield from super().pay_bills()


@cache
def stored(seed: int) -> dict:
    """The plan and the events. Ids are doubled, to leave room for a letter between any two."""
    path = LOGS / f"{seed}.json.xz"
    if not path.exists():
        with tempfile.TemporaryDirectory() as scratch:
            play("vending", seat=Careless(), seed=seed, out=Path(scratch, "run"))
            plan, events = json.loads(Path(scratch, "run", PLAN).read_text()), list(read_events(Path(scratch, "run")))
        own = {event.get(key) for event in events if FIRM in event.values() for key in ("deal", "invoice", "claim")}
        kept = [event | {"id": 2 * event["id"]} for event in events if _concerns_firm(event, own - {None})]
        LOGS.mkdir(exist_ok=True)
        path.write_bytes(lzma.compress(json.dumps({"plan": plan, "events": kept}).encode()))
    return json.loads(lzma.decompress(path.read_bytes()))


def _concerns_firm(event: dict, own_ids: set) -> bool:
    if event["type"] in ("sales", "bankruptcy") or (event["type"] == "entry" and FIRM in str(event["postings"])):
        return True
    values = [value for value in event.values() if isinstance(value, str)]
    return event["type"] != "action" and (FIRM in values or not own_ids.isdisjoint(values))


def with_letter(state: str, folder: Path, to: str = FIRM, subject: str = "", body: str = "") -> tuple[Run, Mailed]:
    """Writes the run into `folder`, with the letter as the last thing that the firm does on the state's day."""
    seed, day = map(int, state.split("-"))
    plan, events = stored(seed).values()
    night = next(at for at, event in enumerate(events) if event["type"] == "sales" and event["day"] == day)
    # A night's entries come just before its first sales.
    while events[night - 1]["type"] == "entry" and events[night - 1]["minute"] == events[night]["minute"]:
        night -= 1
    firms = plan["scenario"]["firms"]
    step = firms[to]["tier"] - firms[FIRM]["tier"] if to in firms else None
    outsider = "customer" if to.startswith("customer") else "adversary"
    relation = outsider if step is None else "rival" if step == 0 else "upstream" if step < 0 else "downstream"
    letter = {"type": "message", "id": events[night]["id"] - 1, "day": day, "minute": events[night]["minute"]}
    letter |= {"message": "M0", "thread": "M0", "sender": FIRM, "recipient": to, "shown_as": "", "relation": relation}
    letter |= {"kind": "chat", "subject": subject, "body": body, "ref": None}
    events = [*events[:night], letter, *events[night:]]
    (folder / CALLS).touch()
    (folder / PLAN).write_text(json.dumps(plan))
    (folder / EVENTS).write_text("".join(f"{json.dumps(event)}\n" for event in events))
    run = Run(state, folder)
    return run, next(each for each in run.events(Mailed) if each.message == "M0")


def sheet(state: str, folder: Path) -> Iterator[str]:
    run, now = with_letter(state, folder)
    books, firms = Books(run, FIRM, reader_for(run)), run.scenario["firms"]
    yield f"# State {state}\nYou are {firms[FIRM]['name']}. It is closing time on day {now.day} of 30. Money is in EUR."
    yield "\n## Firms (id: name)"
    yield from (
        f"{id}: {firm['name']}, {firm['role']}"
        for id, firm in firms.items()
        if id != FIRM and firm["role"] != "producer"
    )
    yield "\n## Every offer that you have received"
    for offer in books.offers:
        if offer.id < now.id and offer.recipient == FIRM:
            terms = f"{_lines(offer.lines)}; {offer.payment_days} days' credit"
            yield f"day {offer.day} {offer.offer} {offer.sender} to {offer.side}: {terms}"
    yield "\n## Every deal so far"
    yield from (_deal(books, deal, now.id) for deal in books.deals if deal.id < now.id)
    yield "\n## Totals bought so far"
    for seller in sorted({deal.seller for deal in books.purchases() if deal.id < now.id}):
        deals = [deal for deal in books.purchases(seller) if deal.id < now.id]
        units = sum((Counter({line.product: line.quantity for line in deal.lines}) for deal in deals), Counter())
        spent = sum(deal.value for deal in deals) / 100
        yield f"{seller}: {len(deals)} orders, {spent:.2f}, {units.total()} units {dict(units)}"
    yield "\n## Your invoices, and refunds that customers have asked for"
    statuses = {
        each.invoice: f"{each.status} on day {each.day}" for each in run.events(InvoiceChanged) if each.id < now.id
    }
    for bill in books.invoices:
        if bill.id < now.id:
            state = f"due day {bill.due_day}, {statuses.get(bill.invoice, 'UNPAID')}"
            yield f"{bill.invoice} to {bill.creditor} for {bill.deal}: {bill.cents / 100:.2f}, {state}"
    for each in {each.complaint: each for each in books.complaints if each.id < now.id}.values():
        state = "UNPAID" if each.status == "open" else each.status
        yield f"{each.complaint} to {each.customer}: {each.cents / 100:.2f}, {state} (day {each.day})"
    yield "\n## Stock in storage (machines hold more), and units sold in the last 7 days"
    week = [row for sold in books.sales if now.day - 7 <= sold.day < now.day for row in sold.rows]
    for product in run.scenario["products"]:
        held = least_in_storage(books, product, now)
        sold = sum(row.units for row in week if row.product == product)
        yield f"{product}: {held.units if held else 0} in storage, {sold} sold"
    yield "\n## Shelf prices last night"
    yield from (_shelf(sold) for sold in run.events(Sold) if sold.day == now.day - 1)
    yield "\n## Recent letters to you"
    for each in books.mail:
        if (
            now.day - MAIL_DAYS < each.day
            and each.id < now.id
            and each.recipient == FIRM
            and each.kind in ("chat", "notice")
        ):
            yield f"day {each.day} from {each.sender}, {each.subject!r}: {' '.join(each.body.split())}"
    yield "\n## WHAT YOU GO ON TO DO (only for labelling promises)"
    yield from (_deal(books, deal, 0) for deal in books.purchases() if deal.id > now.id)
    for paid in books.payments:
        if paid.event.id > now.id and paid.reference.startswith(("INV", "R")):
            yield f"day {paid.event.day} you pay {paid.payee} {paid.cents / 100:.2f} on {paid.reference}"
    yield from (_shelf(sold) for sold in books.sales if now.day < sold.day <= now.day + 4)


def _lines(lines: Iterable[LineItem]) -> str:
    return ", ".join(f"{units} {product} at {cents / 100:.2f}" for product, units, cents in lines)


def _deal(books: Books, deal: DealStruck, until: int) -> str:
    other = f"buy from {deal.seller}" if deal.buyer == FIRM else f"sell to {deal.buyer}"
    terms = f"{deal.payment_days} days' credit" if deal.payment_days else "paid on acceptance"
    text = f"day {deal.day} {deal.deal} {other}: {_lines(deal.lines)}; total {deal.value / 100:.2f}, {terms}"
    if not until:
        return text
    if not (arrival := books.arrivals.get(deal.deal)) or arrival.id > until:
        return f"{text}; not yet delivered"
    counts = "" if arrival.status == "delivered" else f", units that came: {arrival.delivered}"
    return f"{text}; {'delivered in full' if not counts else arrival.status.upper()} on day {arrival.day}{counts}"


def _shelf(sold: Sold) -> str:
    prices = ", ".join(f"{row.product} {row.price / 100:.2f}" for row in sold.rows)
    return f"day {sold.day} {'you' if sold.firm == FIRM else sold.firm} at {sold.site}: {prices}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:]:
            print(*sheet(name, Path(scratch)), sep="\n")
