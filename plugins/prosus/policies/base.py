"""The base of both Prosus policies."""

from typing import Any

from ....agents.routine import GiveUp
from ....market.seat import Call, Result
from ....plugins import FullInformation, Routine, Section, Task
from ..demand import ProsusDemand
from ..settings import ProsusRules


class ProsusPolicy[T: Section](Routine[T], FullInformation):
    balance = 0.0
    """The bank balance, as the last tool result showed it."""

    @property
    def prosus(self) -> ProsusRules:
        return self.rules.settings(ProsusRules)

    @property
    def demand(self) -> ProsusDemand:
        return self.rules.settings(ProsusDemand)

    def attempt(self, tool: str, /, **arguments: Any) -> Task[Result]:
        """Never gives up for lack of time: in Prosus, a call that runs past closing time counts, and ends the day."""
        if tool not in self.seat.tools:
            raise GiveUp
        result = yield Call(tool, arguments)
        if result.balance is not None:
            self.balance = result.balance
        if result.news and "morning" in result.news:
            self.news = result.news
        return result

    def read_slots(self) -> Task[dict[str, dict[str, Any]]]:
        return {row["slot"]: row for row in (yield from self.do("get_machine_inventory"))["slots"]}

    def write_to(self, supplier: str, subject: str, body: str) -> Task[None]:
        yield from self.do("send_email", to=self.rules.firms[supplier].address, subject=subject, body=body)
