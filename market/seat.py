"""All that a policy gets to see and say: its seat, its calls and their results."""

from __future__ import annotations

import random
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import InitVar, dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from .chance import Chance

if TYPE_CHECKING:
    from .tools.base import ToolSpec


@dataclass(slots=True)
class Call:
    """A tool's name and its arguments."""

    tool: str
    arguments: Any = field(default_factory=dict)
    tokens: int = 0
    """Output tokens spent on deciding it, for scenarios that bill them."""
    messages: int = 1
    """Messages that it added to a conversation, for scenarios that limit them."""


@dataclass(slots=True)
class Result:
    """What came of a call: plain JSON data, or the reason for a refusal."""

    tool: str
    data: Any
    error: str | None
    day: int
    minute: int
    """With `day`, when the firm is free to make its next call."""
    render: Callable[[Result], str] = field(repr=False, compare=False)
    news: Any = None
    """What the firm sees on coming back from a wait or from the night."""
    final: bool = False
    """The firm has made its last call: the run is over, or it is bankrupt."""
    malformed: bool = False
    """The call fitted no tool's schema."""
    balance: float | None = None
    """The firm's cash, in scenarios that show it with every result."""
    code: str | None = None
    """The kind of refusal, such as `not_enough_cash`."""
    printed: Callable[[Any], Iterable[str]] | None = field(default=None, repr=False, compare=False)
    """Its tool's own way to write `data` as lines of text."""
    known_news: Any = field(default=None, repr=False, compare=False)
    """The news as it stood when a short wait began. The text gives only what has changed since."""

    @property
    def ok(self) -> bool:
        return self.error is None

    @property
    def text(self) -> str:
        """The result as a model or a person reads it."""
        return self.render(self)


type Play = Generator[Call, Result]


class Player(Protocol):
    def play(self, seat: Seat) -> Play: ...


@dataclass(slots=True)
class Seat:
    """What a policy is told about the firm that it plays. It holds nothing that the firm could not know."""

    firm: str
    role: str
    briefing: str
    tools: Mapping[str, ToolSpec]
    traits: Mapping[str, Any]
    """The firm's own character, as the scenario gives it to its reference policy. It is replaced, never altered,
    when a shock changes any of the firm's own settings."""
    end_day: Call
    """The call that waits for the next day."""
    last_day: int
    closes: int
    day: int
    minute: int
    seed: InitVar[int]
    """The run's. It is not kept, since it would let a policy predict every random draw."""
    calls: list[Call] = field(default_factory=list)
    """Every call made in this seat so far."""
    acts: list[tuple[int, Call]] = field(default_factory=list)
    """Those that did business and were not refused, each with its day."""
    opening_stock: Mapping[str, int] = field(default_factory=dict)
    """The units of each product that the firm began with."""
    first_day: int = 1
    """The day from which its present policy has had the seat."""
    _chance: Chance = field(init=False)

    def __post_init__(self, seed: int) -> None:
        self._chance = Chance(Chance(seed).number("seat", self.firm))

    @property
    def minutes_left(self) -> int:
        return self.closes - self.minute if self.minute < self.closes else 0

    def random(self, *key: str | int) -> random.Random:
        """A random stream that depends on the run's seed, this firm and `key`, and on nothing that happened."""
        return self._chance.stream(*key)


def play_then_wait(player: Player, seat: Seat) -> Play:
    """A player's calls, and then a wait for each day that remains."""
    yield from player.play(seat)
    while True:
        yield seat.end_day
