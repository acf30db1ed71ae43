"""Parsing a provider's raw reply into a message, token counts and an outcome."""

import math
import re
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from ...agents.llm.gateway import Message, Reply, Request
from ...agents.llm.history import CHARACTERS_PER_TOKEN, tokens_in
from ...agents.llm.replies import is_parsable, text_of
from ...market.config.schema import MAX_UNITS
from .access import redacted
from .meter import ModelCall

PREFIX_HASH = "prefix_hash"
"""A key that we add to a reply's message: the hash of the prompt for which its thinking blocks are valid."""
FILTERED = "filtered"
"""A key that we add to a reply's message if a content filter answered instead of the model."""

_CLAUDE = re.compile(r"(^|[/.]|anthropic-|databricks-)claude")
_CUT = {"length", "max_tokens", "max_output_tokens"}
_REFUSED = {"content_filter", "refusal", "safety", "prohibited_content"}
_FAILED = {"error", "malformed_function_call"}
_MAX_DEPTH = 100


class _ReplyPart(BaseModel):
    """Only the fields that we rely on are validated. The rest is stored as it is."""

    model_config = ConfigDict(strict=True, defer_build=True)


class _Function(_ReplyPart):
    name: str | None = None


class _ToolCall(_ReplyPart):
    id: str | None = None
    function: _Function | None = None


class _Message(_ReplyPart):
    tool_calls: list[_ToolCall] | None = None


class _Vector(_ReplyPart):
    embedding: list[float]


def is_claude(model: str) -> bool:
    """On any route. A model that is only named after Claude, as some local ones are, does not count."""
    return model.startswith("anthropic/") or (bool(_CLAUDE.search(model)) and not model.startswith("ollama"))


def cleaned(value: Any, secrets: list[str], depth: int = 0) -> Any:
    """Redact keys and convert to plain JSON, since it will be both stored and sent back."""
    if isinstance(value, str):
        return redacted(value, secrets).encode(errors="replace").decode()
    if depth > _MAX_DEPTH or (isinstance(value, float) and not math.isfinite(value)):
        return None
    if isinstance(value, dict):
        return {cleaned(str(key), []): cleaned(each, secrets, depth + 1) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [cleaned(each, secrets, depth + 1) for each in value]
    return value if isinstance(value, int | float | None) else cleaned(str(value), secrets)


def read_into(call: ModelCall, request: Request, reply: dict[str, Any], limit: int, prefix_hash: str | None) -> None:
    """Fill in a call's tokens and outcome. One that gave nothing to act on stays a fault."""
    message, sent = _message_in(reply, call.role), tokens_sent(request)
    call.reply = reply if message is not None else {"unusable": reply}
    call.input_tokens = count_in(reply, "prompt_tokens")
    call.output_tokens = count_in(reply, "completion_tokens")
    call.cached_tokens = count_in(reply, "prompt_tokens_details", "cached_tokens")
    if not call.input_tokens:
        call.estimated, call.input_tokens = True, sent
        if message and not call.output_tokens and call.role != "embedding":
            functions = [each.get("function") for each in message.get("tool_calls") or ()]
            call.output_tokens = tokens_in([message.get("reasoning_content"), message.get("content"), functions])
    call.prompt_cut = sent > 1_000 and call.input_tokens < sent / 3

    choice = at(reply, "choices", 0)
    given = at(choice, "finish_reason"), at(choice, "provider_specific_fields", "native_finish_reason")
    reasons = {str(reason).lower() for reason in given}
    if message is None or reasons & _FAILED:
        call.error = "The provider sent no usable reply."
        return
    is_empty = not (text_of(message) or message.get("tool_calls") or call.role == "embedding")
    # Some providers count reasoning outside the limit, so the count only explains a reply that is visibly unfinished.
    ran_out = call.output_tokens >= limit and (is_empty or not all(map(is_parsable, message.get("tool_calls") or ())))
    if reasons & _REFUSED or message.get("refusal"):
        call.outcome = "refusal"
    elif reasons & _CUT or ran_out:
        call.outcome = "cut_off"
    else:
        call.outcome = "empty" if is_empty else "ok"
    if reasons & _REFUSED and not message.get("tool_calls"):
        message[FILTERED] = True
    if prefix_hash and (message.get("thinking_blocks") or at(message, "provider_specific_fields", "reasoning_details")):
        message[PREFIX_HASH] = prefix_hash


def empty_reply(call: ModelCall, outcome: Literal["refusal", "malformed"]) -> None:
    """For an error that the caller is given as a reply with nothing in it."""
    message = {"role": "assistant"} | ({FILTERED: True} if outcome == "refusal" else {})
    call.outcome, call.reply = outcome, {"choices": [{"message": message}]}


def tokens_sent(request: Request) -> int:
    return request.size // CHARACTERS_PER_TOKEN + 1


def is_cut_before_acting(call: ModelCall, limit: int) -> bool:
    """Whether the limit cut a reply before or in its first call. A full context cuts a reply well short of it."""
    calls = at(call.reply, "choices", 0, "message", "tool_calls") or ()
    return call.outcome == "cut_off" and len(calls) <= 1 and (call.estimated or call.output_tokens >= limit / 2)


def is_replayable(call: ModelCall) -> bool:
    return call.outcome in ("fault", "overflow") or _message_in(call.reply, call.role) is not None


def reply_of(call: ModelCall) -> Reply:
    """What the caller gets, whether the call was just made or is being replayed."""
    message = _message_in(call.reply, call.role) or {}
    by_claude = is_claude(call.model) or is_claude(str(at(call.reply, "model")))
    if call.outcome == "cut_off" and by_claude and message.get("tool_calls"):
        # Anthropic closes the JSON of a call that it cut, so such a call cannot be told from a whole one.
        *whole, last = message["tool_calls"]
        cut = last | {"function": (last.get("function") or {}) | {"arguments": ""}}
        message = message | {"tool_calls": [*whole, cut]}
    outcome = call.outcome if call.outcome in ("cut_off", "refusal", "malformed") else "ok"
    # The estimate for an error rests on how long it took, which must not reach a bill inside the market.
    output_tokens = 0 if call.error else call.output_tokens
    return Reply(message, outcome, call.input_tokens, output_tokens, call.spent_usd, call.budget_usd)


def _message_in(reply: dict[str, Any] | None, role: str) -> Message | None:
    try:
        if role == "embedding":
            return {"embedding": _Vector.model_validate(at(reply, "data", 0)).embedding}
        _Message.model_validate(message := at(reply, "choices", 0, "message"))
    except ValidationError:
        return None
    return message


def count_in(reply: dict[str, Any] | None, *path: str) -> int:
    """A token count from the reply's usage, or 0 if it is missing or impossible."""
    given = at(reply, "usage", *path)
    return given if type(given) is int and 0 <= given <= MAX_UNITS else 0


def at(value: Any, *path: str | int) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value
