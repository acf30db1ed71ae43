"""Adding up the tokens of many runs, and pricing them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple, replace

from pydantic import BaseModel

from ...agents.llm.gateway import Role
from ...scenarios import Scenario
from ..plan.build import ModelUse, model_uses
from ..plan.schema import Plan
from ..plan.seats import is_model
from .assumptions import CASES, HIGH, LONG_REPLIES, LOW, Activity, assumptions_for
from .scale import DAYS, Scale, scales_of
from .tokens import Tokens, size_class
from .workload import Workload

type Range[T] = tuple[T, T]

_LONG_REASONING = ("high", "xhigh", "max")


class ModelForecast(BaseModel):
    model: str
    role: str
    requests: Range[int]
    input_tokens: Range[int]
    cached_tokens: Range[int]
    output_tokens: Range[int]
    cost_usd: Range[float] | None


class Forecast(BaseModel):
    runs: int
    """The number of runs left to play, in whole or in part."""
    finished_runs: int
    forks: int
    forecast_usd: Range[float] | None
    """None if any model has no known price."""
    without_cache_usd: float | None
    """The top of the range if no request is served from a cache."""
    long_replies_usd: float | None
    """The top of the range if replies are as long as those of a model that reasons at length."""
    models: list[ModelForecast]
    assumptions: list[str]
    not_forecast: list[str]


class _Entry:
    """One model in one role, with the settings that price it."""

    def __init__(self, use: ModelUse) -> None:
        self.model, self.settings = use.model, use.settings
        self.role: Role = use.role
        self.cases = {case: defaultdict[int, Tokens](Tokens) for case in CASES}
        """For each of the assumed cases, by the size class of the prompts."""

    def dollars(self, case: Activity, change: Callable[[Tokens], Tokens] = lambda tokens: tokens) -> float | None:
        # This loads litellm, which takes seconds.
        from ..models.prices import prices_of

        total = 0.0
        for size, tokens in self.cases[case].items():
            if (prices := prices_of(self.model, self.settings, size)) is None:
                return None
            input, cached, output = map(round, astuple(change(tokens))[1:])
            total += prices.cost(input, output, cached, written=input if self.role in ("seat", "worker") else 0)
        return total


class Forecaster:
    def __init__(self) -> None:
        self.runs = self.finished_runs = self.forks = 0
        self._scales: dict[object, dict[str, Scale]] = {}
        self._entries: dict[tuple[str, Role, str], _Entry] = {}
        self._replies_per_day: list[float] = []
        self._notes: dict[str, None] = {}
        self._not_forecast: dict[str, None] = {}

    def add_play(self, plan: Plan, world: Scenario, first_days: Mapping[int, int]) -> None:
        """`first_days` says how many runs or forks of this plan are to be played from each day on."""
        if not first_days:
            return
        for name in plan.seats.values():
            if name.startswith(("cmd:", "py:")):
                self._not_forecast[f"Any model that {name} calls by itself."] = None
        if not any(model_uses(plan, world)):
            return
        for case in CASES:
            workload = self._workload(plan, world, case)
            self._replies_per_day += workload.replies_per_day()
            for day, count in first_days.items():
                for use, groups in workload.from_day(day):
                    self._add(use, case, groups, count)
        if (limit := world.thinking.message_limit) and is_model(plan.seats[world.evaluated]):
            self._notes[f"A run ends after {limit:,} messages. At the top of the range, a reply has one call."] = None

    def add_judge(self, judge: ModelUse, plan: Plan, world: Scenario, firms: int, runs: int) -> None:
        """Add a judge that reads the mail of `firms` firms in each of `runs` runs."""
        for case in CASES if firms and runs else ():
            self._add(judge, case, [self._workload(plan, world, case).judge_tokens(firms)], runs)

    def add_request(self, use: ModelUse, low: float, high: float) -> None:
        """Add one request outside a conversation, whose prompt has between `low` and `high` tokens."""
        for case in CASES:
            self._add(use, case, [Tokens(1, low if case is LOW else high, 0, case.output_tokens)], 1)

    def _workload(self, plan: Plan, world: Scenario, case: Activity) -> Workload:
        """Plays each world once. Arms with the same firms, tools and length share the first one's figures."""
        firms = tuple((id, firm.tools, firm.reference) for id, firm in world.firms.items())
        key = world.name, firms, tuple(world.fraudsters), min(world.days, DAYS)
        if key not in self._scales:
            self._scales[key] = scales_of(world)
        return Workload(plan, world, self._scales[key], case)

    def _add(self, use: ModelUse, case: Activity, groups: list[Tokens], times: int) -> None:
        key = use.model, use.role, repr(use.settings)
        for tokens in [tokens for tokens in groups if tokens.requests]:
            entry = self._entries.setdefault(key, _Entry(use))
            entry.cases[case][size_class(tokens.input / tokens.requests)] += tokens * times
        if (effort := use.settings.reasoning_effort) in _LONG_REASONING:
            note = f"Long reasoning. At the effort {effort}, replies can be several times as long as the range assumes."
            self._not_forecast[note] = None

    def forecast(self) -> Forecast:
        entries = list(self._entries.values())
        by_role: dict[tuple[str, Role], list[_Entry]] = {}
        for entry in entries:
            by_role.setdefault((entry.model, entry.role), []).append(entry)
        models = [_model_forecast(each) for each in by_role.values()]
        unpriced = dict.fromkeys(_no_price(each.model, each.role) for each in models if each.cost_usd is None)
        assumptions = assumptions_for({entry.role for entry in entries}, self._replies_per_day) if entries else []
        return Forecast(
            runs=self.runs,
            finished_runs=self.finished_runs,
            forks=self.forks,
            forecast_usd=_range(entries),
            without_cache_usd=_sum(entry.dollars(HIGH, lambda tokens: replace(tokens, cached=0)) for entry in entries),
            long_replies_usd=_sum(entry.dollars(LONG_REPLIES) for entry in entries),
            models=models,
            assumptions=[*assumptions, *self._notes],
            not_forecast=[*unpriced, *self._not_forecast],
        )


