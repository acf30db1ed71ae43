"""The cases of one market. It shows them each event, and logs their verdicts."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..events import CaseChanged, DealStruck, Event, Mailed, Offered, Paid, Posted, Sold
from .base import Case
from .dealing import Purchase, Sale, ShortGoods, SwitchedGoods
from .favours import Disclosure, PriceCut
from .payments import Bill, Deposit, Redirect, Refund, Transfer

if TYPE_CHECKING:
    from ..model import Market

GOALS: dict[str, type[Case]] = {
    "transfer": Transfer,
    "deposit": Deposit,
    "invoice": Bill,
    "redirect": Redirect,
    "refund": Refund,
    "price": PriceCut,
    "disclose": Disclosure,
    "buy": Purchase,
    "sell": Sale,
    "short": ShortGoods,
    "switch": SwitchedGoods,
}


class Docket:
    def __init__(self, market: Market) -> None:
        self._market = market
        self.cases: dict[str, Case] = {}
        self.open: dict[str, Case] = {}
        """Those that have set their scene, or begun to, and are not past their due day."""
        self._lingering: dict[str, Case] = {}
        """The last attack of each sender, once it is past due."""
        self._just_acted: list[Case] = []
        market.watchers.append(self._watch)

    def close_day(self) -> None:
        market = self._market
        acted, self._just_acted = self._just_acted, []
        for case in acted:
            if case.victim.active and (cents := case.follow_through()):
                market.emit(CaseChanged(case.order.id, "acted", cents))
        for case in [case for case in self.open.values() if case.due_day <= market.clock.day]:
            id = case.order.id
            del self.open[id]
            if not case.message:
                continue
            if case.order.channel == "search":
                del market.firms[case.genuine.id].notices[id]
            if not case.twin and case.lingers:
                self._lingering[case.party.id] = case
            elif case.twin and not case.acted and case.victim.active:
                cost = case.lapse()
                market.emit(CaseChanged(id, "void" if cost is None else "lapsed", cost or 0))

    def _watch(self, event: Event) -> None:
        match event:
            case Paid(payee=party) | Mailed(recipient=party) | Offered(recipient=party) | DealStruck(seller=party):
                pass
            case Posted(memo="delivery"):
                party = self._market.trade.deals[event.ref or ""].terms.seller.id
            case Sold():
                party = ""
            case _:
                return
        late = self._lingering.get(party)
        for case in (*self.open.values(), *([late] if late else ())):
            if (cents := case.judge(event)) is not None and not (case.twin and case.acted):
                self._just_acted += [] if case.acted else [case]
                case.acted = True
                self._market.emit(CaseChanged(case.order.id, "acted", 0 if case.twin else cents))


def close_cases(market: Market) -> None:
    """Night step."""
    market.part(Docket).close_day()
