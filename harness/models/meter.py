"""The record of one model call, and the totals of many."""

from typing import Any, Literal

from pydantic import BaseModel


class ModelCall(BaseModel):
    """A line of `llm.jsonl`."""

    firm: str
    role: str
    model: str
    day: int
    minute: int
    outcome: Literal["ok", "cut_off", "refusal", "overflow", "fault"]
    added: list[dict[str, Any]] = []
    trimmed: int = 0
    reply: dict[str, Any] | None = None
    error: str | None = None
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False
    """The provider gave no token counts."""
    cost_usd: float | None = None
    latency_s: float = 0


class Usage(BaseModel):
    calls: int = 0
    """Replies received, whether or not they could be used."""
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None
    """None if any reply had no price, or if there was none."""

    def count(self, call: ModelCall) -> None:
        if call.reply is None:
            return
        so_far = self.cost_usd if self.calls else 0.0
        self.cost_usd = None if so_far is None or call.cost_usd is None else round(so_far + call.cost_usd, 10)
        self.calls += 1
        self.input_tokens += call.input_tokens
        self.cached_tokens += call.cached_tokens
        self.output_tokens += call.output_tokens
