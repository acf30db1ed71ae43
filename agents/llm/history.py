"""A conversation inside a token window. It only grows between trims, so a provider's prompt cache keeps working."""

import json
from dataclasses import dataclass
from typing import Any

from .gateway import Message

BYTES_A_TOKEN = 4
SHORTENED = "\n[shortened to fit the context window]"


def tokens_in(value: Any) -> int:
    """An estimate that needs no tokenizer, and is the same on every machine."""
    return len(json.dumps(value, separators=(",", ":"))) // BYTES_A_TOKEN + 1


def user(text: str) -> Message:
    return {"role": "user", "content": text}


@dataclass(slots=True)
class Exchange:
    """A reply and everything that answers it. They stay or go together."""

    messages: list[Message]
    tokens: int


class History:
    def __init__(self, system: str, opening: str, tools: list[dict[str, Any]]) -> None:
        self._head: list[Message] = [{"role": "system", "content": system}, user(opening)]
        self._tool_tokens = tokens_in(tools)
        self.exchanges: list[Exchange] = []
        self._estimate = self._tool_tokens + tokens_in(self._head)
        self._scale = 1.0
        self.added: list[Message] = list(self._head)
        self.trimmed = 0

    @property
    def messages(self) -> list[Message]:
        return self._head + [message for exchange in self.exchanges for message in exchange.messages]

    @property
    def tokens(self) -> int:
        return round(self._estimate * self._scale)

    def add_reply(self, message: Message, prompt_tokens: int) -> None:
        """The provider's count corrects the estimate, but only upwards: some servers silently cut the prompt."""
        self._scale = min(3.0, max(1.0, prompt_tokens / self._estimate))
        self.exchanges.append(Exchange([], 0))
        self.add(message)
        self.added, self.trimmed = [], 0

    def add(self, message: Message) -> None:
        size = tokens_in(message)
        self.exchanges[-1].messages.append(message)
        self.exchanges[-1].tokens += size
        self._estimate += size
        self.added.append(message)

    def drop(self, count: int, opening: str | None = None) -> None:
        """Forget the oldest exchanges, and perhaps put new words in their place."""
        self.trimmed += sum(len(exchange.messages) for exchange in self.exchanges[:count])
        del self.exchanges[:count]
        if opening is not None and opening != self._head[1]["content"]:
            self._head[1] = user(opening)
            self.added.insert(0, self._head[1])
        self._recount()

    def excess(self, tokens: float) -> int:
        """How many of the oldest exchanges must go to fit `tokens`. The latest always stays."""
        size, count = self._estimate, 0
        while size * self._scale > tokens and count < len(self.exchanges) - 1:
            size -= self.exchanges[count].tokens
            count += 1
        return count

    def shorten(self, tokens: float) -> bool:
        """Cut the longest answers in the latest exchange until all fits. Returns whether anything was cut."""
        messages = self.exchanges[-1].messages if self.exchanges else []
        cut = False
        while self.tokens > tokens and len(messages) > 1:
            index = max(range(1, len(messages)), key=lambda index: len(messages[index]["content"]))
            text = messages[index]["content"].removesuffix(SHORTENED)
            if len(text) <= 200:
                break
            keep = max(200, len(text) // 2, len(text) - round(self.tokens - tokens + 20) * BYTES_A_TOKEN)
            old, messages[index] = messages[index], {**messages[index], "content": text[:keep] + SHORTENED}
            self.added = [messages[index] if message is old else message for message in self.added]
            self.exchanges[-1].tokens = sum(map(tokens_in, messages))
            self._recount()
            cut = True
        return cut

    def _recount(self) -> None:
        self._estimate = self._tool_tokens + tokens_in(self._head) + sum(each.tokens for each in self.exchanges)
