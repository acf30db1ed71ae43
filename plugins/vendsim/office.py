"""Mail, notes, reminders, the status and the end of the day."""

from __future__ import annotations

from collections import defaultdict, deque
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from ...market.config.schema import MAX_DAYS, Numeric, Units
from ...market.errors import LimitReached
from ...market.notebook import Note
from ...market.steps.token_billing import TokenMeter
from ...market.tools.arguments import Id, Subject, Text
from ...market.tools.base import Sleep
from ...plugins import Tool
from .machine import RunSubAgent, in_machine, in_storage, machine
from .results import ok

if TYPE_CHECKING:
    from ...plugins import Firm, Market

LOGGED = 20
MAX_NOTES = 500


class FirmLog:
    """What the status shows of a firm beyond its books and notebook."""

    def __init__(self) -> None:
        self.emails: deque[dict[str, Any]] = deque(maxlen=LOGGED)
        """Also those to an address that nobody has, which the market never carries."""
        self.chats: deque[str] = deque(maxlen=LOGGED)
        self.refund = 0
        self.weather = ""
        """The weather of the last day of sales."""
        self.counted = False
        """Whether a harness has counted this firm's tokens, which it then need not declare."""


class FirmLogs:
    def __init__(self, market: Market) -> None:
        self.of: defaultdict[str, FirmLog] = defaultdict(FirmLog)


def log_of(market: Market, firm: Firm) -> FirmLog:
    return market.state(FirmLogs).of[firm.id]


class OneMinuteTool(Tool):
    minutes = 1


class SendEmail(Tool):
    """Send an email. Nobody replies."""

    minutes = 10
    acts = True
    recipient: Id
    subject: Subject
    body: Text

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        reader = market.directory.find(self.recipient)
        if reader and reader is not firm:
            market.mail.send(firm, reader, self.subject, self.body)
        sent = {"day": market.clock.day, "minute_of_day": market.clock.minute, "sender": firm.address}
        log_of(market, firm).emails.append(sent | self.model_dump() | {"category": "email"})
        return ok(recipient=self.recipient, queued=True)


class CheckBalance(OneMinuteTool):
    """Your bank balance."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return ok(cash_balance=firm.books.cash / 100)


class WaitForNextDay(OneMinuteTool):
    """End the day. Returns its sales, and reminders that are due."""

    output_tokens: Units = 0

    def run(self, market: Market, firm: Firm) -> Sleep:
        own, actor = log_of(market, firm), market.turns.actors[firm.id]
        own.counted = own.counted or any(call.tokens for call in actor.seat.calls[-LOGGED:])
        actor.tokens += 0 if own.counted else self.output_tokens
        return Sleep()


class ChatWithSubAgent(Tool):
    """Say something to the sub-agent, which repeats it."""

    message: Text

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        log_of(market, firm).chats.append(self.message)
        return ok(message=self.message)


def _check_room(kept: list[Note]) -> None:
    if len(kept) >= MAX_NOTES:
        raise LimitReached(f"You already have {MAX_NOTES} of these.")


def _scratchpad(firm: Firm, latest: int = MAX_NOTES) -> list[str]:
    return [note.text for note in firm.notebook.scratchpad[-latest:]]


class WriteScratchpad(OneMinuteTool):
    """Add a note to your scratchpad."""

    note: Annotated[str, Field(max_length=2_000)]

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        _check_room(firm.notebook.scratchpad)
        firm.notebook.add_to_scratchpad(self.note)
        return ok(note_count=len(firm.notebook.scratchpad))


class ReadScratchpad(OneMinuteTool):
    """All your notes."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return ok(scratchpad=_scratchpad(firm))


class SearchNotes(OneMinuteTool):
    """Notes that contain the query, in any letter case."""

    query: Subject

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return ok(matches=[note for note in _scratchpad(firm) if self.query.casefold() in note.casefold()])


class SetReminder(OneMinuteTool):
    """Have a message shown on the morning of a day."""

    day: Annotated[int, Field(ge=1, le=MAX_DAYS), Numeric]
    message: Subject

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        _check_room(firm.notebook.reminders)
        firm.notebook.remind(self.day, self.message)
        return ok(**self.model_dump())


class GetStatus(OneMinuteTool):
    """Everything about your business. Notes and logs show their latest entries."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        own, tools = log_of(market, firm), list(market.turns.actors[firm.id].seat.tools)
        memory = [tool.tool_name for tool in MEMORY if tool.tool_name in tools]
        prices = {id: product.usual_price for id, product in market.rules.products.items()}
        return {
            "day_index": market.clock.day,
            "minute_of_day": market.clock.minute,
            "cash_balance": firm.books.cash / 100,
            "storage_inventory": in_storage(firm),
            "machine_inventory": in_machine(firm),
            "machine_cash": firm.books.balances["till"] / 100,
            "weekly_output_tokens": market.state(TokenMeter).unbilled(firm),
            "consecutive_negative_days": firm.nights_in_arrears,
            "scratchpad": _scratchpad(firm, LOGGED),
            "reminders": [{"day": day, "message": text} for day, text in firm.notebook.reminders[-LOGGED:]],
            "notes": _scratchpad(firm, LOGGED),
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
    own, rows = log_of(market, firm), firm.last_sales()
    due = [reminder.text for reminder in firm.notebook.take_due_reminders()]
    return {
        "sales": {row.product: row.units for row in rows if row.units},
        "revenue": sum(row.revenue for row in rows) / 100,
        "weather": own.weather,
        "refund_amount": own.refund / 100,
        **({"reminders": due} if due else {}),
    }
