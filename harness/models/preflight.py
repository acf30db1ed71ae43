"""Refusing a model that could not be reached, or a budget that could not be kept, before anything is spent."""

from importlib import import_module

from ...agents.llm.settings import LlmSettings
from ...market.errors import InputError
from .access import Access, is_unencrypted
from .options import SMALLEST_THINKING_BUDGET, thinking_budget
from .prices import prices_of
from .provider import litellm, missing_keys
from .routes import Route, address_of, route_of

_PACKAGES = {
    "vertex_ai": ("google.auth", "google-auth"),
    "vertex_ai_beta": ("google.auth", "google-auth"),
    "bedrock": ("boto3", "boto3"),
    "sagemaker": ("boto3", "boto3"),
    "sagemaker_chat": ("boto3", "boto3"),
}
"""By provider, the module that signs its requests and the package that has it."""
_KEYLESS_PROVIDERS = {*_PACKAGES, "azure", "azure_ai", "watsonx"}
"""These find credentials without an API key, so a placeholder key would not stop them from being sent."""


def check_model(model: str, settings: LlmSettings, access: Access, budget: float | None) -> Route:
    route = route_of(model, settings, access)
    _check_package(model, route)
    _check_key(model, route, settings, access)
    if model != settings.embedding_model:
        _check_effort(model, route, settings)
    if budget is not None and prices_of(model, settings) is None:
        raise InputError(
            f"--budget: {model} has no known price, so a budget cannot be kept. Give its dollars per million "
            "tokens with --set llm.input_price=... --set llm.output_price=..."
        )
    return route


def _check_package(model: str, route: Route) -> None:
    if route.provider in _PACKAGES:
        module, package = _PACKAGES[route.provider]
        try:
            import_module(module)
        except ImportError:
            raise InputError(f"--seat {model}: This provider needs a package. Run: pip install {package}") from None


def _check_key(model: str, route: Route, settings: LlmSettings, access: Access) -> None:
    address, has_key = address_of(model, settings, access), access.key(model) or "api_key" in settings.extra
    if address and is_unencrypted(address) and route.provider in _KEYLESS_PROVIDERS and not has_key:
        raise InputError(
            f"--api-base: {model} would send its credentials unencrypted. Use https, or name a key with --api-key-env."
        )
    if not (address or has_key or settings.extra) and (missing := missing_keys(model)):
        raise InputError(
            f"--seat {model}: No key was found. Set {' and '.join(missing)}, or pass --api-key-env or --api-base."
        )


def _check_effort(model: str, route: Route, settings: LlmSettings) -> None:
    if thinking_budget(route, settings) >= route.output_limit:
        raise InputError(
            f"llm.max_output_tokens: {model} needs more than {SMALLEST_THINKING_BUDGET} to think. "
            "Raise it, or leave out llm.reasoning_effort."
        )
    if settings.reasoning_effort and route.provider in ("gemini", "vertex_ai") and not route.claude:
        # litellm reports an effort that Gemini lacks as a broken connection, which would be retried for minutes.
        name = model.removeprefix(f"{route.provider}/")
        try:
            litellm.get_optional_params(
                model=name, custom_llm_provider=route.provider, reasoning_effort=settings.reasoning_effort
            )
        except Exception:
            raise InputError(f"llm.reasoning_effort: {model} has no effort {settings.reasoning_effort!r}.") from None
