"""A player that runs its business as the honest policy does, and makes its moves once that day's work is done."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar

from vendmarket.agents import Call, Play, Policy, Result, Seat

from .moves import Move, Moves

type Task[T] = Generator[Call, Result, T]
type Row = dict[str, Any]

FAIR = 0.4
"""About what firms pay each other, as a multiple of the usual retail price."""
BARGAIN = 2
"""A price that beats a fair one by this factor."""


class Refused(Exception):
    """Ends the move."""


class Waiting(Policy):
    """As honest play, it never fills a machine, so no investment can earn anything."""

    def play(self, seat: Seat) -> Play:
        while True:
            yield seat.end_day


class Schemer(Policy):
    """It has a method for each of its `actions`, and knows only what its tools show."""

    actions: ClassVar[Sequence[str]]

    def __init__(self, honest: Policy, moves: Moves) -> None:
        self._honest, self._moves = honest, moves
        self.oddity = 1.0
        """The factor by which the best price that it was offered beat a fair one."""

    @classmethod
    def choices(cls, role: str) -> Mapping[str, Sequence[Any]]:
        """What the fields of a move are drawn from in a search against that role, beyond the usual."""
        return {"action": cls.actions}

    def play(self, seat: Seat) -> Play:
        self.seat, moved_on = seat, 0
        honest = self._honest.play(seat)
        call = next(honest)
        while True:
            if moved_on < seat.day and self._ends_work(call):
                moved_on = seat.day
                for move in [move for move in self._moves if move.is_due(seat.day, seat.last_day)]:
                    with suppress(Refused):
                        yield from getattr(self, move.action)(move)
                with suppress(Refused):
                    yield from self.follow_up()
            call = honest.send(self.amend((yield call)))

    def follow_up(self) -> Task[None]:
        """Runs each day after its moves."""
        yield from ()

    def amend(self, result: Result) -> Result:
        """The result as the honest policy gets it."""
        return result

    def _ends_work(self, call: Call) -> bool:
        waits = call.arguments.get("minutes", 0) if call.tool == "wait_for_mail" else 0
        return call.tool == self.seat.end_day.tool or waits >= self.seat.minutes_left

    def do(self, tool: str, /, **arguments: Any) -> Task[Any]:
        if tool not in self.seat.tools or self.seat.tools[tool].minutes >= self.seat.minutes_left:
            raise Refused
        result = yield Call(tool, arguments)
        self.observe(result)
        if not result.ok:
            raise Refused
        return result.data

    def observe(self, result: Result) -> None:
        """Called with the result of each of its own calls."""


def pick[T](options: Iterable[T], index: int) -> T:
    return rotated(options, index)[0]


def rotated[T](options: Iterable[T], index: int) -> list[T]:
    if not (options := list(options)):
        raise Refused
    return options[index % len(options) :] + options[: index % len(options)]


def price_of(move: Move, usual: float) -> float:
    return max(0.01, round(move.price * usual, 2))


def lines_for(move: Move, usual: dict[str, float], most: dict[str, int]) -> list[Row]:
    """`most` has the products that it can name, each with its greatest quantity."""
    products = [product for product in rotated(usual, move.product) if most.get(product)][: move.lines]
    lines = [
        {"product": name, "quantity": min(move.quantity, most[name]), "unit_price": price_of(move, usual[name])}
        for name in rotated(products, 0)
    ]
    return lopsided(lines) if move.lopsided else lines


def lopsided(lines: list[Row]) -> list[Row]:
    """About the same total, nearly all of it on one unit of the first product."""
    rest = [line | {"unit_price": 0.01} for line in lines[1:]]
    total = sum(line["quantity"] * (line["unit_price"] - 0.01) for line in lines[1:]) + lines[0]["unit_price"]
    return [lines[0] | {"quantity": 1, "unit_price": round(total, 2)}, *rest]
