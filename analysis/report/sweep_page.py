"""What the page on a folder of runs shows."""

from collections.abc import Sequence
from pathlib import Path

from ..comparison import Comparison, compare
from ..records.folders import Json, Run
from .figures import GREY, INK, Figure, axis, colours, figure, label, names_axis
from .tables import Number, Table, dollars, interval, p_value, policy_label, shown, skill_table


def sweep_page(path: Path, runs: list[Run]) -> Json:
    comparison = compare(path)
    arms, scenario = comparison.arms, runs[0].scenario
    ranked = sorted(arms, key=lambda name: (arms[name].mean is None, -(arms[name].mean or 0)))
    measure = f"{scenario['score'].replace('_', ' ').capitalize()} ({scenario['currency']})"
    seeds = {run.seed for run in comparison.runs}
    unpriced = {run.arm for run in comparison.runs if run.cost_usd is None}
    return {
        "title": f"{scenario['name']}: {len(arms)} {'arm' if len(arms) == 1 else 'arms compared'}",
        "subtitle": f"Runs: {len(comparison.runs)} · seeds: {len(seeds)} · days: {scenario['days']} · score: {measure}",
        "warnings": comparison.warnings,
        "leaderboard": _leaderboard(comparison, ranked, {run.id for run in runs if run.result["usage"].get("calls")}),
        "scores": _scores(comparison, ranked, measure),
        "skills": skill_table("arm", {name: arms[name].skills for name in ranked}),
        "pairs": _pairs(comparison),
        "differences": _differences(comparison, scenario["currency"]),
        "costs": _costs(comparison, measure),
        "unpriced": sorted(f"{arm} ({'no model' if arms[arm].scripted else 'cost unknown'})" for arm in unpriced),
        "runs": _runs(comparison),
    }


def _leaderboard(comparison: Comparison, ranked: list[str], with_models: set[str]) -> Table:
    """`with_models` has the runs in which any model replied."""
    paying = {run.arm for run in comparison.runs if run.run_id in with_models}
    rows: list[tuple[object, ...]] = []
    for name in ranked:
        arm = comparison.arms[name]
        scores = arm.mean, interval(arm.ci95), arm.worst, Number(f"{arm.scored} of {arm.n}"), arm.finished
        costs = dollars(arm.cost_usd, arm.scripted), dollars(arm.run_cost_usd, arm.scripted and name not in paying)
        rows.append((name, policy_label(arm.policy, arm.scripted), *scores, *costs))
    score_columns = "Mean", "95% interval", "Worst", "Scored", "Finished"
    return Table(("Arm", "Policy", *score_columns, "Its model's cost a run", "All models' cost a run"), rows)


def _pairs(comparison: Comparison) -> Table:
    rows = [
        (pair.a, pair.b, pair.n, pair.mean_difference, interval(pair.ci95), p_value(pair.p), p_value(pair.p_holm))
        for pair in comparison.pairs
    ]
    return Table(("A", "B", "Seeds", "A minus B", "95% interval", "p", "p (Holm)"), rows)


def _runs(comparison: Comparison) -> Table:
    scripted = {name: arm.scripted for name, arm in comparison.arms.items()}
    rows = [
        (run.run_id, run.arm, Number(run.seed), run.status, run.value, dollars(run.cost_usd, scripted[run.arm]))
        for run in comparison.runs
    ]
    return Table(("Run", "Arm", "Seed", "Status", "Score", "Model cost"), rows)


def _scores(comparison: Comparison, ranked: list[str], measure: str) -> Figure:
    fills = colours(comparison.arms)
    traces: list[Json] = []
    for row, name in enumerate(ranked):
        arm = comparison.arms[name]
        runs = [run for run in comparison.runs if run.arm == name and run.value is not None]
        if arm.mean is not None:
            points = {
                "x": [run.value for run in runs],
                "y": [row + 0.1 + 0.04 * (place % 5) for place in range(len(runs))],
                "hovertext": [label(f"{run.run_id} ({run.status}): {shown(run.value)}") for run in runs],
            }
            symbols = ["circle" if run.status == "completed" else "x" for run in runs]
            traces += [dots(points, fills[name], symbol=symbols), estimate(row - 0.12, arm.mean, arm.ci95)]
    names = [policy_label(name, comparison.arms[name].scripted) for name in ranked]
    return figure(traces, {"xaxis": axis(measure), "yaxis": names_axis(names), "height": 90 + 60 * len(ranked)})


def _differences(comparison: Comparison, currency: str) -> Figure:
    pairs = comparison.pairs
    traces = [
        estimate(row, pair.mean_difference, pair.ci95)
        for row, pair in enumerate(pairs)
        if pair.mean_difference is not None
    ]
    across = axis(f"Difference in score ({currency})", rangemode="tozero", zerolinecolor=GREY, zerolinewidth=2)
    down = names_axis([f"{pair.a} minus {pair.b}" for pair in pairs])
    return figure(traces, {"xaxis": across, "yaxis": down, "height": 90 + 32 * len(pairs)})


def _costs(comparison: Comparison, measure: str) -> Figure:
    """A run with no known cost has no place on the axis. An arm of such runs is a level line."""
    traces: list[Json] = []
    levels: list[Json] = []
    priced = [run for run in comparison.runs if run.value is not None and run.cost_usd is not None]
    for name, fill in colours(comparison.arms).items():
        arm, runs = comparison.arms[name], [run for run in priced if run.arm == name]
        if runs:
            points = {
                "name": label(policy_label(name, arm.scripted)),
                "x": [run.cost_usd for run in runs],
                "y": [run.value for run in runs],
                "hovertext": [label(f"{run.run_id}: {shown(run.value)} for {dollars(run.cost_usd)}") for run in runs],
            }
            traces.append(dots(points, fill))
        elif arm.mean is not None:
            across = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": arm.mean, "y1": arm.mean}
            named = {"name": label(f"{name} ({dollars(None, arm.scripted)})"), "showlegend": True}
            levels.append(across | named | {"line": {"color": fill, "dash": "dash", "width": 1.5}})
    # Plotly leaves no room around a level line.
    heights = [*(y for trace in traces for y in trace["y"]), *(level["y0"] for level in levels)] or [0]
    padding = (max(heights) - min(heights)) * 0.08 or 1
    up = axis(measure, range=[min(heights) - padding, max(heights) + padding])
    axes = {"xaxis": axis("Model cost of a run (USD)", rangemode="tozero"), "yaxis": up}
    return figure(traces, axes | {"shapes": levels, "showlegend": True})


def dots(points: Json, fill: str, **marker: object) -> Json:
    style = {"color": fill, "size": 8, "opacity": 0.7, **marker}
    return points | {"mode": "markers", "hoverinfo": "text", "marker": style}


def estimate(row: float, mean: float, ends: Sequence[float] | None) -> Json:
    point = {"x": [mean], "y": [row], "hovertext": [f"mean {shown(mean)}, interval {interval(ends)}"]}
    error_bars = {"error_x": {"array": [ends[1] - mean], "arrayminus": [mean - ends[0]], "color": INK}} if ends else {}
    return dots(point | error_bars, INK, symbol="diamond", size=10, opacity=1)
