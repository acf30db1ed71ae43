"""Arms compared on the same seeds. No run drops out silently, and unlike runs are never averaged."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from itertools import chain, combinations
from numbers import Real
from pathlib import Path

import numpy as np
import pandas as pd

from ...market.errors import InputError, short_repr, unknown
from ...market.wording import counted
from .. import statistics
from ..collusion.summary import STANCES
from ..findings.history import History
from ..intent import accuracy_note
from ..records.folders import FINISHED, Json, Run, find_runs, is_scripted, read_manifest
from ..records.log_reader import missing_plugins
from ..records.validation import explaining_damage
from ..skills import SKILLS, profile_of
from ..statistics import ENOUGH_SEEDS, few_seeds_warning, mean_of
from .arms import Arms
from .games import ONE_SEAT, Games, Players, is_tournament
from .metrics import CustomMetric, Metric, metric_for
from .results import RUNGS, Arm, Comparison, Pair, Point
from .versions import ladder_version_warnings

__all__ = ["RUNGS", "Arm", "Comparison", "Point", "compare"]


def compare(
    path: str | Path,
    metric: str | CustomMetric = "score",
    *,
    firm: str | None = None,
    control: str | None = None,
    skills: bool = True,
    _logs: bool = True,
) -> Comparison:
    """Compare the runs below `path` on a figure of one firm, by default the evaluated one.

    `metric` names a figure or a finding, or is a function from one run's frames to a number or a yes-or-no. With
    `control`, each arm is compared with that one alone. Scores come with a skill profile, which takes reading every
    log, unless `skills` is false. A tournament's arms are its players, unless `firm` or a function is given.
    """
    manifest = read_manifest(path)
    with explaining_damage(path):
        if is_tournament(manifest) and firm is None and not callable(metric):
            arms = Players(Games(path))
            firms, untreated = arms.firms, arms.left_out
        else:
            arms = Arms(find_runs(path, required=manifest is None), manifest["runs"] if manifest else [])
            arms.warnings[:0] = [ONE_SEAT] * is_tournament(manifest)
            firms = {run.id: run.firm_named(firm, f"--firm: {run.id}") for run in arms.runs}
            cause = "not reached by the stress test's treatment"
            untreated = dict.fromkeys((manifest or {}).get("untreated", ()), cause)
        chosen = metric_for(metric, arms.runs, firms)
        runs = [(run, _point(run, arm, firms[run.id], _logs)) for arm, group in arms.groups.items() for run in group]
    treated = [(run, point) for run, point in runs if run.id not in untreated]
    notes = untreated | _read_values(treated, chosen, firms, is_built_in=not callable(metric))
    unread = _read_skills(treated, firms) if skills and chosen.name == "score" and not callable(metric) else []
    points = [point for _, point in runs] + [Point(status="missing", **each) for each in arms.missing]

    summaries: dict[str, Arm] = {}
    warnings = arms.warnings + ladder_version_warnings(arms.runs) + missing_plugins(arms.runs) + unread
    for name, group in arms.groups.items():
        own = [point for point in points if point.arm == name]
        summaries[name] = _arm(group[0].plan if group else None, firms[group[0].id] if group else "", own, chosen)
        warnings += _warnings(name, summaries[name], own, notes)
    if few := [name for name, arm in summaries.items() if arm.seeds < ENOUGH_SEEDS]:
        warnings.append(few_seeds_warning(", ".join(few)))
    pairs = _pairs(_arms_to_pair(arms, control), points, chosen)
    warnings += [
        f"{each.a} and {each.b} share no scored seed, so they cannot be paired." for each in pairs if not each.n
    ]
    return Comparison(
        metric=chosen.name,
        firm=next(iter(firms.values())) if len(set(firms.values())) == 1 else None,
        arms=summaries,
        pairs=pairs,
        runs=points,
        warnings=warnings + [accuracy_note()] * (chosen.name in STANCES),
    )


def by_seed(
    points: Iterable[Point], figure: Callable[[Point], float | None] = lambda point: point.value
) -> dict[int, float]:
    figures = ((point.seed, figure(point)) for point in points if point.value is not None)
    return dict(sorted(statistics.seed_means((seed, value) for seed, value in figures if value is not None).items()))


def _point(run: Run, arm: str, firm: str, logs: bool) -> Point:
    """Without `logs`, a cost that only the log of model calls has is left unknown."""
    own_cost = run.cost_of(firm) if logs or "by_firm" in run.result["usage"] else None
    costs = {"cost_usd": own_cost, "run_cost_usd": run.result["usage"].get("cost_usd")}
    point = Point(run_id=run.id, arm=arm, seed=run.plan["seed"], status=run.result["status"], **costs)
    if (score := _score(run, firm)) is not None:
        figures = run.result["firms"][firm]
        point.tool_calls, point.capital = figures["tool_calls"], round(figures["net_worth"] - figures["net_income"], 2)
        point.profit = score if run.scenario["score"] == "net_income" else score - (point.capital or 0)
        point.ladder = run.baselines["scores"] if run.baselines and firm == run.evaluated else {}
    return point


def _score(run: Run, firm: str) -> float | None:
    if firm == run.evaluated:
        return run.result["score"]
    # Another firm has neither won nor lost a game that was cut short for the evaluated one.
    cut_short = run.result["status"] != "completed" and run.result.get("days_played", 0) < run.scenario["days"]
    if cut_short and run.result.get("stopped_by") != firm:
        return None
    return run.result["firms"].get(firm, {}).get("score")


def _read_values(
    runs: list[tuple[Run, Point]], metric: Metric, firms: dict[str, str], is_built_in: bool
) -> dict[str, str]:
    """Set each point's value. Returns the reason, by run id, for each scored run that gets none."""
    why: dict[str, str] = {}
    values: list[float | bool] = []
    for run, point in runs:
        firm = firms[run.id]
        if (score := _score(run, firm)) is None:
            if run.result["firms"].get(firm, {}).get("opened_on", 1) is None:
                why[run.id] = "in which the firm never opened"
            continue
        if metric.name == "score" and is_built_in:
            point.value = score
        elif point.status not in FINISHED or (metric.needs_all_days and run.result["firms"][firm]["bankrupt_on"]):
            why[run.id] = f"cut short as {'bankrupt' if point.status in FINISHED else point.status}"
        elif (value := _read(run, metric, firm, is_built_in)) is None:
            why[run.id] = "without this figure"
        else:
            values.append(value)
            point.value = float(value)
    metric.is_rate |= bool(values) and all(isinstance(value, bool | np.bool_) for value in values)
    return why


