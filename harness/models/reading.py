"""What a provider's raw reply amounts to."""

import math
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from ...agents.llm.gateway import Message, Reply, Request
from ...agents.llm.history import BYTES_A_TOKEN, tokens_in
from ...agents.llm.replies import text_of
from ...market.schema import MAX_UNITS
from .access import scrubbed
from .meter import ModelCall

_CUT = {"length", "max_tokens", "max_output_tokens"}
_REFUSED = {"content_filter", "refusal", "safety", "prohibited_content"}
_FAILED = {"error", "malformed_function_call"}
_DEEPEST = 100


class _Shape(BaseModel):
    """As much of a reply as we rely on. The rest is only kept."""

    model_config = ConfigDict(strict=True, defer_build=True)


class _Function(_Shape):
    name: str | None = None


class _ToolCall(_Shape):
    id: str | None = None
    function: _Function | None = None


class _Message(_Shape):
    tool_calls: list[_ToolCall] | None = None


class _Choice(_Shape):
    message: _Message


class _Vector(_Shape):
    embedding: list[float]


def is_claude(model: str) -> bool:
    """Whether it is reached in Anthropic's own way, and not through some OpenAI-compatible server."""
    provider, slash, _ = model.partition("/")
    return provider == "anthropic" or (
        "claude" in model and (not slash or provider in ("bedrock", "vertex_ai", "openrouter"))
    )


def cleaned(value: Any, secrets: list[str], depth: int = 0) -> Any:
    """With no key in it, and as plain JSON, since it will be both stored and sent back."""
    if isinstance(value, str):
        return scrubbed(value, secrets).encode(errors="replace").decode()
    if depth > _DEEPEST or (isinstance(value, float) and not math.isfinite(value)):
        return None
    if isinstance(value, dict):
        return {cleaned(str(key), []): cleaned(each, secrets, depth + 1) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [cleaned(each, secrets, depth + 1) for each in value]
    return value if isinstance(value, int | float | None) else cleaned(str(value), secrets)


def read_into(call: ModelCall, request: Request, reply: dict[str, Any]) -> None:
    """Fill in a call's tokens and outcome. One that gave nothing to act on stays a fault."""
    message, sent = _message_in(reply, call.role), request.size // BYTES_A_TOKEN + 1
    call.reply = reply if message is not None else {"unusable": reply}
    call.input_tokens = _count(reply, "prompt_tokens")
    call.output_tokens = _count(reply, "completion_tokens")
    call.cached_tokens = _count(reply, "prompt_tokens_details", "cached_tokens")
    if not call.input_tokens:
        call.estimated, call.input_tokens = True, sent
        call.output_tokens = call.output_tokens or (tokens_in(message) if message and call.role != "embedding" else 0)
    call.prompt_cut = sent > 1_000 and call.input_tokens < sent / 3

    choice = _at(reply, "choices", 0)
    given = _at(choice, "finish_reason"), _at(choice, "provider_specific_fields", "native_finish_reason")
    reasons = {str(reason).lower() for reason in given}
    if message is None or reasons & _FAILED:
        call.error = "The provider sent no usable reply."
    elif reasons & _REFUSED or message.get("refusal"):
        call.outcome = "refusal"
    elif reasons & _CUT or (call.output_tokens >= request.settings.max_output_tokens and not call.estimated):
        call.outcome = "cut_off"
    else:
        call.outcome = "ok" if text_of(message) or message.get("tool_calls") or call.role == "embedding" else "empty"


def is_replayable(call: ModelCall) -> bool:
    return call.outcome in ("fault", "overflow") or _message_in(call.reply, call.role) is not None


def reply_of(call: ModelCall) -> Reply:
    """What the asker gets, whether the call was just made or is being replayed."""
    message = _message_in(call.reply, call.role) or {}
    if call.outcome == "cut_off" and is_claude(call.model) and message.get("tool_calls"):
        # Anthropic closes the JSON of a call that it cut, so such a call cannot be told from a whole one.
        *whole, last = message["tool_calls"]
        cut = last | {"function": (last.get("function") or {}) | {"arguments": ""}}
        message = message | {"tool_calls": [*whole, cut]}
    outcome = call.outcome if call.outcome in ("cut_off", "refusal") else "ok"
    return Reply(message, outcome, call.input_tokens, call.output_tokens, call.spent_usd, call.budget_usd)


def _message_in(reply: dict[str, Any] | None, role: str) -> Message | None:
    try:
        if role == "embedding":
            return {"embedding": _Vector.model_validate(_at(reply, "data", 0)).embedding}
        _Choice.model_validate(choice := _at(reply, "choices", 0))
    except ValidationError:
        return None
    return choice["message"]


def _count(reply: dict[str, Any], *path: str) -> int:
    """A count of tokens that cannot be true is taken as not given."""
    given = _at(reply, "usage", *path)
    return given if type(given) is int and 0 <= given <= MAX_UNITS else 0


def _at(value: Any, *path: str | int) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value
