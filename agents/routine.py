"""The frame that shipped policies share: a day of chores, each given up if the market refuses it."""

from collections.abc import Generator, Iterable
from itertools import takewhile
from typing import Any, ClassVar

from ..market.config.rules import Rules
from ..market.config.schema import Reference, Section
from ..market.seat import Call, Play, Result, Seat
from .policy import Policy

type Task[T] = Generator[Call, Result, T]


class GiveUp(Exception):
    """The chore in hand cannot go on today."""


class Routine[T: Section](Policy):
    Traits: ClassVar[type[Any]] = Section
    """The schema of the seat's `traits` table."""

    seat: Seat
    traits: T
    news: Any = None
    """What the firm saw when it last woke."""

    def __init__(self, traits: T | None = None) -> None:
        """Without `traits`, it takes the character that the scenario gives its seat."""
        self._given_traits = traits

    @classmethod
    def references(cls, traits: Any, rules: Rules) -> Iterable[Reference]:
        """The names that the traits take from the world, so that a misspelt one is refused."""
        return ()

    def chores(self) -> Iterable[Task[None]]:
        """Today's work, in order."""
        raise NotImplementedError

    def recall(self) -> None:
        """Before its first call, learn from `done` what it needs so as to repeat no attack, order or payment.

        It can start at any minute, in a seat that another version of it has played until then.
        """

    def done(self, *tools: str, since: int = 0) -> list[tuple[int, Any]]:
        """The day and arguments of each such call that went through, by default since this policy has had the seat."""
        since = since or self.seat.first_day
        latest_first = takewhile(lambda act: act[0] >= since, reversed(self.seat.acts))
        return [(day, call.arguments) for day, call in latest_first if call.tool in tools][::-1]

    def play(self, seat: Seat) -> Play:
        self.seat = seat
        self.traits = self.Traits.model_validate(seat.traits) if self._given_traits is None else self._given_traits
        self.recall()
        while True:
            for chore in self.chores():
                try:
                    yield from chore
                except GiveUp:
                    continue
            self.news = (yield seat.end_day).news

    def attempt(self, tool: str, /, **arguments: Any) -> Task[Result]:
        """Make a call that may be refused. Gives up if the firm lacks the tool or the time."""
        spec = self.seat.tools.get(tool)
        if spec is None or spec.minutes > self.seat.minutes_left:
            raise GiveUp
        result = yield Call(tool, arguments)
        self.news = result.news or self.news
        return result

    def do(self, tool: str, /, **arguments: Any) -> Task[Any]:
        """Make a call and return its data. Gives up if it is refused."""
        result = yield from self.attempt(tool, **arguments)
        if not result.ok:
            raise GiveUp
        return result.data

    def listing(self, tool: str, key: str, /, **arguments: Any) -> Task[list[Any]]:
        """Every page of a list."""
        data = yield from self.do(tool, **arguments)
        rows = data[key]
        while data["next_page"]:
            data = yield from self.do(tool, **arguments, page=data["next_page"])
            rows += data[key]
        return rows