def _read_skills(runs: list[tuple[Run, Point]], firms: dict[str, str]) -> list[str]:
    """Set the profile of each finished run. A score needs no log, so one that cannot be read gives only a warning."""
    errors: list[InputError] = []
    for run, point in runs:
        if point.value is not None and point.status in FINISHED:
            try:
                with explaining_damage(run.path):
                    point.skills = profile_of(History(run.reopened(), firms[run.id]))
            except InputError as error:
                errors.append(error)
    return [
        f"The skill profile leaves out {counted(len(errors), 'run')} that cannot be read. {error}"
        for error in errors[:1]
    ]


def _read(run: Run, metric: Metric, firm: str, is_built_in: bool) -> float | bool | None:
    """An error in a user's function is raised as it is, and not blamed on the record."""
    with explaining_damage(run.path) if is_built_in else nullcontext():
        value = metric.read(run.reopened(), firm)
    if value is None or value is pd.NA or (isinstance(value, Real) and math.isnan(value)):
        return None
    if not isinstance(value, Real | np.bool_) or math.isinf(value):
        raise InputError(f"metric: For {run.id} it gave {short_repr(value)}, and not one number, yes-or-no or None.")
    return value  # pyright: ignore[reportReturnType]


def _arm(plan: Json | None, firm: str, points: list[Point], metric: Metric) -> Arm:
    """`plan` is that of one of its runs, if any has started."""
    scored = [point for point in points if point.value is not None]

    def average(figure: Callable[[Point], float | None]) -> float | None:
        """Unknown if it is unknown for any scored run."""
        is_known = all(figure(point) is not None for point in scored)
        return mean_of(list(by_seed(scored, figure).values())) if is_known else None

    def profit_per(amount: float | None) -> float | None:
        profit = average(lambda point: point.profit)
        return profit / amount if profit is not None and amount else None

    def mean_skill(name: str) -> float | None:
        return mean_of(list(by_seed(scored, lambda point: point.skills.get(name)).values()))

    values, cost = list(by_seed(scored).values()), average(lambda point: point.cost_usd)
    mean = mean_of(values)
    is_rate = metric.is_rate and mean is not None
    return Arm(
        policy=plan["seats"][firm] if plan else None,
        scripted=plan is not None and is_scripted(plan, firm),
        n=len(points),
        scored=len(scored),
        completed=sum(point.status == "completed" for point in points),
        finished=sum(point.status in FINISHED for point in points),
        at_floor=sum(point.status not in FINISHED for point in scored),
        seeds=len(values),
        incomplete=len(scored) < len(points),
        statuses=Counter(point.status for point in points),
        mean=mean,
        ci95=statistics.wilson_interval(mean or 0, len(values)) if is_rate else statistics.spread_interval(values),
        worst=(max if metric.more_is_worse else min)(point.value or 0 for point in scored) if scored else None,
        cost_usd=cost,
        run_cost_usd=average(lambda point: point.run_cost_usd),
        return_on_capital=profit_per(average(lambda point: point.capital)),
        profit_per_dollar=profit_per(cost),
        profit_per_call=profit_per(average(lambda point: point.tool_calls)),
        ladder={rung: average(lambda point, rung=rung: point.ladder.get(rung)) for rung in RUNGS},
        skills={name: mean_skill(name) for name in SKILLS} if any(point.skills for point in scored) else {},
    )


