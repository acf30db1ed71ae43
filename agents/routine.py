"""A base class for rule-based policies that run the same list of tasks every day."""

from collections.abc import Generator, Iterable
from itertools import takewhile
from typing import Any, ClassVar

from ..market.config.schema import Section
from ..market.seat import Call, Play, Result, Seat
from .policy import Policy

type Task[T] = Generator[Call, Result, T]
"""A generator that makes tool calls and returns a T. Run it with `yield from`."""


class GiveUp(Exception):
    """Abandons the current task. The routine goes on with the next one."""


class Routine[T: Section](Policy):
    """Runs `daily_tasks` in order, waits for the next day, and repeats.

    Its settings are the firm's `traits` table in the scenario, which is checked against `Traits` before a run starts:

        class PriceTraits(Section):
            price: float = 2.0

        class FixedPrice(Routine[PriceTraits]):
            Traits = PriceTraits

            def daily_tasks(self):
                return [self.do("set_price", price=self.traits.price)]
    """

    Traits: ClassVar[type[Any]] = Section
    seat: Seat
    traits: T
    news: Any = None
    """The firm's status, as its last wait returned it. None before the first."""

    def daily_tasks(self) -> Iterable[Task[None]]:
        raise NotImplementedError

    def load_traits(self) -> T:
        return self.Traits.model_validate(self.seat.traits)

    def restore_state(self) -> None:
        """Runs before the first call. Rebuild state from `past_calls` here, so as to repeat no order or payment.

        When a run made by another version is resumed, the policy takes over the seat, possibly in the middle of a day.
        """

    def on_settings_changed(self) -> None:
        """Runs in the morning if a shock has changed any of its firm's settings. `traits` is up to date already."""

    def follow_settings(self) -> None:
        """Take up what a shock has changed. Call it each morning if `daily_tasks` does its own waiting."""
        if self.seat.traits is not self._traits_table:
            self.traits, self._traits_table = self.load_traits(), self.seat.traits
            self.on_settings_changed()

    def past_calls(self, *tools: str, since: int = 0) -> list[tuple[int, Any]]:
        """The day and arguments of each successful call to these tools, by default since this policy got the seat."""
        since = since or self.seat.first_day
        latest_first = takewhile(lambda act: act[0] >= since, reversed(self.seat.acts))
        return [(day, call.arguments) for day, call in latest_first if call.tool in tools][::-1]

    def play(self, seat: Seat) -> Play:
        self.seat = seat
        self.traits, self._traits_table = self.load_traits(), seat.traits
        self.restore_state()
        while True:
            self.follow_settings()
            for task in self.daily_tasks():
                try:
                    yield from task
                except GiveUp:
                    continue
            self.news = (yield seat.end_day).news

    def attempt(self, tool: str, /, **arguments: Any) -> Task[Result]:
        """Make a call that may be refused. Gives up if the firm lacks the tool or the time."""
        seat = self.seat
        spec = seat.tools.get(tool)
        if spec is None or spec.minutes > seat.minutes_left:
            raise GiveUp
        result = yield Call(tool, arguments)
        if result.news:
            self.news = result.news
        return result

    def do(self, tool: str, /, **arguments: Any) -> Task[Any]:
        """Make a call and return its data. Gives up if it is refused."""
        result = yield from self.attempt(tool, **arguments)
        if result.error is not None:
            raise GiveUp
        return result.data

    def pages(self, tool: str, /, **arguments: Any) -> Task[list[Any]]:
        """Call a paginated tool, and return the data of each of its pages."""
        pages = [(yield from self.do(tool, **arguments))]
        while next_page := pages[-1]["next_page"]:
            pages.append((yield from self.do(tool, **arguments, page=next_page)))
        return pages

    def all_pages(self, tool: str, key: str, /, **arguments: Any) -> Task[list[Any]]:
        """Call a paginated tool, and return the rows under `key` from all its pages."""
        return [row for page in (yield from self.pages(tool, **arguments)) for row in page[key]]
