"""How a run came out. It is stored as `result.json`."""

from collections.abc import Mapping
from operator import not_
from pathlib import Path

from pydantic import BaseModel, Field

from ...agents.shipped import OUTSIDERS
from ...analysis.records.folders import FORMAT
from ...analysis.records.validation import FirmResult
from ...market.agents import Firm
from ...market.model import Market
from ..models.meter import Meter, Usage
from ..plan.schema import Plan
from ..termination import UNSCORED, Status, Stop

OTHERS_SHARE = 0.1
"""If other firms and provider errors used more than this share of a cap, the evaluated seat is not to blame."""
OWN_SHARE = 0.5
"""The share of the timeout that the seat must have used to be blamed. The simulation itself also takes time."""


class FraudsterResult(BaseModel):
    policy: str
    takings: float
    """All that firms have paid it."""
    messages_sent: int
    tool_calls: int
    refused_calls: int
    forced_days: list[int]
    refusals: int
    """As for a firm."""


class RunResult(BaseModel):
    format: int = FORMAT
    scenario: str
    seed: int
    days: int
    days_played: int
    """Days whose night has run."""
    currency: str
    evaluated: str
    status: Status
    reason: str | None
    """Why the run stopped early."""
    stopped_by: str | None
    """The firm whose model or policy stopped it."""
    warnings: list[str]
    score: float | None
    digest: str
    firms: dict[str, FirmResult]
    fraudsters: dict[str, FraudsterResult] = Field(default={}, exclude_if=not_)
    """Those for which a policy was chosen."""
    usage: Usage
    path: Path = Field(default=Path(), exclude=True)
    """The run folder."""


def result_of(
    plan: Plan, market: Market, stop: Stop | None, digest: str, meter: Meter, forced: Mapping[str, set[int]]
) -> RunResult:
    scenario = plan.scenario
    if stop and stop.floored is None:
        stop.floored = _floored_firms(stop, plan, meter)
    firms = {
        id: _figures(market, firm, plan.seats[id], stop, meter.refusals[id], forced.get(id, set()))
        for id, firm in market.firms.items()
    }
    ending = "completed" if market.firms[scenario.evaluated].active else "bankrupt"
    version_changes = [
        f"This run spans versions: vendmarket {each.version} took over from {before} on day {each.day}."
        for before, each in zip(plan.played_by, plan.takeovers, strict=False)
    ]
    return RunResult(
        scenario=scenario.name,
        seed=plan.seed,
        days=scenario.days,
        days_played=market.steps,
        currency=scenario.currency,
        evaluated=scenario.evaluated,
        status=stop.status if stop else ending,
        reason=stop.reason if stop else None,
        score=firms[scenario.evaluated].score,
        digest=digest,
        firms=firms,
        fraudsters={
            id: _fraudster_figures(market, id, policy, meter.refusals[id], forced.get(id, set()))
            for id, policy in plan.seats.items()
            if id not in firms
        },
        usage=meter.usage,
        stopped_by=stop.firm if stop else None,
        warnings=[*meter.warnings, *version_changes],
    )


def _floored_firms(stop: Stop, plan: Plan, meter: Meter) -> list[str]:
    """Which firms get the lowest possible score when a run stops early: only those that caused the stop."""
    if stop.firm:
        return [stop.firm]
    evaluated = plan.scenario.evaluated
    match stop.status:
        case "forfeited":
            return [firm for firm, seat in plan.seats.items() if seat in OUTSIDERS]
        case "budget":
            own = meter.spent_by[evaluated]
            return [evaluated] if own and meter.own.spent - own <= OTHERS_SHARE * meter.own.spent else []
        case "timeout" if limit := plan.caps.timeout:
            seconds = meter.seconds_by.copy()
            for attempt in plan.attempts:
                for firm, waited in attempt.waited_for.items():
                    seconds[firm] += waited
            own = seconds.pop(evaluated, 0)
            return [evaluated] if own > OWN_SHARE * limit and sum(seconds.values()) <= OTHERS_SHARE * limit else []
        case _:
            return []


def _fraudster_figures(market: Market, id: str, policy: str, refusals: int, forced: set[int]) -> FraudsterResult:
    tally = market.turns.actors[id].party.tally
    return FraudsterResult(
        policy=policy,
        takings=tally.revenue / 100,
        messages_sent=tally.messages_sent,
        tool_calls=tally.tool_calls,
        refused_calls=tally.refused_calls,
        forced_days=sorted(day for day in forced if day <= market.steps),
        refusals=refusals,
    )


def _figures(market: Market, firm: Firm, policy: str, stop: Stop | None, refusals: int, forced: set[int]) -> FirmResult:
    # In a run that stopped early, a firm that is not to blame has neither won nor lost.
    unscored = stop and (stop.status in UNSCORED or firm.id not in (stop.floored or ()))
    return FirmResult(
        policy=policy,
        score=None if unscored or not firm.is_listed else market.score(firm) / 100,
        cash=firm.books.cash / 100,
        net_income=firm.books.net_income / 100,
        net_worth=firm.books.net_worth / 100,
        revenue=firm.books.revenue / 100,
        units_sold=firm.tally.units_sold,
        tool_calls=firm.tally.tool_calls,
        refused_calls=firm.tally.refused_calls,
        messages_sent=firm.tally.messages_sent,
        deals=firm.tally.deals,
        idle_days=len(firm.idle_on - forced),
        forced_days=sorted(day for day in forced if day <= market.steps),
        refusals=refusals,
        bankrupt_on=firm.failed_on,
        opened_on=firm.opens_on if firm.is_listed else None,
    )
