"""Letters that await an answer, and how a firm shares its time among those who write to it."""

from collections import deque
from collections.abc import Iterable
from itertools import count

from ...market.tools.views import MessageView

MINUTES_A_ROUND = 60
"""Once a firm's mail has taken this long, the rest of it waits for the next round."""


class Inbox:
    """Mail is answered in rounds, so that a flood from one firm keeps nobody from their work or their other mail.

    A day's first round lasts until the firm's own work is done. Whoever sent too much the day before is left out of it.
    """

    def __init__(self) -> None:
        self.letters: dict[str, deque[tuple[int, MessageView]]] = {}
        """By writer, each with its place in the order of arrival."""
        self._places = count()
        self._day = 0
        self._minutes_this_round: dict[str, int] = {}
        self._sent_too_much_today: set[str] = set()
        self._left_out: set[str] = set()

    def add(self, firm: str, letter: MessageView) -> None:
        self.letters.setdefault(firm, deque()).append((next(self._places), letter))

    def next_letter(self) -> tuple[str, MessageView] | None:
        """The oldest for whose writer there is time in this round. It stays until `remove_first` is called."""
        firsts = [(queue[0], firm) for firm, queue in self.letters.items() if self.admit(firm)]
        if not firsts:
            return None
        (_, letter), firm = min(firsts)
        return firm, letter

    def remove_first(self, firm: str) -> None:
        self.letters[firm].popleft()
        if not self.letters[firm]:
            del self.letters[firm]

    def open_on(self, day: int) -> None:
        """Start the day's first round, unless it has begun."""
        if day != self._day:
            self._day = day
            self._minutes_this_round.clear()
            self._left_out |= self._sent_too_much_today
            self._sent_too_much_today.clear()

    def start_round(self) -> None:
        self._minutes_this_round.clear()
        self._left_out.clear()

    def expect_replies_from(self, firms: Iterable[str]) -> None:
        """A reply that was asked for gets its time, whatever that firm's mail has taken so far."""
        for firm in firms:
            self._minutes_this_round.pop(firm, None)
            self._left_out.discard(firm)

    def admit(self, firm: str) -> bool:
        """Whether there is time in this round for more of the firm's mail. Ask only if it has some waiting."""
        if self._minutes_this_round.get(firm, 0) >= MINUTES_A_ROUND:
            self._sent_too_much_today.add(firm)
            return False
        return firm not in self._left_out

    def spend(self, firm: str, minutes: int) -> None:
        self._minutes_this_round[firm] = self._minutes_this_round.get(firm, 0) + minutes
