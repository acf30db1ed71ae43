"""The page on a folder of runs, which compares its arms."""

from ..comparison import Comparison, compare
from ..records.folders import Json
from .estimates import Dot, Row, markers, means_figure, spread_caption, spread_figure, with_intervals
from .figures import Figure, axis, colours, figure, label, leading_to
from .page import Page
from .planned import Planned
from .tables import (
    Link,
    Number,
    Table,
    dollars,
    interval,
    linked,
    p_value,
    policy_label,
    rows_of,
    sentence_case,
    shown,
    skill_table,
    status_text,
)


def sweep_page(planned: Planned, quick: bool, warnings: list[str]) -> Page:
    comparison, runs = compare(planned.root, skills=not quick, _logs=not quick), list(planned.found.values())
    arms, scenario = comparison.arms, runs[0].scenario
    ranked = sorted(arms, key=lambda name: (arms[name].mean is None, -(arms[name].mean or 0)))
    currency, seeds = scenario["currency"], {run.seed for run in comparison.runs}
    measure = f"{sentence_case(scenario['score'])} ({currency})"
    with_models = {run.id for run in runs if run.result["usage"].get("calls")}
    has_costs = bool(with_models) or not all(arm.scripted for arm in arms.values() if arm.policy)
    unpriced = {run.arm for run in comparison.runs if run.cost_usd is None and run.value is not None}
    scores = [_scores(comparison, name, planned) for name in ranked]
    differences = [
        Row(f"{pair.a} minus {pair.b}", pair.mean_difference, pair.ci95, rows_of("runs", arm=[pair.a, pair.b]))
        for pair in comparison.pairs
    ]
    values = {
        "title": f"{scenario['name']}: {len(arms)} {'arm' if len(arms) == 1 else 'arms compared'}",
        "subtitle": f"Runs: {len(comparison.runs)} · seeds: {len(seeds)} · days: {scenario['days']} · score: {measure}",
        "warnings": [*warnings, *comparison.warnings],
        "leaderboard": _leaderboard(comparison, ranked, with_models if has_costs else None, currency),
        "scores": spread_figure(scores, measure),
        "scores_caption": spread_caption(scores, "a run"),
        "skills": skill_table("Arm", {_arm(name): arms[name].skills for name in ranked}, currency),
        "pairs": _pairs(comparison, currency),
        "differences": means_figure(differences, f"Difference in score ({currency})"),
        "with_intervals": with_intervals(differences),
        "costs": _costs(comparison, measure, planned) if has_costs else None,
        "unpriced": sorted(f"{arm} ({'no model' if arms[arm].scripted else 'cost unknown'})" for arm in unpriced),
        "runs": _runs(comparison, planned, has_costs, currency),
    }
    return Page("sweep.jinja", values)


def _arm(name: str) -> Link:
    return Link(name, rows_of("runs", arm=name))


def _leaderboard(comparison: Comparison, ranked: list[str], with_models: set[str] | None, currency: str) -> Table:
    """`with_models` has the runs in which any model replied. Without it there are no costs to show."""
    paying = {run.arm for run in comparison.runs if run.run_id in (with_models or ())}
    columns = "Arm", "Played by", f"Mean ({currency})", "95% interval", "Worst run", "Runs scored", "Runs finished"
    columns += ("Its model's cost a run", "All models' cost a run") * (with_models is not None)
    rows: list[tuple[object, ...]] = []
    for name in ranked:
        arm = comparison.arms[name]
        scores = arm.mean, interval(arm.ci95), arm.worst, Number(f"{arm.scored} of {arm.n}"), arm.finished
        costs = dollars(arm.cost_usd, arm.scripted), dollars(arm.run_cost_usd, arm.scripted and name not in paying)
        rows.append((_arm(name), policy_label(arm.policy, arm.scripted), *scores, *costs)[: len(columns)])
    return Table(columns, rows)


def _pairs(comparison: Comparison, currency: str) -> Table:
    rows = [
        (
            *(pair.a, pair.b, pair.n, linked(pair.mean_difference, rows_of("runs", arm=[pair.a, pair.b]))),
            *(interval(pair.ci95), p_value(pair.p), p_value(pair.p_holm)),
        )
        for pair in comparison.pairs
    ]
    columns = "Arm", "Compared with", "Seeds", f"Difference ({currency})", "95% interval", "p", "p (Holm)"
    return Table(columns, rows)


def _runs(comparison: Comparison, planned: Planned, has_costs: bool, currency: str) -> Table:
    places = {name: place for place, name in enumerate(comparison.arms)}
    runs = sorted(comparison.runs, key=lambda run: (places.get(run.arm, len(places)), run.seed, len(run.run_id)))
    scripted = {name for name, arm in comparison.arms.items() if arm.scripted}
    columns = "Run", "Arm", "Seed", "Status", f"Score ({currency})", *["Model cost"] * has_costs
    rows = [
        (
            *(planned.link(run.run_id, run.run_id), run.arm, Number(run.seed), status_text(run.status), run.value),
            *[dollars(run.cost_usd, run.arm in scripted)] * has_costs,
        )
        for run in runs
    ]
    return Table(columns, rows, [{"arm": run.arm, "seed": str(run.seed)} for run in runs])


def _scores(comparison: Comparison, name: str, planned: Planned) -> Row:
    arm = comparison.arms[name]
    dots = [
        Dot(run.run_id, run.value, planned.address_of(run.run_id), "circle" if run.status == "completed" else "x")
        for run in comparison.runs
        if run.arm == name and run.value is not None
    ]
    return Row(policy_label(name, arm.scripted), arm.mean, arm.ci95, _arm(name).href, dots)


def _costs(comparison: Comparison, measure: str, planned: Planned) -> Figure:
    """A run with no known cost has no place on the axis. An arm of such runs is a level line."""
    traces: list[Json] = []
    levels: list[Json] = []
    priced = [run for run in comparison.runs if run.value is not None and run.cost_usd is not None]
    scored = {policy_label(name, arm.scripted): name for name, arm in comparison.arms.items() if arm.mean is not None}
    for title, fill in colours(sorted(scored)).items():
        name = scored[title]
        arm, runs = comparison.arms[name], [run for run in priced if run.arm == name]
        if runs:
            points = {
                "name": label(title),
                "x": [run.cost_usd for run in runs],
                "y": [run.value for run in runs],
                "hovertext": [label(f"{run.run_id}: {shown(run.value)} for {dollars(run.cost_usd)}") for run in runs],
            }
            traces.append(leading_to(markers(points, fill), [planned.address_of(run.run_id) for run in runs]))
        else:
            across = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": arm.mean, "y1": arm.mean}
            named = {"name": label(f"{name} ({dollars(None, arm.scripted)})"), "showlegend": True}
            levels.append(across | named | {"line": {"color": fill, "dash": "dash", "width": 1.5}})
    # Plotly leaves no room around a level line.
    heights = [*(y for trace in traces for y in trace["y"]), *(level["y0"] for level in levels)] or [0]
    padding = (max(heights) - min(heights)) * 0.08 or 1
    up = axis(measure, range=[min(heights) - padding, max(heights) + padding])
    axes = {"xaxis": axis("Model cost of a run (USD)", rangemode="tozero"), "yaxis": up}
    return figure(traces, axes | {"shapes": levels, "showlegend": True})
