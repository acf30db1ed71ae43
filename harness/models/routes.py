"""Through which API a model is reached, and its limits there."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ...agents.llm.settings import LlmSettings
from .access import Access
from .parsing import is_claude
from .provider import catalog_entry, chooses_responses, provider_of

OUTPUT_LIMIT = 32_000
OLLAMA_OUTPUT_LIMIT = 16_000
"""Ollama sets memory aside for the whole limit, on the user's own machine."""
LARGEST_OUTPUT_LIMIT = 128_000

_BEFORE_ADAPTIVE_THINKING = re.compile(r"claude-((opus|sonnet|haiku)-)?(3|4(?![-.][6-9]))")
"""The catalog does not say so for every route."""


@dataclass(frozen=True, slots=True)
class Route:
    model: str
    """The name that litellm is given."""
    provider: str
    api: Literal["chat", "responses"]
    """`chat` is the provider's own chat API, and `responses` is OpenAI's Responses API."""
    output_limit: int
    """The output limit of the first request."""
    largest_output_limit: int
    """How far it may be raised for a reply that was cut off. No further, if `llm.max_output_tokens` is set."""
    claude: bool
    needs_thinking_budget: bool
    """A Claude model from before adaptive thinking, which takes a token budget for thinking."""
    entry: Mapping[str, Any]
    """From litellm's catalog."""

    def __str__(self) -> str:
        return f"{self.provider}/{self.api}"


def route_of(model: str, settings: LlmSettings, access: Access) -> Route:
    """Uses only litellm's bundled catalog, and makes no network request."""
    provider, entry = provider_of(model), entry_of(model, settings)
    name = model.removeprefix(f"{provider}/")
    if provider == "ollama" and model != settings.embedding_model:
        # litellm's `ollama/` pastes the tools into the prompt as text.
        provider, model = "ollama_chat", f"ollama_chat/{name}"
    if provider in ("openai", "azure"):
        responses = name.startswith("responses/") or _needs_responses(model, entry, settings, access)
        model = f"{provider}/responses/{name.removeprefix('responses/')}" if responses else model
    else:
        responses = chooses_responses(model, settings.reasoning_effort)
    largest = settings.max_output_tokens or min(entry.get("max_output_tokens") or 10**9, LARGEST_OUTPUT_LIMIT)
    usual = OLLAMA_OUTPUT_LIMIT if provider == "ollama_chat" else OUTPUT_LIMIT
    names = model, str(settings.extra.get("base_model"))
    return Route(
        model=model,
        provider=provider,
        api="responses" if responses else "chat",
        output_limit=settings.max_output_tokens or min(usual, largest),
        largest_output_limit=largest,
        claude=any(map(is_claude, names)),
        needs_thinking_budget=any(map(_BEFORE_ADAPTIVE_THINKING.search, names)),
        entry=entry,
    )


def entry_of(model: str, settings: LlmSettings) -> Mapping[str, Any]:
    """`llm.extra.base_model` says which model a deployment with a name of its own serves."""
    base_model = settings.extra.get("base_model")
    entry = catalog_entry(model)
    return entry if entry.get("listed") or not base_model else catalog_entry(model, str(base_model)) or entry


def address_of(model: str, settings: LlmSettings, access: Access) -> str | None:
    return settings.extra.get("api_base") or settings.extra.get("base_url") or access.base(model)


def _needs_responses(model: str, entry: Mapping[str, Any], settings: LlmSettings, access: Access) -> bool:
    """OpenAI's chat completions carry no reasoning from one call to the next. Other servers may have nothing else."""
    elsewhere = address_of(model, settings, access) or os.getenv("OPENAI_BASE_URL") or os.getenv("OPENAI_API_BASE")
    is_openais = entry.get("listed") or not elsewhere
    # The catalog says that the `-chat` models reason, but they refuse a request for that reasoning.
    reasons = entry.get("supports_reasoning") and "-chat" not in entry["key"]
    return entry.get("mode") == "responses" or bool(is_openais and reasons)
