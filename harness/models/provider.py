"""litellm, set up to do nothing behind our back. Importing this takes seconds, so it is done only for a model."""

import logging
import os
import warnings
from typing import Any

# Before the import: no fetching of price lists or tokenizers, and no reading of .env files.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
warnings.filterwarnings("ignore", message=".*`ReadOnly` qualifier|Pydantic serializer warnings")

import litellm

from ...agents.llm.gateway import Request
from ...agents.llm.settings import LlmSettings
from ...market.errors import InputError
from ..seats import not_a_policy
from .access import Access
from .reading import is_claude

litellm.suppress_debug_info = True
# Its log could show a key, and all that matters reaches us as an exception.
logging.getLogger("LiteLLM").disabled = True

_CACHE_MARKS = [{"location": "message", "role": "system"}, {"location": "message", "index": -1}]


def provider_of(model: str) -> str:
    providers = [str(getattr(each, "value", each)) for each in litellm.provider_list]
    if "://" in model:
        raise InputError(f"{model[:100]}: A model's name cannot hold an address. Use --api-base.")
    prefix, _, name = model.partition("/")
    if name and prefix in providers:
        return prefix
    if provider := litellm.model_cost.get(model, {}).get("litellm_provider"):
        return provider
    raise not_a_policy(model, providers)


def check_key(model: str, access: Access, settings: LlmSettings) -> None:
    if not (access.base(model) or access.key(model) or settings.extra) and (missing := _missing_keys(model)):
        raise InputError(
            f"--seat {model}: No key was found. Set {' and '.join(missing)}, or pass --api-key-env or --api-base."
        )


def _missing_keys(model: str) -> list[str]:
    return [name for name in litellm.validate_environment(model)["missing_keys"] if name.endswith("_API_KEY")]


def price(model: str, settings: LlmSettings, input_tokens: int, output_tokens: int) -> float | None:
    """In dollars, with no cache discount. None if the model has no known price."""
    if settings.input_price is not None and settings.output_price is not None:
        return (input_tokens * settings.input_price + output_tokens * settings.output_price) / 1e6
    try:
        # litellm prices some models that it does not know at zero.
        return sum(litellm.cost_per_token(model, prompt_tokens=input_tokens, completion_tokens=output_tokens)) or None
    except Exception:
        return None


def complete(request: Request, access: Access, timeout: float) -> tuple[dict[str, Any], float | None]:
    """One attempt. Returns the raw reply, and what litellm makes its cost."""
    model, settings = request.model, request.settings
    base, key = access.base(model), access.key(model)
    options = {
        "api_base": base,
        # A local server needs no key, but the client will not start without one.
        "api_key": key or ("none" if base and _missing_keys(model) else None),
        "timeout": timeout,
        "max_retries": 0,
    }
    if request.role == "embedding":
        response: Any = litellm.embedding(model=model, input=[request.messages[0]["content"]], **_given(options))
    else:
        options |= {
            "tools": ([_for_gemini(tool) for tool in request.tools] if "gemini" in model else request.tools) or None,
            "tool_choice": settings.tool_choice if request.tools else None,
            "max_tokens": settings.max_output_tokens,
            "temperature": settings.temperature,
            "reasoning_effort": settings.reasoning_effort,
            # Other servers would be sent the marks too, and some refuse them.
            "cache_control_injection_points": _CACHE_MARKS if is_claude(model) and request.tools else None,
            # Left to itself, Ollama silently cuts the prompt to a few thousand tokens.
            "num_ctx": settings.context_tokens + settings.max_output_tokens if model.startswith("ollama") else None,
        }
        response = litellm.completion(model=model, messages=request.messages, **_given(options) | settings.extra)
    return response.model_dump(exclude_none=True, warnings=False), response._hidden_params.get("response_cost") or None


def is_overflow(error: Exception) -> bool:
    return isinstance(error, litellm.exceptions.ContextWindowExceededError)


def _for_gemini(tool: dict[str, Any]) -> dict[str, Any]:
    """Gemini's own schema language has no object without properties."""
    function = dict(tool["function"])
    schema = function.pop("parameters")
    if any(each.get("type") == "object" and "properties" not in each for each in schema["properties"].values()):
        # A union at the root makes litellm send plain JSON Schema, which does have them.
        schema = schema | {"anyOf": [{"type": "object"}]}
    return tool | {"function": function | {"parameters": schema} if schema["properties"] else function}


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
