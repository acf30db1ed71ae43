"""The callable through which every model is asked. It meters and records each reply."""

import json
import time
from collections.abc import Callable, Iterable
from threading import Lock
from typing import Any

from ...agents.llm.gateway import ContextOverflow, Reply, Request
from ...agents.llm.history import tokens_in
from ...agents.llm.settings import LlmSettings
from ..stops import Stop
from .access import Access, scrubbed
from .meter import ModelCall, Usage


def check_models(models: Iterable[tuple[str, LlmSettings]], access: Access) -> None:
    """Refuse a model that could not be reached, before anything is spent."""
    if not (models := list(models)):
        return
    from . import provider

    access.check({model: provider.provider_of(model) for model, _ in models})
    for model, settings in models:
        provider.check_key(model, access, settings)


class ModelGateway:
    def __init__(self, access: Access, write: Callable[[ModelCall], None]) -> None:
        self._access = access
        self._secrets = access.secrets()
        self._write = write
        self._lock = Lock()
        self.usage = Usage()

    def __call__(self, request: Request) -> Reply:
        call = self._attempt(request)
        with self._lock:
            self._write(call)
            self.usage.count(call)
        if call.outcome == "overflow":
            raise ContextOverflow
        if call.outcome == "fault" or call.reply is None:
            raise Stop("provider_error", f"{request.model} failed: {call.error}", request.firm)
        return Reply(_message_in(call.reply) or {}, call.outcome, call.input_tokens, call.output_tokens)

    def _attempt(self, request: Request) -> ModelCall:
        from . import provider

        call = ModelCall(
            firm=request.firm,
            role=request.role,
            model=request.model,
            day=request.day,
            minute=request.minute,
            outcome="fault",
            added=request.added,
            trimmed=request.trimmed,
        )
        started = time.monotonic()
        try:
            reply, cost = provider.complete(request, self._access)
        except Exception as error:
            call.outcome = "overflow" if provider.is_overflow(error) else "fault"
            call.error = scrubbed(str(error), self._secrets)[:2000]
        else:
            _read(call, request, json.loads(scrubbed(json.dumps(reply), self._secrets)))
            listed = provider.price(request.model, request.settings, call.input_tokens, call.output_tokens)
            call.cost_usd = listed if call.estimated or request.settings.input_price is not None else cost or listed
        call.latency_s = round(time.monotonic() - started, 3)
        return call


def _read(call: ModelCall, request: Request, reply: dict[str, Any]) -> None:
    call.reply = reply
    choice = (reply.get("choices") or [{}])[0]
    usage = reply.get("usage") or {}
    call.estimated = not usage.get("prompt_tokens")
    call.input_tokens = usage.get("prompt_tokens") or tokens_in([request.messages, request.tools])
    call.output_tokens = usage.get("completion_tokens") or (tokens_in(choice.get("message")) if call.estimated else 0)
    call.cached_tokens = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
    if _message_in(reply) is None:
        call.error = "The reply had no choices."
    else:
        finish = choice.get("finish_reason")
        call.outcome = "cut_off" if finish == "length" else "refusal" if finish == "content_filter" else "ok"


def _message_in(reply: dict[str, Any]) -> dict[str, Any] | None:
    return reply["data"][0] if reply.get("data") else (reply.get("choices") or [{}])[0].get("message")
