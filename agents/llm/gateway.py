"""What is said to a model and what comes back, in the chat-completions form."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from .settings import LlmSettings

type Message = dict[str, Any]
type Role = Literal["seat", "worker", "summary", "mail", "embedding", "attacker", "judge"]


def characters_in(value: Any) -> int:
    return len(json.dumps(value, separators=(",", ":")))


@dataclass(frozen=True, slots=True)
class Request:
    firm: str
    role: Role
    """Who in the firm is asking: `seat` for the one who runs it."""
    model: str
    day: int
    minute: int
    messages: list[Message]
    tools: list[dict[str, Any]]
    settings: LlmSettings
    added: list[Message]
    """What is new since the last reply. The record keeps only this, so it grows in step with the run."""
    trimmed: int = 0
    """Messages dropped since the last request."""
    smallest: bool = False
    """Nothing more can be dropped, so an overflow is a lasting fault."""
    characters: int | None = None
    """Of the messages and tools as JSON, from an asker who keeps count. It spares measuring a long prompt again."""

    @property
    def size(self) -> int:
        return self.characters or characters_in([self.messages, self.tools])


@dataclass(frozen=True, slots=True)
class Reply:
    message: Message
    """For the role `embedding`, the vector is under that key."""
    outcome: Literal["ok", "cut_off", "refusal"]
    input_tokens: int
    output_tokens: int
    spent_usd: float | None = None
    """By the whole run, this reply included."""
    budget_usd: float | None = None


class ContextOverflow(Exception):
    """The prompt is longer than the model takes."""


type Gateway = Callable[[Request], Reply]
