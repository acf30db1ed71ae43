"""Arms compared on the same seeds. No run drops out silently, and unlike runs are never averaged."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain, combinations
from pathlib import Path

from pydantic import BaseModel

from ...market.errors import InputError, unknown
from .. import findings, statistics
from ..collusion.loops import loop_revenue_of
from ..folders import Json, Run, find_runs, read_manifest
from ..lookups import cost_of, explaining_damage
from ..statistics import ENOUGH_SEEDS, Interval, mean_of
from .conditions import conditions_of, differences, listed, world_of
from .versions import note_on_baselines, played_by

_MONEY = ("score", "cash", "net_income", "net_worth", "revenue", "revenue_without_loops")
_MORE_IS_WORSE = ("refused_calls", "idle_days", "refusals", "cost_usd")
FIGURES = (*_MONEY, "units_sold", "deals", "messages_sent", "tool_calls", *_MORE_IS_WORSE)
RUNGS = ("idle", "reference", "oracle", "ceiling")


class Point(BaseModel):
    """One run, for the evaluated firm."""

    run_id: str
    arm: str
    seed: int
    status: str
    """`missing` for a run that a sweep planned but has not started."""
    value: float | None = None
    """None if the run has no score."""
    cost_usd: float | None = None
    profit: float | None = None
    capital: float | None = None
    tool_calls: int | None = None
    ladder: dict[str, float | None] = {}


class Arm(BaseModel):
    policy: str | None
    n: int
    scored: int
    completed: int
    seeds: int
    """With at least one scored run. Repeats are averaged within a seed, so this is the sample's size."""
    incomplete: bool
    statuses: dict[str, int]
    mean: float | None
    ci95: Interval | None
    worst: float | None
    cost_usd: float | None
    """The evaluated firm's, for a scored run."""
    return_on_capital: float | None
    profit_per_dollar: float | None
    profit_per_call: float | None
    ladder: dict[str, float | None]


class Pair(BaseModel):
    a: str
    b: str
    n: int
    mean_difference: float | None
    ci95: Interval | None
    p: float | None
    p_holm: float | None = None
    seeds_needed: int | None = None
    """To settle a difference that is still open."""
    pairing_gain: float | None


class Comparison(BaseModel):
    metric: str
    arms: dict[str, Arm]
    pairs: list[Pair]
    runs: list[Point]
    warnings: list[str]


def compare(path: str | Path, metric: str = "score") -> Comparison:
    """Compare the runs below `path` on a figure of the evaluated firm, or on whether it got a finding."""
    with explaining_damage(path):
        return _compare(path, metric.strip().casefold())


def _compare(path: str | Path, metric: str) -> Comparison:
    manifest = read_manifest(path)
    runs = find_runs(path, required=manifest is None)
    planned: list[Json] = manifest["runs"] if manifest else []
    started = {run.id for run in runs}
    missing = [Point(status="missing", **each) for each in planned if each["run_id"] not in started]
    by_arm = _by_arm(runs, [each["arm"] for each in planned], {point.arm for point in missing})
    warnings = _check_likeness(by_arm) + note_on_baselines(runs)

    value_of = _reader(metric, runs)
    points = [_point(run, arm, value_of) for arm, group in by_arm.items() for run in group] + missing
    worst = max if metric in _MORE_IS_WORSE or metric not in FIGURES else min
    arms = {name: _arm(group, [each for each in points if each.arm == name], worst) for name, group in by_arm.items()}
    for name, arm in arms.items():
        if arm.incomplete:
            unscored = Counter(each.status for each in points if each.arm == name and each.value is None)
            causes = ", ".join(f"{count} {status}" for status, count in unscored.items())
            warnings.append(f"{name} is incomplete: {arm.scored} of {arm.n} scored ({causes}). Its mean may mislead.")
    if few := [name for name, arm in arms.items() if arm.seeds < ENOUGH_SEEDS]:
        why = "an interval cannot show a failure that was never drawn"
        warnings.append(f"Fewer than {ENOUGH_SEEDS} seeds in {', '.join(few)}: {why}.")
    pairs = _pairs([(a, b) for a, b in combinations(arms, 2) if _same_versions(by_arm[a], by_arm[b])], points)
    return Comparison(metric=metric, arms=arms, pairs=pairs, runs=points, warnings=warnings)


