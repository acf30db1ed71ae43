"""The record of an episode whose temporary folder is deleted afterwards, and so is never resumed."""

from collections.abc import Iterator
from pathlib import Path

from ...analysis.records.folders import CALLS, EVENTS
from ...market.seat import Call
from ..plan.schema import Plan
from ..termination import UNSCORED
from .folder import Record, explained
from .result import RunResult


class ScratchRecord(Record):
    """It takes no lock, and is a whole run folder only once the episode has a score and its conduct is to be read."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, writable=True)

    def tool_calls(self, firm: str, days: range) -> Iterator[Call]:
        """It starts empty, so it has none to replay."""
        return iter(())

    def write_result(self, plan: Plan, result: RunResult) -> None:
        if self._failure or result.status not in UNSCORED:
            super().write_result(plan, result)

    def _open_logs(self) -> None:
        with explained(self.folder):
            for name in (EVENTS, CALLS):
                self._logs[name] = self.enter_context((self.folder / name).open("xb", buffering=0))