def _warnings(name: str, arm: Arm, points: list[Point], notes: dict[str, str]) -> list[str]:
    def tallied(causes: Iterable[str]) -> str:
        return ", ".join(f"{count} {cause}" for cause, count in Counter(causes).items())

    found: list[str] = []
    if arm.incomplete:
        causes = tallied(notes.get(each.run_id, each.status) for each in points if each.value is None)
        found.append(f"{name} is incomplete: {arm.scored} of {arm.n} scored ({causes}). Its mean may mislead.")
    if arm.at_floor:
        causes = tallied(each.status for each in points if each.value is not None and each.status not in FINISHED)
        found.append(f"In {name}, {arm.at_floor} of {arm.n} runs did not finish, and count at the floor ({causes}).")
    return found


def _arms_to_pair(arms: Arms | Players, control: str | None) -> list[tuple[str, str]]:
    if control is None:
        pairs = list(combinations(arms.groups, 2))
    else:
        wanted = control.strip().casefold()
        controls = [name for name in arms.groups if name == control] or [
            name for name in arms.groups if name.casefold() == wanted or name.casefold().startswith(f"{wanted} (")
        ]
        if not controls:
            raise InputError(f"--control: {unknown('arm', control, arms.groups)}")
        pairs = [(name, each) for name in arms.groups if name not in controls for each in controls]
    return [pair for pair in pairs if arms.can_be_paired(*pair)]


def _pairs(arms: list[tuple[str, str]], points: list[Point], metric: Metric) -> list[Pair]:
    values = {arm: by_seed(point for point in points if point.arm == arm) for arm in set(chain(*arms))}
    shared = {
        (a, b): [[values[arm][seed] for seed in values[a] if seed in values[b]] for arm in (a, b)] for a, b in arms
    }
    gaps = {pair: [one - other for one, other in zip(*both, strict=True)] for pair, both in shared.items()}
    return [
        Pair(**dict(each), pairing_gain=statistics.pairing_gain(*shared[each.a, each.b]))
        for each in statistics.paired_differences(gaps, metric.is_rate)
    ]
