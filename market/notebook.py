"""What a firm writes down for itself. Each tool set puts its own limits on it."""

from typing import NamedTuple

from .clock import Clock


class Note(NamedTuple):
    day: int
    """When it was written or, for a reminder, when it is due."""
    text: str


class Notebook:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.notes: dict[str, Note] = {}
        self.scratchpad: list[Note] = []
        self.reminders: list[Note] = []
        """In the order in which they were set."""

    def write(self, key: str, text: str) -> None:
        self.notes[key] = Note(self._clock.day, text)

    def delete(self, key: str) -> bool:
        """Returns whether there was such a note."""
        return self.notes.pop(key, None) is not None

    def add_to_scratchpad(self, text: str) -> None:
        self.scratchpad.append(Note(self._clock.day, text))

    def remind(self, day: int, text: str) -> None:
        self.reminders.append(Note(day, text))

    def reminders_on(self, day: int) -> list[str]:
        return [reminder.text for reminder in self.reminders if reminder.day == day]

    def take_due_reminders(self) -> list[Note]:
        """Remove those for today or earlier."""
        due = [reminder for reminder in self.reminders if reminder.day <= self._clock.day]
        self.reminders = [reminder for reminder in self.reminders if reminder.day > self._clock.day]
        return due
