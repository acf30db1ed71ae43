"""The `llm` table of a scenario."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ...market.schema import Count, Money, Section


class LlmSettings(Section):
    context_tokens: Annotated[int, Field(ge=500, le=10_000_000)] = 30_000
    """The most that a prompt may hold, briefing and tools included."""
    max_output_tokens: Count = 4_096
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh"] | None = None
    tool_choice: Literal["auto", "required"] = "auto"
    nudges: Annotated[int, Field(ge=0, le=100)] = 2
    """Reminders in a row to a model that calls no tool, before its day is ended for it."""
    request_timeout: Annotated[float, Field(gt=0, le=86_400)] = 600
    """Seconds to wait for one reply."""
    input_price: Money | None = None
    """Dollars per million tokens, for a model that litellm has no price for."""
    output_price: Money | None = None
    extra: dict[str, Any] = {}
    """Passed to the provider. Only the command line, Python or an experiment file can set it."""

    @model_validator(mode="after")
    def _both_prices_or_neither(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("Set both `input_price` and `output_price`, or neither")
        return self
