"""litellm, with its downloads and logging turned off. Importing it takes seconds, so do so only to use a model."""

import logging
import os
import warnings
from collections.abc import Mapping
from functools import cache
from typing import Any

# Before the import: no fetching of price lists or tokenizers, and no reading of .env files.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
warnings.filterwarnings("ignore", message=".*`ReadOnly` qualifier|Pydantic serializer warnings")

import litellm
from litellm.responses.bridge_check import responses_api_bridge_check
from litellm.utils import get_model_info_helper

from ...market.errors import InputError
from ..plan.seats import not_a_policy

litellm.suppress_debug_info = True
# Its log could show a key, and all that matters reaches us as an exception.
logging.getLogger("LiteLLM").disabled = True


@cache
def provider_of(model: str) -> str:
    providers = [str(getattr(each, "value", each)) for each in litellm.provider_list]
    if "://" in model:
        raise InputError(f"{model[:100]}: A model's name cannot hold an address. Use --api-base.")
    prefix, _, name = model.partition("/")
    if name and prefix in providers:
        return prefix
    if provider := litellm.model_cost.get(model, {}).get("litellm_provider"):
        # The catalog also names groups of one provider's models, such as `vertex_ai-language-models`.
        return provider.partition("-")[0].removesuffix("_converse") if provider not in providers else provider
    raise not_a_policy(model, providers)


@cache
def catalog_entry(model: str, base_model: str | None = None) -> Mapping[str, Any]:
    """What litellm knows of a model, or infers from its name. No server is asked. `listed` tells the two apart."""
    provider = provider_of(model)
    name = (base_model or model).removeprefix(f"{provider}/").removeprefix("responses/")
    try:
        entry = dict(get_model_info_helper(name, provider, catalog_only=True))
    except litellm.exceptions.ModelNotMappedError:
        return {}
    return entry | {"listed": entry["key"] in litellm.model_cost}


def missing_keys(model: str) -> list[str]:
    return [name for name in litellm.validate_environment(model)["missing_keys"] if name.endswith("_API_KEY")]


def chooses_responses(model: str, effort: str | None) -> bool:
    """Whether litellm, left to itself, sends this model's requests with tools to a Responses API."""
    provider, tools = provider_of(model), [{"type": "function", "function": {}}]
    name = model.removeprefix(f"{provider}/")
    info, _ = responses_api_bridge_check(name, provider, tools=tools, reasoning_effort=effort)
    return info.get("mode") == "responses"


def send(options: dict[str, Any]) -> tuple[dict[str, Any], float | None]:
    """One attempt. Returns the raw reply, and litellm's figure for its cost."""
    if provider_of(model := options["model"]).startswith("ollama"):
        # litellm asks the default address, whatever --api-base says, about any Ollama model that is not in its catalog.
        litellm.model_cost.setdefault(model, {"litellm_provider": provider_of(model), "mode": "chat"})
    response: Any = litellm.embedding(**options) if "input" in options else litellm.completion(**options)
    return response.model_dump(exclude_none=True, warnings=False), response._hidden_params.get("response_cost") or None
