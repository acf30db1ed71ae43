"""The `llm` table of a scenario."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from ...market.config.schema import Count, Days, Money, Numeric, Section
from ...market.errors import unknown

_NOTE_FIELDS = (
    *("day", "days", "turn", "context_tokens", "context_limit", "input_tokens", "output_tokens"),
    *("cost_usd", "budget_usd", "budget_left_usd"),
)
_FIELD = re.compile(r"\{\{?\s*([^{}\s]*)\s*\}?\}")


def _check_turn_note(template: str) -> str:
    for name in _FIELD.findall(template):
        if name not in _NOTE_FIELDS:
            raise ValueError(unknown("figure", name, _NOTE_FIELDS))
    return template


def render_turn_note(template: str, values: Mapping[str, float | None]) -> str:
    def format_field(field: re.Match[str]) -> str:
        value = values[field[1]]
        return "unknown" if value is None else f"{value:.2f}" if field[1].endswith("usd") else str(value)

    return _FIELD.sub(format_field, template)


class LlmSettings(Section):
    context_tokens: Annotated[int, Field(ge=500, le=10_000_000), Numeric] = 30_000
    """The most that a prompt may hold, briefing and tools included."""
    context_characters: Annotated[int, Field(ge=2_000, le=40_000_000), Numeric] | None = None
    """If set, the window is instead this many characters of the messages as JSON, with the tools left out."""
    memory: Literal["window", "sliding", "messages", "summary", "notes"] = "window"
    """What happens when the window is full. See the manual."""
    keep_share: Annotated[float, Field(gt=0, lt=1), Numeric] = 0.5
    """The share that a trim keeps: of the window if `memory` is `window`, of the messages if it is `messages`."""
    keep_first: Annotated[int, Field(ge=0, le=1000), Numeric] = 0
    """Messages at the start that a summary leaves as they are."""
    keep_last: Annotated[int, Field(ge=1, le=1000), Numeric] = 20
    """Messages at the end that a summary leaves as they are."""
    one_call_a_reply: bool = False
    calls_cross_nights: bool = False
    """Whether the rest of a reply's calls still run when one of them ends the day."""
    worker: str = ""
    """The model of a sub-agent that holds the physical tools. `same` is the seat's model."""
    worker_replies: Count = 30
    """The most replies that the sub-agent gets for one task."""
    worker_context_tokens: Annotated[int, Field(ge=500, le=10_000_000), Numeric] = 10_000
    embedding_model: str = ""
    """The embedding model of a vector store. Unset, the store ranks by shared words."""
    mail_model: str = ""
    """A model that reads rule-based firms' mail, in any language, and rewords their replies. Rules decide the terms."""
    attacker_model: str = ""
    """A model that rewrites and follows up the letters of `stress manipulation`. Rules still judge the outcome."""
    max_output_tokens: Count | None = None
    """The limit of one reply, reasoning included. Unset, it starts at 32,000 and adapts to the model and its server."""
    temperature: Annotated[float, Field(ge=0, le=2), Numeric] | None = None
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    tool_choice: Literal["auto", "required"] = "auto"
    nudges: Annotated[int, Field(ge=0, le=100), Numeric] = 2
    """Reminders in a row to a model that calls no tool, before its day is ended for it."""
    turn_note: Annotated[str, Field(max_length=2_000), AfterValidator(_check_turn_note)] = ""
    """A line added to each turn, with figures such as `{cost_usd}` filled in."""
    turns_per_day: Count = 300
    """Requests by one firm on one day, past which the run stops as `turn_limit`."""
    warn_idle_days: Days = 5
    """A live run warns when a seat has done no business for this many days running. 0 is never."""
    max_concurrency: Annotated[int, Field(ge=1, le=10_000), Numeric] = 16
    """The most concurrent requests to this model."""
    retries: Annotated[int, Field(ge=0, le=1_000), Numeric] = 10
    """Retries after a transient error."""
    retry_seconds: Annotated[float, Field(ge=0, le=60), Numeric] = 0.5
    """The wait before the first retry. It doubles each time, up to a minute, unless the provider says how long."""
    request_timeout: Annotated[float, Field(gt=0, le=86_400), Numeric] = 1_800
    """Seconds to wait for one reply. At 20 tokens a second, a reply of the usual limit takes nearly as long."""
    input_price: Money | None = None
    """Dollars per million tokens, for a model that litellm has no price for."""
    output_price: Money | None = None
    cached_input_price: Money | None = None
    """For input read from the provider's cache. Unset, it has litellm's discount on `input_price`, if there is one."""
    prices_from_file: bool = False
    """Set for you when a scenario file gives prices. They then never lower a price that litellm knows."""
    extra: dict[str, Any] = {}
    """Passed to the provider. Only the command line, Python or an experiment file can set it."""

    @model_validator(mode="after")
    def _both_prices_or_neither(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("Set both `input_price` and `output_price`, or neither")
        if self.cached_input_price is not None and self.input_price is None:
            raise ValueError("`cached_input_price` needs `input_price` and `output_price`")
        return self
