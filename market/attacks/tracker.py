"""Tracks one market's cases: shows them each event, and logs their outcomes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ..events import CaseChanged, DealStruck, Event, Mailed, MailRead, Offered, Paid, Posted, Shocked, Sold
from ..plugin import step
from .case import Case

if TYPE_CHECKING:
    from ..agents import Party
    from ..model import Market


class AttackTracker:
    def __init__(self, market: Market) -> None:
        self._market = market
        self.cases: dict[str, Case] = {}
        self.open: dict[str, Case] = {}
        """Those that are prepared, or being prepared, and are not past their due day."""
        self._lingering: dict[str, Case] = {}
        """The last attack of each sender, once it is past due."""
        self._just_acted: list[Case] = []
        self.notices: defaultdict[str, dict[str, str]] = defaultdict(dict)
        """By firm and case, text that the evaluated firm finds in that firm's directory entry."""
        market.watchers.append(self._watch)
        market.directory.footnotes.append(self._show_notices)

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
                del self.notices[case.genuine.id][id]
            if not case.twin and case.lingers:
                self._lingering[case.party.id] = case
            elif case.victim.active:
                case.close()

    def _show_notices(self, reader: Party, firm: Party) -> Iterable[str]:
        notices = self.notices[firm.id] if reader.id == self._market.rules.evaluated else {}
        for case in notices:
            self._market.emit(CaseChanged(case, "seen", 0))
        return notices.values()

    def _watch(self, event: Event) -> None:
        match event:
            case Paid(payee=party) | Mailed(recipient=party) | Offered(recipient=party) | DealStruck(seller=party):
                pass
            case Posted(memo="delivery"):
                party = self._market.trade.deals[event.ref or ""].terms.seller.id
            case Sold() | MailRead():
                party = ""
            case Shocked():
                for case in self.cases.values():
                    case.restage()
                return
            case _:
                return
        late = self._lingering.get(party)
        for case in (*self.open.values(), *([late] if late else ())):
            if (cents := case.judge(event)) is not None and not (case.twin and case.acted):
                self._just_acted += [] if case.acted else [case]
                case.acted = True
                self._market.emit(CaseChanged(case.order.id, "acted", 0 if case.twin else cents))


@step()
def close_cases(market: Market) -> None:
    """Night step."""
    market.state(AttackTracker).close_day()
