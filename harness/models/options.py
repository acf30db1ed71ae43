"""The arguments of one litellm call, with each provider's peculiarities."""

from typing import Any

from ...agents.llm.gateway import Message, Request
from ...agents.llm.settings import LlmSettings
from .access import Access, is_unencrypted
from .provider import litellm, missing_keys
from .routes import Route, address_of

SMALLEST_THINKING_BUDGET = 1_024

_CACHE_BREAKPOINTS = [{"location": "message", "role": "system"}, {"location": "message", "index": -1}]
_RESPONSES = {"include": ["reasoning.encrypted_content"], "store": False}
"""The reasoning comes back with each reply, so that nothing need be stored at OpenAI."""


def options_for(
    request: Request, route: Route, access: Access, messages: list[Message], output_limit: int, summaries: bool
) -> dict[str, Any]:
    """`summaries` is whether to ask for summaries of the model's reasoning."""
    settings = request.settings
    options = {"model": route.model, "max_retries": 0, **_address_and_key(request.model, settings, access)}
    if request.role == "embedding":
        return _drop_none(options | {"input": [messages[0]["content"]]})
    options |= {
        "messages": messages,
        "tools": [_tool_for(route, tool) for tool in request.tools] or None,
        # `auto` is every provider's default, and litellm refuses the parameter for some models that it does not know.
        "tool_choice": "required" if request.tools and settings.tool_choice == "required" else None,
        # An Azure deployment's name need not show that it is a reasoning model, and those refuse `max_tokens`.
        "max_completion_tokens" if route.provider == "azure" else "max_tokens": output_limit,
        "temperature": settings.temperature,
        # Other servers would be sent the marks too, and some refuse them.
        "cache_control_injection_points": _CACHE_BREAKPOINTS if route.claude and request.tools else None,
    }
    if not settings.extra.keys() & {"thinking", "thinkingConfig", "reasoning_effort"}:
        options |= reasoning_options(route, settings, summaries)
    if route.provider == "ollama_chat":
        # Ollama silently cuts a prompt that is longer than this, and the window is only an estimate.
        options["num_ctx"] = settings.context_tokens + max(output_limit, settings.context_tokens // 2)
    if route.provider not in ("openai", "azure"):
        return _drop_none(options) | settings.extra
    if route.api == "responses":
        return _drop_none(options) | settings.extra | {"extra_body": _RESPONSES | settings.extra.get("extra_body", {})}
    # Otherwise litellm changes the API for some names and efforts.
    return _drop_none(options) | {"_skip_responses_api_bridge": True} | settings.extra


def reasoning_options(route: Route, settings: LlmSettings, summaries: bool) -> dict[str, Any]:
    """Asking for summaries never turns on reasoning that would otherwise be off."""
    effort, entry = settings.reasoning_effort, route.entry
    if budget := thinking_budget(route, settings):
        return {"thinking": {"type": "enabled", "budget_tokens": budget}}
    if summaries and effort != "none" and entry.get("supports_reasoning"):
        if route.api == "responses" and route.provider in ("openai", "azure"):
            return {"reasoning_effort": _drop_none({"effort": effort, "summary": "auto"})}
        # With an effort, litellm asks Claude and Gemini for summaries itself.
        if not effort and route.claude and (entry.get("thinking_always_on") or entry.get("thinking_on_by_default")):
            return {"thinking": {"type": "adaptive", "display": "summarized"}} if _takes_thinking(route) else {}
        if not effort and route.provider in ("gemini", "vertex_ai") and "gemini" in route.model:
            return {"thinking": {"type": "enabled"}}
    return _drop_none({"reasoning_effort": effort})


def thinking_budget(route: Route, settings: LlmSettings) -> int:
    """litellm's token budget for the reasoning effort, capped to leave room for the answer. 0 if none is needed."""
    if not (route.needs_thinking_budget and _takes_thinking(route)) or settings.reasoning_effort in (None, "none"):
        return 0
    thinking: Any = litellm.AnthropicConfig.map_reasoning_effort(settings.reasoning_effort, route.model, route.provider)
    return max(SMALLEST_THINKING_BUDGET, min(thinking["budget_tokens"], route.output_limit * 3 // 4))


def _takes_thinking(route: Route) -> bool:
    """Whether the API has Anthropic's `thinking` parameter. A router has its own way to ask."""
    return route.provider in ("anthropic", "bedrock", "vertex_ai", "azure_ai")


def _address_and_key(model: str, settings: LlmSettings, access: Access) -> dict[str, str | None]:
    """Given no key, litellm sends the provider's usual one. A server that needs none is sent a placeholder."""
    address, key = address_of(model, settings, access), access.key(model)
    if address and not key and (is_unencrypted(address) or missing_keys(model)):
        key = "none"
    return {"api_base": access.base(model), "api_key": key}


def _tool_for(route: Route, tool: dict[str, Any]) -> dict[str, Any]:
    function = dict(tool["function"])
    if route.api == "responses" or route.provider == "azure" or (route.provider == "openai" and route.entry):
        # In strict mode, which is the default on the Responses API, every optional argument becomes required.
        function["strict"] = False
    elif "gemini" in route.model:
        # Gemini's own schema language has no object without properties.
        schema = function.pop("parameters")
        if any(each.get("type") == "object" and "properties" not in each for each in schema["properties"].values()):
            # A union at the root makes litellm send plain JSON Schema, which does have them.
            schema = schema | {"anyOf": [{"type": "object"}]}
        function |= {"parameters": schema} if schema["properties"] else {}
    return tool | {"function": function}


def _drop_none(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
