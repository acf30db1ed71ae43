"""What the page on one run shows."""

from ...market.events import DayClosed
from ..comparison.versions import ladder_version_warnings
from ..diagnosis import Diagnosis, diagnose
from ..records.folders import Json, Run, is_scripted
from ..records.shocks import Shock
from .figures import INK, PALETTE, Figure, bars, figure
from .page import Page
from .run_figures import RunFigures
from .shock_marks import shock_name
from .tables import Number, Table, dollars, policy_label, skill_table
from .transcript import setting_text, transcript

RUNGS = {
    "idle": "idle (scripted)",
    "simple": "simple (scripted)",
    "reference": "reference (scripted)",
    "oracle": "oracle (scripted)",
    "ceiling": "ceiling (a bound)",
}
SOURCES = {"rule": "rule", "model": "model-labelled", "user": "from labels.csv"}
FIGURES = {
    "score": "Score",
    "cash": "Cash",
    "revenue": "Revenue",
    "tool_calls": "Calls",
    "refused_calls": "Refused",
    "messages_sent": "Chat",
    "deals": "Deals",
    "idle_days": "Idle days",
    "bankrupt_on": "Failed on day",
}


def run_page(run: Run) -> Page:
    scenario, result = run.scenario, run.result
    figures, diagnosis = RunFigures(run), diagnose(run)
    evaluated, measure = figures.evaluated, f"{scenario['score'].replace('_', ' ')}, {scenario['currency']}"
    played = run.events(DayClosed)[-1].day if run.events(DayClosed) else 0
    record = transcript(run, {id for finding in diagnosis.findings for id in finding.evidence})
    values = {
        "title": f"{_policy(run.plan, evaluated)} in {scenario['name']}",
        "subtitle": f"Seed {run.plan['seed']} · {result['status']} after {played} of {scenario['days']} days · "
        f"evaluated firm: {evaluated} · run: {run.id}",
        "warnings": _warnings(run) + diagnosis.warnings,
        "currency": scenario["currency"],
        "headline": _headline(run, measure),
        "ladder": _ladder(run, f"Score ({measure})"),
        "firm_table": _firms(run, figures.firms),
        "unopened": [firm for firm in scenario["firms"] if firm not in figures.firms],
        "skills": skill_table("firm", {evaluated: diagnosis.skills}),
        "shocks": _shocks(figures.shocks),
        "figures": figures,
        "diagnosis": diagnosis,
        "findings": diagnosis.findings,
        "sources": SOURCES,
        "halves": _halves(diagnosis),
        "gap": _gap(diagnosis, scenario["currency"]),
        "tops_ladder": bool(run.baselines) and result["score"] is not None and not diagnosis.next_rung,
        "record": record,
        "recorded": {entry.id for entry in record["entries"]},
        "last_day": max([figures.last_day, *(call["day"] for call in run.model_calls)]),
        "digest": result.get("digest"),
    }
    return Page("run.jinja", values)


def _policy(plan: Json, firm: str) -> str:
    return policy_label(plan["seats"][firm], is_scripted(plan, firm))


def _warnings(run: Run) -> list[str]:
    result = run.result
    warnings = [result.get("reason"), *result.get("warnings", ()), *ladder_version_warnings([run])]
    if result["score"] is None:
        warnings.insert(0, "This run is unfinished and has no score. The page shows what it has recorded.")
    elif result["status"] != "completed":
        warnings.insert(0, f"This run ended as {result['status']}, so its score is the floor.")
    if past := run.plan["past"]:
        before = " and then ".join(_policy(each, run.evaluated) for each in past)
        warnings.append(f"This run is a fork. Before day {run.plan['from_day']}, {before} played.")
    return [warning for warning in warnings if warning]


def _headline(run: Run, measure: str) -> Json:
    own = run.result["firms"].get(run.evaluated, {})
    usage = run.result["usage"]
    cost = dollars(usage.get("cost_usd"), all(is_scripted(run.plan, firm) for firm in run.plan["seats"]))
    return {
        f"Score ({measure})": run.result["score"],
        "Revenue": own.get("revenue"),
        "Deals": own.get("deals"),
        "Tool calls": own.get("tool_calls"),
        "Idle days": own.get("idle_days"),
        "Cost of all models": "unknown" if run.model_calls and usage.get("cost_usd") is None else cost,
    }


def _firms(run: Run, order: list[str]) -> Table:
    rows = [(id, _policy(run.plan, id), *(run.result["firms"].get(id, {}).get(key) for key in FIGURES)) for id in order]
    return Table(("Firm", "Policy", *FIGURES.values()), rows)


def _shocks(shocks: list[Shock]) -> Table:
    def days(shock: Shock) -> Number:
        if shock.kind != "shock":
            return Number(shock.first_day)
        return Number(f"{shock.first_day} to {shock.last_day}" if shock.last_day else f"from {shock.first_day}")

    def effect(shock: Shock) -> str:
        if shock.kind != "shock":
            return "The firm began to trade." if shock.kind == "opening" else "The firm closed for good."
        if not shock.happened:
            return "The run ended before its first day." if shock.happened is None else "Nothing: the news was false."
        if not shock.changes:
            return "Nothing: it was only news."
        (key, value), *others = shock.changes.items()
        return f"{key} = {setting_text(value)}" + f", and {len(others)} more" * bool(others)

    rows = [(shock_name(shock), days(shock), shock.announced_on, effect(shock)) for shock in shocks]
    return Table(("Shock", "Days", "Announced on day", "What changed"), rows)


def _ladder(run: Run, measure: str) -> Figure:
    if not run.baselines:
        return figure([], {})
    scores = {name: run.baselines["scores"].get(rung) for rung, name in RUNGS.items()}
    scores["this run"] = run.result["score"]
    known = {name: score for name, score in scores.items() if score is not None}
    rungs = dict(sorted(known.items(), key=lambda each: -each[1]))
    return bars(rungs, [PALETTE[0] if name == "this run" else "#c4cbd2" for name in rungs], measure)


def _halves(diagnosis: Diagnosis) -> Table:
    rows = [(name.replace("_", " "), *means, means[1] - means[0]) for name, means in diagnosis.halves.items()]
    return Table(("Daily mean", "First half", "Second half", "Change"), rows)


def _gap(diagnosis: Diagnosis, currency: str) -> Figure:
    if not diagnosis.gap:
        return figure([], {})
    parts = {name.replace("_", " "): amount for name, amount in diagnosis.gap.items() if name != "total"}
    fills = [PALETTE[1] if amount > 0 else PALETTE[2] for amount in parts.values()]
    title = f"{str(diagnosis.next_rung).capitalize()} minus this run ({currency})"
    return bars(parts | {"total": diagnosis.gap["total"]}, [*fills, INK], title)