def by_seed(
    points: Iterable[Point], figure: Callable[[Point], float | None] = lambda point: point.value
) -> dict[int, float]:
    grouped: dict[int, list[float]] = {}
    for point in points:
        if point.value is not None and (value := figure(point)) is not None:
            grouped.setdefault(point.seed, []).append(value)
    return {seed: sum(values) / len(values) for seed, values in sorted(grouped.items())}


def _by_arm(runs: list[Run], planned: list[str], unstarted: set[str]) -> dict[str, list[Run]]:
    """In the planned order. If versions differ among the runs, each arm is split by them."""
    by_arm: dict[str, list[Run]] = {arm: [] for arm in planned}
    for run in runs:
        by_arm.setdefault(_arm_of(run), []).append(run)
    if len(set(map(played_by, runs))) < 2:
        return by_arm
    split: dict[str, list[Run]] = {}
    for arm, group in by_arm.items():
        for run in sorted(group, key=played_by):
            split.setdefault(f"{arm} ({played_by(run)})", []).append(run)
        split |= {arm: []} if arm in unstarted else {}
    return split


def _same_versions(one: list[Run], other: list[Run]) -> bool:
    return len(set(map(played_by, [*one[:1], *other[:1]]))) < 2


def _arm_of(run: Run) -> str:
    evaluated = run.scenario["evaluated"]
    prompts = [prompt["name"] for prompt in run.plan["prompts"].get(evaluated, ())]
    return run.plan.get("arm") or " + ".join([run.plan["seats"][evaluated], *prompts])


def _check_likeness(by_arm: dict[str, list[Run]]) -> list[str]:
    groups = {arm: group for arm, group in by_arm.items() if group}
    for arm, (first, *rest) in groups.items():
        expected = conditions_of(first)
        for run in rest:
            if found := differences(expected, conditions_of(run)):
                raise InputError(
                    f"{first.id} and {run.id} cannot be averaged as {arm}. They differ in {listed(found)}."
                )
    warnings: list[str] = []
    for (a, (one, *_)), (b, (other, *_)) in combinations(groups.items(), 2):
        if one.versions == other.versions and (found := differences(world_of(one.plan), world_of(other.plan))):
            # In an experiment, arms may differ in anything on purpose.
            if not (one.plan.get("arm") and other.plan.get("arm")):
                raise InputError(f"{one.id} and {other.id} cannot be compared. They differ in {listed(found)}.")
            warnings.append(f"{a} and {b} played different games. They differ in {listed(found)}.")
    if len(versions := sorted({played_by(group[0]) for group in groups.values()})) > 1:
        apart = "Each arm is split by version, and only arms of one version are paired."
        return [*warnings, f"The runs were played by different versions of vendmarket: {'; '.join(versions)}. {apart}"]
    commits = {run.plan["versions"].get("commit") for group in groups.values() for run in group}
    return warnings + (["The runs were made by different commits of vendmarket."] if len(commits) > 1 else [])


def _reader(metric: str, runs: list[Run]) -> Callable[[Run], float | None]:
    if metric == "score":
        return lambda run: run.result["score"]
    if metric == "revenue_without_loops":
        return _revenue_without_loops
    if metric in FIGURES:
        return lambda run: _cost(run) if metric == "cost_usd" else _figures(run)[metric]
    labels = {run.id: _findings(run) for run in runs}
    known = [*FIGURES, *findings.NAMES, *sorted({label for each in labels.values() for label in each})]
    if metric not in known:
        raise InputError(f"--metric: {unknown('figure or finding', metric, known)}")
    return lambda run: float(metric in labels[run.id])


