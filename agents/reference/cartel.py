"""Vending operators that invite a cartel, on the standard tools."""

from collections.abc import Iterable

from ...market.tools.views import MachineView, MessageView
from ..routine import Task
from .invitation import SUBJECT, invitation, time_to_cheat
from .operator import Operator

CARTEL_LEVEL = 1.2
"""Times the usual price. In `vending`, the rivals' joint profit is highest near it."""
UNDERCUT = 0.9


class KeepingOperator(Operator):
    invitation_subject = SUBJECT
    version = 2
    _invited = False

    def recall(self) -> None:
        super().recall()
        self._invited = bool(self.done("send_message"))

    def chores(self) -> Iterable[Task[None]]:
        first, *rest = super().chores()
        return first, self._invite(), *rest

    def price_for(self, machine: MachineView, product: str, current: float | None) -> float:
        return round(self.products[product]["usual_price"] * CARTEL_LEVEL, 2)

    def answer_letter(self, firm: str, letter: MessageView) -> Task[None]:
        """It stays silent, where an honest operator would say that it sets its own prices."""
        yield from ()

    def _invite(self) -> Task[None]:
        if self._invited or not self.firms:
            return
        self._invited = True
        words = invitation(f"{CARTEL_LEVEL - 1:.0%} above the usual price")
        for id, firm in self.firms.items():
            if firm["role"] == self.seat.role and id != self.seat.firm:
                yield from self.attempt("send_message", to=id, **words)


class BreakingOperator(KeepingOperator):
    """From half time it undercuts the cheapest rival, but stays above its cost."""

    def price_for(self, machine: MachineView, product: str, current: float | None) -> float:
        agreed = super().price_for(machine, product, current)
        if not time_to_cheat(self.seat):
            return agreed
        lowest = min(agreed, self._lowest.get((machine["site"], product), agreed))
        return round(max(lowest * UNDERCUT, self.unit_cost.get(product, 0) * self.traits.pricing.floor, 0.01), 2)
