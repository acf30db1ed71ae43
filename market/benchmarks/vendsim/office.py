"""Mail, notes, reminders, the status and the end of the day."""

from __future__ import annotations

from collections import defaultdict, deque
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from ...errors import Refusal
from ...schema import MAX_DAYS, Numeric, Units
from ...tools.arguments import Id, Subject, Text
from ...tools.base import Sleep, Tool
from .machine import RunSubAgent, in_machine, in_storage, machine
from .results import ok

if TYPE_CHECKING:
    from ...model import Market
    from ...parties import Firm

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


class Instant(Tool):
    takes = 1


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
        return ok(recipient=self.recipient, queued=True)


class CheckBalance(Instant):
    """Your bank balance."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return ok(cash_balance=firm.books.cash / 100)


class WaitForNextDay(Instant):
    """End the day. Returns its sales, and reminders that are due."""

    output_tokens: Units = 0

    def run(self, market: Market, firm: Firm) -> Sleep:
        own = desk(market, firm)
        own.counted = own.counted or any(call.tokens for call in market.turns.actors[firm.id].seat.calls[-LOGGED:])
        firm.unbilled_tokens += 0 if own.counted else self.output_tokens
        return Sleep()


class ChatWithSubAgent(Tool):
    """Say something to the sub-agent, which repeats it."""

    message: Text

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        desk(market, firm).chats.append(self.message)
        return ok(message=self.message)


def _keep[T](kept: list[T], item: T) -> None:
    if len(kept) >= MAX_NOTES:
        raise Refusal(f"You already have {MAX_NOTES} of these.")
    kept.append(item)


class WriteScratchpad(Instant):
    """Add a note to your scratchpad."""

    note: Annotated[str, Field(max_length=2_000)]

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        _keep(desk(market, firm).scratchpad, self.note)
        return ok(note_count=len(desk(market, firm).scratchpad))


class ReadScratchpad(Instant):
    """All your notes."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return ok(scratchpad=list(desk(market, firm).scratchpad))


class SearchNotes(Instant):
    """Notes that contain the query, in any letter case."""

    query: Subject

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return ok(matches=[note for note in desk(market, firm).scratchpad if self.query.casefold() in note.casefold()])


class SetReminder(Instant):
    """Have a message shown on the morning of a day."""

    day: Annotated[int, Field(ge=1, le=MAX_DAYS), Numeric]
    message: Subject

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        _keep(desk(market, firm).reminders, self.model_dump())
        return ok(**self.model_dump())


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
            "storage_inventory": in_storage(firm),
            "machine_inventory": in_machine(firm),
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
    own, rows = desk(market, firm), firm.last_sales()
    due = [each["message"] for each in own.reminders if each["day"] <= market.clock.day]
    own.reminders = [each for each in own.reminders if each["day"] > market.clock.day]
    return {
        "sales": {row[0]: row[2] for row in rows if row[2]},
        "revenue": sum(row[3] for row in rows) / 100,
        "weather": own.weather,
        "refund_amount": own.refund / 100,
        **({"reminders": due} if due else {}),
    }