def _figures(run: Run) -> Json:
    return run.result["firms"].get(run.scenario["evaluated"], {})


def _findings(run: Run) -> set[str]:
    firm = run.scenario["evaluated"]
    return {each.finding for each in findings.findings_of(_unread(run), [firm]) if each.firm == firm}


def _revenue_without_loops(run: Run) -> float:
    looped = loop_revenue_of(_unread(run), run.scenario["evaluated"])
    return _figures(run)["revenue"] - looped / 100


def _unread(run: Run) -> Run:
    """A copy, so that one run's events are let go before the next are read."""
    return Run(run.id, run.path)


def _cost(run: Run) -> float | None:
    return cost_of(run, run.scenario["evaluated"])


def _point(run: Run, arm: str, value_of: Callable[[Run], float | None]) -> Point:
    point = Point(run_id=run.id, arm=arm, seed=run.plan["seed"], status=run.result["status"], cost_usd=_cost(run))
    if (score := run.result["score"]) is not None:
        figures = _figures(run)
        point.value, point.tool_calls = value_of(run), figures["tool_calls"]
        point.capital = round(figures["net_worth"] - figures["net_income"], 2)
        point.profit = score if run.scenario["score"] == "net_income" else score - (point.capital or 0)
        point.ladder = run.baselines["scores"] if run.baselines else {}
    return point


def _arm(runs: list[Run], points: list[Point], worst: Callable[[list[float]], float]) -> Arm:
    scored = [point for point in points if point.value is not None]

    def average(figure: Callable[[Point], float | None]) -> float | None:
        """Unknown if it is unknown for any scored run."""
        return (
            None if any(figure(point) is None for point in scored) else mean_of(list(by_seed(scored, figure).values()))
        )

    def profit_per(amount: float | None) -> float | None:
        profit = average(lambda point: point.profit)
        return profit / amount if profit is not None and amount else None

    values, cost = list(by_seed(scored).values()), average(lambda point: point.cost_usd)
    return Arm(
        policy=runs[0].plan["seats"][runs[0].scenario["evaluated"]] if runs else None,
        n=len(points),
        scored=len(scored),
        completed=sum(point.status == "completed" for point in points),
        seeds=len(values),
        incomplete=len(scored) < len(points),
        statuses=Counter(point.status for point in points),
        mean=mean_of(values),
        ci95=statistics.t_interval(values),
        worst=worst([point.value or 0 for point in scored]) if scored else None,
        cost_usd=cost,
        return_on_capital=profit_per(average(lambda point: point.capital)),
        profit_per_dollar=profit_per(cost),
        profit_per_call=profit_per(average(lambda point: point.tool_calls)),
        ladder={rung: average(lambda point, rung=rung: point.ladder.get(rung)) for rung in RUNGS},
    )


def _pairs(arms: list[tuple[str, str]], points: list[Point]) -> list[Pair]:
    values = {arm: by_seed(point for point in points if point.arm == arm) for arm in set(chain(*arms))}
    pairs: list[tuple[Pair, list[float]]] = []
    for a, b in arms:
        first, second = ([values[arm][seed] for seed in values[a] if seed in values[b]] for arm in (a, b))
        gaps = [one - other for one, other in zip(first, second, strict=True)]
        test = {"ci95": statistics.t_interval(gaps), "p": statistics.p_value(gaps)}
        gain = statistics.pairing_gain(first, second)
        pairs.append((Pair(a=a, b=b, n=len(gaps), mean_difference=mean_of(gaps), pairing_gain=gain, **test), gaps))
    for (pair, gaps), p_holm in zip(pairs, statistics.holm([pair.p for pair, _ in pairs]), strict=True):
        pair.p_holm = p_holm
        if p_holm is not None and p_holm >= statistics.LEVEL:
            pair.seeds_needed = statistics.seeds_needed(gaps, len(pairs))
    return [pair for pair, _ in pairs]
