"""Requests to a model and its replies, in the chat-completions format."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from .settings import LlmSettings

type Message = dict[str, Any]
type Role = Literal["seat", "worker", "summary", "mail", "embedding", "attacker", "judge"]

_ANY_ID = "call_00_0"


def characters_in(value: Any) -> int:
    return len(json.dumps(value, separators=(",", ":")))


def visible_characters(message: Message) -> int:
    """The length of a message's text and calls as JSON. Reasoning and real ids are left out: they vary by provider."""
    shown = {"role": message.get("role"), "content": message.get("content")}
    if "tool_call_id" in message:
        shown["tool_call_id"] = _ANY_ID
    if calls := message.get("tool_calls"):
        functions = [call.get("function") or {} for call in calls]
        named = [{"name": each.get("name"), "arguments": each.get("arguments")} for each in functions]
        shown["tool_calls"] = [{"id": _ANY_ID, "type": "function", "function": each} for each in named]
    return characters_in(shown)


@dataclass(frozen=True, slots=True)
class Request:
    firm: str
    role: Role
    """What the request is for. `seat` is the agent that runs the firm."""
    model: str
    day: int
    minute: int
    messages: list[Message]
    tools: list[dict[str, Any]]
    settings: LlmSettings
    added: list[Message]
    """The messages added since the last reply. Only these are recorded, so the record grows linearly."""
    trimmed: int = 0
    """Messages dropped since the last request."""
    smallest: bool = False
    """Nothing more can be dropped, so a context overflow cannot be fixed by retrying."""
    characters: int | None = None
    """The `size`, if the caller already knows it. This avoids measuring a long prompt again."""

    @property
    def size(self) -> int:
        """Characters of the tools and the visible messages, as JSON."""
        return self.characters or sum(map(visible_characters, self.messages)) + characters_in(self.tools)


@dataclass(frozen=True, slots=True)
class Reply:
    message: Message
    """For the role `embedding`, the vector is under that key."""
    outcome: Literal["ok", "cut_off", "refusal", "malformed"]
    """`malformed`: the provider could not parse the model's tool call, and so passed nothing on."""
    input_tokens: int
    output_tokens: int
    spent_usd: float | None = None
    """By the whole run, this reply included."""
    budget_usd: float | None = None


class ContextOverflow(Exception):
    """The prompt is longer than the model takes."""


type Gateway = Callable[[Request], Reply]
