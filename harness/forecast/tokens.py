"""The tokens of a conversation, followed reply by reply as its prompt grows, is cached and is trimmed."""

import math
from collections import defaultdict
from dataclasses import astuple, dataclass
from functools import lru_cache
from operator import add

from .assumptions import SHORTEST_CACHED_PROMPT


@dataclass(frozen=True, slots=True)
class Tokens:
    requests: float = 0
    input: float = 0
    """Cached tokens included."""
    cached: float = 0
    output: float = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(*map(add, astuple(self), astuple(other)))

    def __mul__(self, times: float) -> "Tokens":
        return Tokens(self.requests * times, self.input * times, self.cached * times, self.output * times)


def size_class(prompt: float) -> int:
    """A prompt's tokens, rounded up. Some models charge more for each token of a long prompt."""
    return math.ceil(prompt / 4_000) * 4_000


def single_requests(count: float, input: float, output: float) -> Tokens:
    """Requests outside any conversation, of which nothing is cached."""
    return Tokens(1, input, 0, output) * count


@dataclass(frozen=True, slots=True)
class Shape:
    """A conversation in which every reply is alike. Sizes are in tokens."""

    prefix: int
    """The briefing and the tools."""
    replies_per_day: float
    exchange: float
    """What a reply and its results add to the window."""
    output: int
    reasoning: int
    """The part of the output that is billed again as input, but takes no room in the window."""
    window: int
    context_limit: float
    """The model's context length. A run shrinks its window to fit."""
    memory: str
    keep_share: float
    exchanges_kept: float
    """How many exchanges are kept beside a summary."""
    summary: int


@lru_cache(maxsize=4096)
def conversation(shape: Shape, first_day: int, last_day: float) -> tuple[list[Tokens], list[Tokens]]:
    """The replies and the summaries from `first_day` on, when the cache is empty. Both are grouped by size class."""
    billed = 1 + shape.reasoning / shape.exchange
    room = max(shape.exchange, min(shape.window - shape.prefix, (shape.context_limit - shape.prefix) / billed))
    after_trim = max(shape.exchange, (shape.prefix + room) * shape.keep_share - shape.prefix)
    first, end = int((first_day - 1) * shape.replies_per_day), math.ceil(last_day * shape.replies_per_day)
    replies: defaultdict[int, list[float]] = defaultdict(lambda: [0, 0, 0])
    summaries: defaultdict[int, Tokens] = defaultdict(Tokens)
    history, reusable, today = 0.0, 0.0, 0
    for number in range(end):
        before, day = history, int(number / shape.replies_per_day)
        if shape.memory == "notes" and day != today:
            history = 0
        elif history > room:
            match shape.memory:
                case "sliding":
                    history = room
                case "messages":
                    history = min(room, history * shape.keep_share)
                case "summary":
                    kept = min(after_trim, shape.exchanges_kept * shape.exchange)
                    if number >= first:
                        summaries[size_class(history - kept)] += single_requests(1, history - kept, shape.summary)
                    history = min(room, kept + shape.summary)
                case _:
                    history = after_trim
        if history != before:
            reusable = shape.prefix
        prompt = shape.prefix + history * billed
        if number >= first:
            sums = replies[size_class(prompt)]
            sums[0] += 1
            sums[1] += prompt
            sums[2] += reusable if number > first and reusable >= SHORTEST_CACHED_PROMPT else 0
        history, reusable, today = history + shape.exchange, prompt, day
    grouped = [Tokens(count, input, cached, count * shape.output) for count, input, cached in replies.values()]
    return grouped, list(summaries.values())
