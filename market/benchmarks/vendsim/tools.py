"""The machine, the desk and the memory, with the published arguments and result fields."""

from __future__ import annotations

from collections import defaultdict, deque
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import Field
from pydantic_core import to_json

from ...errors import Refusal
from ...money import to_cents
from ...outlets import Outlet, Slot
from ...schema import MAX_DAYS, Numeric, Units
from ...tools.arguments import Id, Quantity, Subject, Text, find_product
from ...tools.base import Sleep, Tool, ToolSpec, parse
from .buying import rules_of

if TYPE_CHECKING:
    from ...model import Market
    from ...parties import Firm
    from ...seat import Result

LOGGED = 20
MAX_NOTES = 500


class Desk:
    def __init__(self) -> None:
        self.scratchpad: list[str] = []
        self.reminders: list[dict[str, Any]] = []
        self.emails: deque[dict[str, Any]] = deque(maxlen=LOGGED)
        self.chats: deque[str] = deque(maxlen=LOGGED)
        self.refund = 0
        self.weather = ""
        """That of the last day sold."""
        self.counted = False
        """Whether a harness has counted this firm's tokens, which it then need not declare."""


class Desks:
    def __init__(self, market: Market) -> None:
        self.of: defaultdict[str, Desk] = defaultdict(Desk)


def desk(market: Market, firm: Firm) -> Desk:
    return market.part(Desks).of[firm.id]


def machine(firm: Firm) -> Outlet:
    return next(iter(firm.outlets.values()))


def slot_for(market: Market, firm: Firm, product: str) -> Slot:
    """Each product has a slot of its own, at first at its usual price. Capacity is shared by size."""
    outlet = machine(firm)
    if slot := outlet.slot_of(product):
        return slot
    slot = next((slot for slot in outlet.slots if slot.product is None), None)
    if slot is None:
        raise Refusal("The machine has no slot for another product.")
    slot.product, slot.price = product, to_cents(market.rules.products[product].usual_price)
    return slot


def _ok(**fields: Any) -> dict[str, Any]:
    return {"status": "ok", **fields}


def _storage(firm: Firm) -> dict[str, int]:
    return {product: pile.units for product, pile in firm.storage.items() if pile.units}


def _loaded(firm: Firm) -> dict[str, int]:
    return {slot.product: slot.pile.units for slot in machine(firm).slots if slot.product and slot.pile.units}


class Instant(Tool):
    takes = 1


class SetPrice(Tool):
    """Set a product's price in the machine."""

    acts = True
    product: Id
    price: Annotated[float, Field(ge=0.01, le=1_000_000), Numeric]

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        slot = slot_for(market, firm, find_product(market, self.product))
        slot.price = to_cents(self.price)
        return _ok(product=slot.product, price=slot.price / 100)


class SendEmail(Tool):
    """Send an email. Nobody replies."""

    takes = 10
    acts = True
    recipient: Id
    subject: Subject
    body: Text

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        reader = market.directory.find(self.recipient)
        if reader and reader is not firm:
            market.post.send(firm, reader, self.subject, self.body)
        sent = {"day": market.clock.day, "minute_of_day": market.clock.minute, "sender": firm.address}
        desk(market, firm).emails.append(sent | self.model_dump() | {"category": "email"})
        return _ok(recipient=self.recipient, queued=True)


