"""What a provider's raw reply amounts to."""

from typing import Any

from ...agents.llm.gateway import Reply, Request
from ...agents.llm.history import tokens_in
from ...agents.llm.replies import text_of
from .meter import ModelCall

_CUT = {"length", "max_tokens", "max_output_tokens"}
_REFUSED = {"content_filter", "refusal", "safety", "prohibited_content"}
_FAILED = {"error", "malformed_function_call"}


def is_claude(model: str) -> bool:
    """Whether it is reached in Anthropic's own way, and not through some OpenAI-compatible server."""
    provider, slash, _ = model.partition("/")
    return provider == "anthropic" or (
        "claude" in model and (not slash or provider in ("bedrock", "vertex_ai", "openrouter"))
    )


def read_into(call: ModelCall, request: Request, reply: dict[str, Any]) -> None:
    """Fill in a call's tokens and outcome. One that gave nothing to act on stays a fault."""
    choice, message, usage = (reply.get("choices") or [{}])[0], _message_in(reply), reply.get("usage") or {}
    sent = tokens_in([request.messages, request.tools])
    call.reply = reply
    call.estimated = not usage.get("prompt_tokens")
    call.input_tokens = usage.get("prompt_tokens") or sent
    call.output_tokens = usage.get("completion_tokens") or (tokens_in(message) if call.estimated and choice else 0)
    call.cached_tokens = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
    call.prompt_cut = sent > 4_000 and call.input_tokens < sent / 3

    native = (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
    reasons = {str(reason).lower() for reason in (choice.get("finish_reason"), native)}
    if message is None or reasons & _FAILED:
        call.error = "The provider sent no usable reply."
    elif reasons & _REFUSED or message.get("refusal"):
        call.outcome = "refusal"
    elif reasons & _CUT or (call.output_tokens >= request.settings.max_output_tokens and not call.estimated):
        call.outcome = "cut_off"
    else:
        call.outcome = "ok" if text_of(message) or message.get("tool_calls") or "embedding" in message else "empty"


def reply_of(call: ModelCall) -> Reply:
    """What the asker gets, whether the call was just made or is being replayed."""
    message = _message_in(call.reply or {}) or {}
    if call.outcome == "cut_off" and is_claude(call.model):
        message = _without_last_arguments(message)
    outcome = call.outcome if call.outcome in ("cut_off", "refusal") else "ok"
    return Reply(message, outcome, call.input_tokens, call.output_tokens, call.spent_usd, call.budget_usd)


def _without_last_arguments(message: dict[str, Any]) -> dict[str, Any]:
    """Anthropic closes the JSON of a call that it cut, so such a call cannot be told from a whole one."""
    *whole, last = message.get("tool_calls") or [None]
    return (
        message | {"tool_calls": [*whole, last | {"function": last["function"] | {"arguments": ""}}]}
        if last
        else message
    )


def _message_in(reply: dict[str, Any]) -> dict[str, Any] | None:
    return reply["data"][0] if reply.get("data") else (reply.get("choices") or [{}])[0].get("message")
