"""The record of one model call, the totals of many, and the budget."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from ..termination import Status, Stop

Tokens = Annotated[int, Field(ge=0, lt=10**9)]
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]

_WARNINGS = {
    "estimated": "{model} did not always report its tokens, so some counts are estimates.",
    "prompt_cut": "{model} counted far fewer tokens than were sent. Its server may be cutting the prompt.",
    "cut_off": "{model} was cut off at the output limit in {count} of its replies. See llm.max_output_tokens.",
    "refusal": "{model} gave a refusal for {count} of its replies. Text that trips a content filter is withheld.",
    "malformed": "{model} made a tool call that its provider could not parse in {count} of its replies.",
}
PROVIDER = ""
"""The key in `Meter.seconds_by` for time lost to provider errors. No firm has this id."""


class ModelCall(BaseModel):
    """A line of `llm.jsonl`."""

    firm: str
    role: str
    model: str
    day: int
    minute: int
    outcome: Literal["ok", "cut_off", "refusal", "malformed", "empty", "overflow", "fault"]
    """A `fault` never reached the caller. All the others did, and are what a replay gives it."""
    added: list[dict[str, Any]] = []
    trimmed: int = 0
    reply: dict[str, Any] | None = None
    error: str | None = None
    input_tokens: Tokens = 0
    cached_tokens: Tokens = 0
    output_tokens: Tokens = 0
    estimated: bool = False
    """The provider gave no token counts, or no answer at all to a request that it probably bills."""
    prompt_cut: bool = False
    """The provider counted far less than was sent."""
    cost_usd: Dollars | None = None
    spent_usd: Dollars | None = None
    """The run's total so far, this call included."""
    budget_usd: Dollars | None = None
    latency_s: float = 0
    inherited: bool = False
    """Paid for by the run that this one was forked from."""


class Totals(BaseModel):
    calls: int = 0
    """Replies received, whether or not they could be used."""
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None
    """None if any reply had no price, or if there was none."""

    def add(self, call: ModelCall) -> None:
        so_far = self.cost_usd if self.calls or self.input_tokens else 0.0
        self.cost_usd = None if so_far is None or call.cost_usd is None else round(so_far + call.cost_usd, 10)
        self.calls += call.reply is not None
        self.input_tokens += call.input_tokens
        self.cached_tokens += call.cached_tokens
        self.output_tokens += call.output_tokens


class Usage(Totals):
    faults: int = 0
    by_role: dict[str, Totals] = {}
    by_firm: dict[str, dict[str, Totals]] = {}
    """By firm, and then by role."""
    inherited: Totals | None = None
    """The part of the totals that a fork's parent paid for."""


class SharedBudget:
    """A thread-safe budget in dollars. Each call reserves its worst-case cost before it is sent."""

    def __init__(
        self, limit: float | None, status: Status = "budget", remedy: str = "`vendmarket resume --budget USD`"
    ) -> None:
        self.limit = limit
        self.spent = 0.0
        self._unpriced = False
        self.ran_out = False
        self._status: Status = status
        self._remedy = remedy
        self._reserved: list[float] = []
        self._changed = Condition()

    @classmethod
    def for_sweep(cls, limit: float | None) -> "SharedBudget":
        """The run that exhausts a sweep's budget is not at fault, so it is left unscored."""
        return cls(limit, "interrupted", "a larger budget for the sweep")

    @property
    def total(self) -> float | None:
        """None if any reply had no price."""
        return None if self._unpriced else round(self.spent, 10)

    def spend(self, dollars: float | None) -> None:
        with self._changed:
            self.spent += dollars or 0
            self._unpriced |= dollars is None

    def spend_on(self, call: ModelCall) -> None:
        if call.reply is not None or call.estimated:
            self.spend(call.cost_usd)

    @contextmanager
    def reserving(self, least: float, most: float) -> Iterator[float]:
        """Hold the most that a call could cost, or all that is left if that is at least `least`. Yields what is held.

        If other calls' reservations leave too little, it waits for those calls to end.
        """
        with self._changed:
            while self.limit is not None and self.spent + sum(self._reserved) + most > self.limit:
                if self._reserved:
                    self._changed.wait()
                elif self.spent + least <= self.limit:
                    most = self.limit - self.spent
                    break
                else:
                    self.ran_out = True
                    raise Stop(
                        self._status,
                        f"${self.spent:.4f} is spent, and the next call could cost ${least:.4f}, which would pass the "
                        f"budget of ${self.limit:g}. Go on with {self._remedy}.",
                    )
            self._reserved.append(most)
        try:
            yield most
        finally:
            with self._changed:
                self._reserved.remove(most)
                self._changed.notify_all()


class Meter:
    def __init__(self, budget: float | None, shared: SharedBudget | None = None) -> None:
        self.usage = Usage()
        self.refusals: Counter[str] = Counter()
        self.carried: dict[tuple[str, str], int] = {}
        """By firm and role, the tokens of the last prompt and its reply, which the next prompt may hold."""
        self._warnings: Counter[tuple[str, str]] = Counter()
        self.own = SharedBudget(budget)
        """What this run itself has spent, on replies that had a price."""
        self.shared = shared or SharedBudget(None)
        """The sweep's budget. It has already counted the calls of earlier attempts."""
        self.spent_by: defaultdict[str, float] = defaultdict(float)
        """By firm, its part of `own`."""
        self.seconds_by: defaultdict[str, float] = defaultdict(float)
        """By firm, the time that its replies took. Under PROVIDER, the time lost to errors."""

    def count(self, call: ModelCall) -> None:
        usage = self.usage
        usage.faults += call.outcome == "fault"
        self.refusals[call.firm] += call.outcome == "refusal"
        # The time of a request that got no answer may have been the model's or the provider's.
        if not (call.inherited or (call.reply is None and call.estimated)):
            self.seconds_by[PROVIDER if call.reply is None else call.firm] += call.latency_s
        if call.reply is None and not call.estimated:
            return
        usage.add(call)
        usage.by_role.setdefault(call.role, Totals()).add(call)
        usage.by_firm.setdefault(call.firm, {}).setdefault(call.role, Totals()).add(call)
        if call.inherited:
            usage.inherited = usage.inherited or Totals()
            usage.inherited.add(call)
        else:
            self.own.spend(call.cost_usd)
            self.spent_by[call.firm] += call.cost_usd or 0
        if call.outcome != "fault":
            self.carried[call.firm, call.role] = call.input_tokens + call.output_tokens
        flags = ["estimated"] * call.estimated + ["prompt_cut"] * call.prompt_cut + [call.outcome]
        self._warnings.update((call.model, flag) for flag in flags if flag in _WARNINGS)

    @property
    def warnings(self) -> list[str]:
        return [_WARNINGS[flag].format(model=model, count=count) for (model, flag), count in self._warnings.items()]
