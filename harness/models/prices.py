"""What a model's tokens cost."""

import math
import re
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Any

from ...agents.llm.settings import LlmSettings
from .meter import ModelCall
from .parsing import at, count_in
from .routes import entry_of

_LONG_PROMPT = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")


@dataclass(frozen=True, slots=True)
class Prices:
    """Dollars per million tokens."""

    input: float
    cached: float
    """Input read from the provider's cache."""
    cache_write: float
    """Input written to it. The same as `input` where that costs nothing more."""
    output: float

    def cost(self, input_tokens: int, output_tokens: int, cached: int = 0, written: int = 0) -> float:
        """In dollars. `input_tokens` includes those that were read from the cache or written to it."""
        cached = min(cached, input_tokens)
        written = min(written, input_tokens - cached)
        fresh = input_tokens - cached - written
        prompt = fresh * self.input + cached * self.cached + written * self.cache_write
        return (prompt + output_tokens * self.output) / 1e6


def prices_of(model: str, settings: LlmSettings, input_tokens: int = 0) -> Prices | None:
    """The user's prices, or else litellm's. Some models charge more for a prompt of very many `input_tokens`."""
    listed = _listed(entry_of(model, settings), input_tokens)
    if settings.input_price is None or settings.output_price is None:
        return listed
    price = settings.input_price
    read, write = (listed.cached / listed.input, listed.cache_write / listed.input) if listed else (1, 1)
    cached = price * read if settings.cached_input_price is None else settings.cached_input_price
    given = Prices(price, cached, price * write, settings.output_price)
    return Prices(*map(max, astuple(given), astuple(listed))) if listed and settings.prices_from_file else given


def cost_of(call: ModelCall, settings: LlmSettings, by_litellm: float | None = None) -> float | None:
    """What the provider says that it charged, or else what the prices make it. None if there are none."""
    if (reported := _reported(call.reply)) is not None:
        return reported
    # litellm also knows of regional and service tiers.
    if by_litellm and _is_cost(by_litellm) and not call.estimated and settings.input_price is None:
        return by_litellm
    prices = prices_of(call.model, settings, call.input_tokens)
    written = count_in(call.reply, "prompt_tokens_details", "cache_creation_tokens")
    return prices.cost(call.input_tokens, call.output_tokens, call.cached_tokens, written) if prices else None


def _listed(entry: Mapping[str, Any], input_tokens: int) -> Prices | None:
    tiers = [(int(found[2]) * 1000, found[1]) for key in entry if entry[key] and (found := _LONG_PROMPT.fullmatch(key))]
    _, tier = max((each for each in tiers if input_tokens > each[0]), default=(0, ""))

    def rate(key: str) -> float:
        return round((entry.get(key + tier) or entry.get(key) or 0) * 1e6, 10)

    # litellm prices the models that it does not know at zero.
    if not (price := rate("input_cost_per_token")):
        return None
    cached, write = rate("cache_read_input_token_cost"), rate("cache_creation_input_token_cost")
    return Prices(price, cached or price, max(write, price), rate("output_cost_per_token"))


def _reported(reply: dict[str, Any] | None) -> float | None:
    """The cost that OpenRouter reports. With the user's own provider key, it lists its fee and the bill separately."""
    usage = at(reply, "usage") or at(reply, "unusable", "usage")
    fee, upstream = at(usage, "cost"), at(usage, "cost_details", "upstream_inference_cost")
    if not _is_cost(fee):
        return None
    return fee + upstream if at(usage, "is_byok") and _is_cost(upstream) else fee


def _is_cost(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < math.inf
