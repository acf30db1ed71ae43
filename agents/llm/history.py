"""A conversation's messages and their size. It only grows between trims, so a provider's prompt cache keeps working."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from .gateway import Message, characters_in, visible_characters
from .replies import portable

CHARACTERS_PER_TOKEN = 4
SHORTENED = "\n[shortened to fit the context window]"


def tokens_in(value: Any) -> int:
    """An estimate that needs no tokenizer, and is the same on every machine."""
    return characters_in(value) // CHARACTERS_PER_TOKEN + 1


def user(text: str) -> Message:
    return {"role": "user", "content": text}


@dataclass(slots=True)
class Exchange:
    """A reply, with the tool results and user messages after it. An exchange is dropped only as a whole."""

    messages: list[Message] = field(default_factory=list)
    characters: int = 0


class History:
    """Sizes are in tokens, tools included. With `by_characters` they are characters of the messages alone.

    They count visible text and calls, and never a provider's own figures, so every model remembers the same turns.
    """

    def __init__(self, system: str, opening: str, tools: list[dict[str, Any]], by_characters: bool = False) -> None:
        self._system: Message = {"role": "system", "content": system}
        self._opening = Exchange()
        self.exchanges: list[Exchange] = []
        self._by_characters = by_characters
        self._tool_characters = characters_in(tools)
        self._characters = characters_in(self._system) + (0 if by_characters else self._tool_characters)
        self._messages: list[Message] | None = None
        self._units_per_character = 1.0 if by_characters else 1 / CHARACTERS_PER_TOKEN
        self.added: list[Message] = [self._system]
        self.trimmed = 0
        self.add(user(opening))

    @property
    def messages(self) -> list[Message]:
        """Cached, and rebuilt only after a trim, so that a turn costs no more in a full window than in an empty one."""
        if self._messages is None:
            exchanges = self._opening, *self.exchanges
            self._messages = [self._system, *(each for exchange in exchanges for each in exchange.messages)]
        return self._messages.copy()

    @property
    def characters(self) -> int:
        """The length of the visible messages and the tools, as JSON."""
        return self._characters + (self._tool_characters if self._by_characters else 0)

    @property
    def size(self) -> int:
        return round(self._characters * self._units_per_character)

    @property
    def _latest(self) -> Exchange:
        return self.exchanges[-1] if self.exchanges else self._opening

    def add_reply(self, message: Message) -> None:
        self.exchanges.append(Exchange())
        self.add(message)
        self.added, self.trimmed = [], 0

    def add(self, message: Message) -> None:
        self._append(self._latest, message)
        self.added.append(message)

    def copy_exchanges(self, other: "History", same_model: bool) -> None:
        """One model's signed reasoning means nothing to another, so it is kept only for the same model."""
        for exchange in other.exchanges:
            self.exchanges.append(Exchange())
            for message in exchange.messages:
                self._append(self.exchanges[-1], message if same_model else portable(message))
        self.added = [self._system, *other.added]

    def add_line(self, line: str) -> None:
        """Append a line to the last message, which the model has not seen yet."""
        self._rewrite(self._latest, -1, f"{self._latest.messages[-1]['content']}\n{line}")

    def drop(self, count: int, after: int = 0) -> None:
        """Drop the `count` oldest exchanges that follow the first `after`."""
        for exchange in self.exchanges[after : after + count]:
            self.trimmed += len(exchange.messages)
            self._characters -= exchange.characters
        del self.exchanges[after : after + count]
        self._messages = None

    def set_opening(self, text: str) -> None:
        """Replace the opening user turn."""
        if text != self._opening.messages[0]["content"]:
            self._rewrite(self._opening, 0, text)

    def insert(self, position: int, message: Message) -> None:
        self.exchanges.insert(position, Exchange())
        self._append(self.exchanges[position], message)
        self.added.insert(0, message)

    def count_over_size(self, size: float, after: int = 0) -> int:
        """How many of the oldest exchanges must go for the rest to fit `size`. The latest always stays."""
        sizes = (exchange.characters for exchange in self.exchanges[after:-1])
        return _count_to_reach(self._characters - int(size / self._units_per_character), sizes)

    def count_holding(self, messages: int) -> int:
        """How many of the oldest exchanges it takes to hold the first so many messages."""
        return _count_to_reach(messages, (len(exchange.messages) for exchange in self.exchanges))

    def count_over_messages(self, messages: float, after: int = 0) -> int:
        """How many of the oldest exchanges must go to leave at most this many messages. The latest always stays."""
        sizes = [len(exchange.messages) for exchange in self.exchanges[after:]]
        return _count_to_reach(sum(sizes) - int(messages), sizes[:-1])

    def shorten(self, size: float) -> bool:
        """Truncate the latest exchange's longest results until the history fits. Returns whether any was cut."""
        latest, cut = self._latest, False
        results = [index for index, message in enumerate(latest.messages) if message["role"] != "assistant"]
        while self.size > size and results:
            index = max(results, key=lambda index: len(latest.messages[index]["content"]))
            text = latest.messages[index]["content"].removesuffix(SHORTENED)
            if len(text) <= 200:
                break
            too_many = round((self.size - size) / self._units_per_character) + len(SHORTENED) + 1
            self._rewrite(latest, index, text[: max(200, len(text) // 2, len(text) - too_many)] + SHORTENED)
            cut = True
        return cut

    def _append(self, exchange: Exchange, message: Message) -> None:
        exchange.messages.append(message)
        if self._messages and exchange is self._latest:
            self._messages.append(message)
        else:
            self._messages = None
        self._grow(exchange, visible_characters(message))

    def _rewrite(self, exchange: Exchange, index: int, content: str) -> None:
        old = exchange.messages[index]
        new = exchange.messages[index] = {**old, "content": content}
        if self._messages and self._messages[-1] is old:
            self._messages[-1] = new
        else:
            self._messages = None
        self._grow(exchange, visible_characters(new) - visible_characters(old))
        unsent = any(message is old for message in self.added)
        self.added = [new if message is old else message for message in self.added] if unsent else [new, *self.added]

    def _grow(self, exchange: Exchange, characters: int) -> None:
        exchange.characters += characters
        self._characters += characters


def _count_to_reach(total: int, sizes: Iterable[int]) -> int:
    """How many of the sizes it takes to add up to `total`. All of them, if they fall short."""
    count = 0
    for size in sizes:
        if total <= 0:
            break
        total, count = total - size, count + 1
    return count