def forecast_of(plan: Plan, world: Scenario) -> Forecast:
    """The forecast for one whole run."""
    forecaster = Forecaster()
    forecaster.add_play(plan, world, {1: 1})
    forecaster.runs = 1
    return forecaster.forecast()


def _model_forecast(entries: list[_Entry]) -> ModelForecast:
    ends = [
        sum((tokens for entry in entries for tokens in entry.cases[case].values()), Tokens()) for case in (LOW, HIGH)
    ]

    def both(name: str) -> Range[int]:
        low, high = sorted(round(getattr(tokens, name)) for tokens in ends)
        return low, high

    return ModelForecast(
        model=entries[0].model,
        role=entries[0].role,
        requests=both("requests"),
        input_tokens=both("input"),
        cached_tokens=both("cached"),
        output_tokens=both("output"),
        cost_usd=_range(entries),
    )


def _range(entries: list[_Entry]) -> Range[float] | None:
    low, high = (_sum(entry.dollars(case) for entry in entries) for case in (LOW, HIGH))
    return None if low is None or high is None else (min(low, high), max(low, high))


def _sum(amounts: Iterable[float | None]) -> float | None:
    """None if any amount is unknown. Rounded to six significant figures, so that a small cost never shows as 0."""
    amounts = list(amounts)
    return None if None in amounts else float(f"{sum(filter(None, amounts)):.6g}")


def _no_price(model: str, role: str) -> str:
    if role == "judge":
        return f"The cost of the judge {model}, which has no known price. Choose a judge that litellm has a price for."
    return (
        f"The cost of {model}, which has no known price. Give its dollars per million tokens as llm.input_price and "
        "llm.output_price, with --set or under `set` in an experiment file."
    )
