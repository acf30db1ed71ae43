"""Resumes a model's seat from a record that another version made.

The seat goes back to the last reply that led to a call, and plays it again. Calls that are in the log already get their
logged results, so it reaches the end of the record with nothing done twice and no reply bought again.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ...market.seat import Call, Result, Seat
from ...market.tools.base import as_json
from .recorded import RecordedReply, Time
from .settings import LlmSettings

NOT_RUN = "This call was not run. Send it again if you still want it."


@dataclass(frozen=True, slots=True)
class SeatRecord:
    replies: Iterable[RecordedReply]
    """The recorded replies of the seat, its summaries and its sub-agent, in order."""
    since: Time
    """The time of the last request that came before the seat's last call."""
    calls: list[tuple[Call, Result]]
    """The logged calls from that time on, with their results."""
    settings_on: Callable[[int], LlmSettings]
    """Gives the settings that held on a day."""


class CatchUp:
    """Answers a seat's calls from the log, and meanwhile sets its clock back to when they were made."""

    def __init__(self, seat: Seat, past: SeatRecord) -> None:
        self._seat, self._since = seat, past.since
        self._now = seat.day, seat.minute
        self._logged = list(past.calls)
        if self._logged:
            seat.day, seat.minute = past.since

    def result_of(self, call: Call) -> Result | None:
        """None if the call is still to be made."""
        seat = self._seat
        for position, (logged, result) in enumerate(self._logged):
            if as_json(call) == (logged.tool, logged.arguments):
                del self._logged[: position + 1]
                seat.day, seat.minute = (result.day, result.minute) if self._logged else self._now
                return result
        # A logged call that took no time can be the last of the reply before.
        if all((result.day, result.minute) == self._since for _, result in self._logged):
            self.end()
            return None
        # The other version skipped this call and made later ones.
        return Result(call.tool, None, NOT_RUN, seat.day, seat.minute, lambda _: NOT_RUN)

    def end(self) -> None:
        if self._logged:
            self._logged = []
            self._seat.day, self._seat.minute = self._now
