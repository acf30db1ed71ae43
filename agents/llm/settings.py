"""The `llm` table of a scenario."""

from typing import Annotated, Any, Literal

from pydantic import Field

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
    input_price: Money | None = None
    """Dollars per million tokens, for a model that litellm has no price for."""
    output_price: Money | None = None
    extra: dict[str, Any] = {}
    """Passed to the provider. Only the command line, Python or an experiment file can set it."""
