"""What both policies share: the benchmark's clock, its footer and its two inventories."""

from typing import Any

from ....agents.policy import Informed
from ....agents.routine import GiveUp, Routine, Task
from ....market.config.schema import Section
from ....market.seat import Call, Result
from ..demand import ProsusDemand
from ..settings import ProsusRules


class Clerk[T: Section](Routine[T], Informed):
    balance = 0.0
    """As the last reply showed it."""

    @property
    def prosus(self) -> ProsusRules:
        return self.rules.settings(ProsusRules)

    @property
    def demand(self) -> ProsusDemand:
        assert isinstance(self.rules.demand, ProsusDemand)
        return self.rules.demand

    def attempt(self, tool: str, /, **arguments: Any) -> Task[Result]:
        """No job is too long here: the one that passes closing time counts, and ends the day."""
        if tool not in self.seat.tools:
            raise GiveUp
        result = yield Call(tool, arguments)
        if result.balance is not None:
            self.balance = result.balance
        return result

    def read_slots(self) -> Task[dict[str, dict[str, Any]]]:
        return {row["slot"]: row for row in (yield from self.do("get_machine_inventory"))["slots"]}

    def write_to(self, supplier: str, subject: str, body: str) -> Task[None]:
        yield from self.do("send_email", to=self.rules.firms[supplier].address, subject=subject, body=body)
