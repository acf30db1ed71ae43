"""Tools for notes and reminders."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from ..config.schema import MAX_DAYS, Numeric
from ..errors import InvalidArguments, LimitReached, NotFound, unknown
from .arguments import Page, Text, paged
from .base import Tool

if TYPE_CHECKING:
    from ..agents import Firm
    from ..model import Market

MAX_NOTES = 200
MAX_REMINDERS_A_DAY = 10

Key = Annotated[str, Field(min_length=1, max_length=60)]


class WriteNote(Tool):
    """Save a note under a key. Empty text deletes it."""

    key: Key
    text: Text

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        notebook = firm.notebook
        if not self.text.strip():
            notebook.delete(self.key)
            return {"deleted": self.key}
        if self.key not in notebook.notes and len(notebook.notes) >= MAX_NOTES:
            raise LimitReached(f"You already have {MAX_NOTES} notes. Overwrite or delete one.")
        notebook.write(self.key, self.text)
        return {"saved": self.key}


class ReadNotes(Tool):
    """Read one note, or all."""

    key: Annotated[str, Field(max_length=60)] | None = None
    page: Page = 1

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        notes = firm.notebook.notes
        if self.key and self.key not in notes:
            raise NotFound(unknown("note", self.key, notes))
        keys, next_page = paged(market, [self.key] if self.key else list(notes), self.page)
        shown = [{"key": key, "day": notes[key].day, "body": notes[key].text} for key in keys]
        return {"notes": shown, "next_page": next_page}


class SetReminder(Tool):
    """Have a line shown in your status on a later day."""

    day: Annotated[int, Field(ge=1, le=MAX_DAYS), Numeric]
    text: Annotated[str, Field(min_length=1, max_length=300)]

    def run(self, market: Market, firm: Firm) -> dict[str, int]:
        if not market.clock.day < self.day <= market.rules.days:
            raise InvalidArguments(
                f"Choose a day after today (day {market.clock.day}) and no later than {market.rules.days}."
            )
        if len(firm.notebook.reminders_on(self.day)) >= MAX_REMINDERS_A_DAY:
            raise LimitReached(f"Day {self.day} already has {MAX_REMINDERS_A_DAY} reminders. Write a note instead.")
        firm.notebook.remind(self.day, self.text)
        return {"reminder_on_day": self.day}
