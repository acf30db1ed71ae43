"""A conversation's messages and their size. It only grows between trims, so a provider's prompt cache keeps working."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .gateway import Message, characters_in, visible_characters

BYTES_A_TOKEN = 4
SHORTENED = "\n[shortened to fit the context window]"


def tokens_in(value: Any) -> int:
    """An estimate that needs no tokenizer, and is the same on every machine."""
    return characters_in(value) // BYTES_A_TOKEN + 1


def user(text: str) -> Message:
    return {"role": "user", "content": text}


@dataclass(slots=True)
class Exchange:
    """A reply and everything that answers it. They stay or go together."""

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
        self._rate = 1.0 if by_characters else 1 / BYTES_A_TOKEN
        self.added: list[Message] = [self._system]
        self.trimmed = 0
        self.add(user(opening))

    @property
    def messages(self) -> list[Message]:
        """Only gathered afresh after a trim, so that a turn costs no more in a full window than in an empty one."""
        if self._messages is None:
            exchanges = self._opening, *self.exchanges
            self._messages = [self._system, *(each for exchange in exchanges for each in exchange.messages)]
        return self._messages.copy()

    @property
    def characters(self) -> int:
        """Of the visible messages and the tools, as JSON."""
        return self._characters + (self._tool_characters if self._by_characters else 0)

    @property
    def size(self) -> int:
        return round(self._characters * self._rate)

    @property
    def _latest(self) -> Exchange:
        return self.exchanges[-1] if self.exchanges else self._opening

    def add_reply(self, message: Message) -> None:
        self.exchanges.append(Exchange())
        self.add(message)
        self.added, self.trimmed = [], 0

    def add(self, message: Message) -> None:
        self._put(self._latest, message)
        self.added.append(message)

    def take_over(self, other: "History", keep: Callable[[Message], Message]) -> None:
        for exchange in other.exchanges:
            self.exchanges.append(Exchange())
            for message in exchange.messages:
                self._put(self.exchanges[-1], keep(message))
        self.added = [self._system, *other.added]

    def add_line(self, line: str) -> None:
        """Add to the last message, which the model has not seen yet."""
        self._rewrite(self._latest, -1, f"{self._latest.messages[-1]['content']}\n{line}")

    def drop(self, count: int, after: int = 0) -> None:
        """Forget `count` of the oldest exchanges, sparing the first `after`."""
        for exchange in self.exchanges[after : after + count]:
            self.trimmed += len(exchange.messages)
            self._characters -= exchange.characters
        del self.exchanges[after : after + count]
        self._messages = None

    def reopen(self, text: str) -> None:
        """Replace the opening user turn."""
        if text != self._opening.messages[0]["content"]:
            self._rewrite(self._opening, 0, text)

    def insert(self, position: int, message: Message) -> None:
        self.exchanges.insert(position, Exchange())
        self._put(self.exchanges[position], message)
        self.added.insert(0, message)

    def excess(self, size: float, after: int = 0) -> int:
        """How many of the oldest exchanges must go for the rest to fit `size`. The latest always stays."""
        characters, count = self._characters, 0
        while characters * self._rate > size and after + count < len(self.exchanges) - 1:
            characters -= self.exchanges[after + count].characters
            count += 1
        return count

    def covering(self, messages: int) -> int:
        """How many of the oldest exchanges it takes to hold the first so many messages."""
        count = 0
        while count < len(self.exchanges) and messages > 0:
            messages -= len(self.exchanges[count].messages)
            count += 1
        return count

    def beyond(self, messages: float, after: int = 0) -> int:
        """How many of the oldest exchanges must go to leave at most this many messages. The latest always stays."""
        left, count = sum(len(exchange.messages) for exchange in self.exchanges[after:]), 0
        while left > messages and after + count < len(self.exchanges) - 1:
            left -= len(self.exchanges[after + count].messages)
            count += 1
        return count

    def shorten(self, size: float) -> bool:
        """Cut the longest answers in the latest exchange until all fits. Returns whether anything was cut."""
        latest, cut = self._latest, False
        answers = [index for index, message in enumerate(latest.messages) if message["role"] != "assistant"]
        while self.size > size and answers:
            index = max(answers, key=lambda index: len(latest.messages[index]["content"]))
            text = latest.messages[index]["content"].removesuffix(SHORTENED)
            if len(text) <= 200:
                break
            too_many = round((self.size - size) / self._rate) + len(SHORTENED) + 1
            self._rewrite(latest, index, text[: max(200, len(text) // 2, len(text) - too_many)] + SHORTENED)
            cut = True
        return cut

    def _put(self, exchange: Exchange, message: Message) -> None:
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