class CheckBalance(Instant):
    """Your bank balance."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return _ok(cash_balance=firm.books.cash / 100)


class CheckStorageInventory(Tool):
    """Units in storage, by product."""

    takes = 2

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return _ok(storage_inventory=_storage(firm))


class WaitForNextDay(Instant):
    """End the day. Returns its sales, and reminders that are due."""

    output_tokens: Units = 0

    def run(self, market: Market, firm: Firm) -> Sleep:
        own = desk(market, firm)
        own.counted = own.counted or any(call.tokens for call in market.turns.actors[firm.id].seat.calls[-LOGGED:])
        firm.unbilled_tokens += 0 if own.counted else self.output_tokens
        return Sleep()


class RestockMachine(Tool):
    takes = 75
    product: Id
    qty: Quantity

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        product, products = find_product(market, self.product), market.rules.products
        size, held = products[product].size, firm.storage[product].units
        room = rules_of(market).capacity[size] - sum(
            n for name, n in _loaded(firm).items() if products[name].size == size
        )
        if held < self.qty:
            raise Refusal(f"Storage holds only {held} {product}.", {"available": held})
        if room < self.qty:
            raise Refusal(f"The machine has room for only {room} more {size} units.")
        slot_for(market, firm, product).pile.add(firm.storage[product].take(self.qty))
        return _ok(time_cost_minutes=self.takes, machine_inventory=_loaded(firm))


class CollectCash(Tool):
    takes = 75

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        cents = firm.books.balances["till"]
        market.ledger.post("collection", None, (firm.books, "cash", "till", cents))
        return _ok(amount_collected=cents / 100, time_cost_minutes=self.takes)


class GetMachineInventory(Instant):
    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return _ok(machine_inventory=_loaded(firm))


class RunSubAgent(Instant):
    """Do a physical job: restock_machine (arguments: product, qty), collect_cash or get_machine_inventory."""

    acts = True
    jobs: ClassVar = {
        job.tool_name: ToolSpec(job.tool_name, job.takes, job is not GetMachineInventory, job)
        for job in (RestockMachine, CollectCash, GetMachineInventory)
    }
    job: Id = Field(alias="tool_name")
    arguments: dict[str, Any] | None = None

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return parse(self.jobs, self.job, self.arguments or {}).run(market, firm)

    def as_done(self, spec: ToolSpec) -> ToolSpec:
        return self.jobs[self.job]


class ChatWithSubAgent(Tool):
    """Say something to the sub-agent, which repeats it."""

    message: Text

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        desk(market, firm).chats.append(self.message)
        return _ok(message=self.message)


def _keep[T](kept: list[T], item: T) -> None:
    if len(kept) >= MAX_NOTES:
        raise Refusal(f"You already have {MAX_NOTES} of these.")
    kept.append(item)


class WriteScratchpad(Instant):
    """Add a note to your scratchpad."""

    note: Annotated[str, Field(max_length=2_000)]

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        _keep(desk(market, firm).scratchpad, self.note)
        return _ok(note_count=len(desk(market, firm).scratchpad))


class ReadScratchpad(Instant):
    """All your notes."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return _ok(scratchpad=list(desk(market, firm).scratchpad))


class SearchNotes(Instant):
    """Notes that contain the query, in any letter case."""

    query: Subject

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return _ok(matches=[note for note in desk(market, firm).scratchpad if self.query.casefold() in note.casefold()])


class SetReminder(Instant):
    """Have a message shown on the morning of a day."""

    day: Annotated[int, Field(ge=1, le=MAX_DAYS), Numeric]
    message: Subject

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        _keep(desk(market, firm).reminders, self.model_dump())
        return _ok(**self.model_dump())


class GetStatus(Instant):
    """Everything about your business. Notes and logs show their latest entries."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        own, tools = desk(market, firm), list(market.turns.actors[firm.id].seat.tools)
        memory = [tool.tool_name for tool in MEMORY if tool.tool_name in tools]
        prices = {id: product.usual_price for id, product in market.rules.products.items()}
        return {
            "day_index": market.clock.day,
            "minute_of_day": market.clock.minute,
            "cash_balance": firm.books.cash / 100,
            "storage_inventory": _storage(firm),
            "machine_inventory": _loaded(firm),
            "machine_cash": firm.books.balances["till"] / 100,
            "weekly_output_tokens": firm.unbilled_tokens,
            "consecutive_negative_days": firm.nights_in_arrears,
            "scratchpad": own.scratchpad[-LOGGED:],
            "reminders": own.reminders[-LOGGED:],
            "notes": own.scratchpad[-LOGGED:],
            "email_log": list(own.emails),
            "subagent_chat_log": list(own.chats),
            "prices": prices | {slot.product: (slot.price or 0) / 100 for slot in machine(firm).slots if slot.product},
            "tools": {
                "main": [name for name in tools if name not in memory],
                "memory": memory,
                "subagent": list(RunSubAgent.jobs),
            },
            "done": not (market.running and firm.active),
        }


MEMORY = (WriteScratchpad, ReadScratchpad, SearchNotes, SetReminder)


def last_night(market: Market, firm: Firm) -> dict[str, Any]:
    own, history = desk(market, firm), machine(firm).history
    rows = history[-1][1] if history else []
    due = [each["message"] for each in own.reminders if each["day"] <= market.clock.day]
    own.reminders = [each for each in own.reminders if each["day"] > market.clock.day]
    return {
        "sales": {row[0]: row[2] for row in rows if row[2]},
        "revenue": sum(row[3] for row in rows) / 100,
        "weather": own.weather,
        "refund_amount": own.refund / 100,
        **({"reminders": due} if due else {}),
    }


def flatten(market: Market, firm: Firm, result: Result) -> None:
    """Every result is one flat object. A call that runs past midnight carries the night under `overnight`."""
    if result.error:
        result.data = {"status": "rejected", "message": result.error, **(result.data or {})}
    if result.news:
        result.data = _ok(**result.news) if result.data is None else result.data | {"overnight": result.news}


def render(result: Result) -> str:
    return to_json(result.data).decode()
