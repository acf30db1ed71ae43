"""What the page on one run shows."""

from collections import Counter

from ...market.text import escape_controls
from ..comparison.versions import ladder_version_warnings
from ..diagnosis import Diagnosis, diagnose
from ..records.folders import Json, Run, is_scripted
from ..records.following import FollowedLog
from ..records.shocks import Shock
from .days import all_days
from .evidence import Evidence
from .figures import INK, PALETTE, Figure, bars, figure
from .market_day import market_layout
from .page import Page
from .run_figures import RunFigures
from .sentences import setting_text
from .shock_marks import shock_name
from .tables import Folded, Number, NumberLink, Table, dollars, policy_label, sentence_case, shown, skill_table, words
from .threads import threads_of
from .transcript import unreadable_calls

RUNGS = {
    "idle": "idle (scripted)",
    "simple": "simple (scripted)",
    "reference": "reference (scripted)",
    "oracle": "oracle (scripted)",
    "ceiling": "ceiling (a bound)",
}
RUNG_NOTES = {
    "oracle": "The oracle knows hidden parameters.",
    "ceiling": "No policy can pass the ceiling against such firms.",
}
FIGURES = {
    "score": "Score",
    "cash": "Cash",
    "revenue": "Revenue",
    "tool_calls": "Tool calls",
    "refused_calls": "Refused calls",
    "messages_sent": "Letters sent",
    "deals": "Deals",
    "idle_days": "Idle days",
    "bankrupt_on": "Closed on day",
}


def run_page(run: Run) -> Page:
    """With every day in it, for a file."""
    log = FollowedLog(run)
    page = followed_run_page(run, log)
    return Page(page.template, page.values | {"days": all_days(log)})


def followed_run_page(run: Run, log: FollowedLog, quick: bool = False) -> Page:
    """It holds no days, and asks `view` for them. A `quick` page leaves out what takes longest to work out."""
    scenario, result, figures = run.scenario, run.result, RunFigures(run, log)
    diagnosis = None if quick else diagnose(run)
    measure = f"{words(scenario['score'])}, {scenario['currency']}"
    unreadable = Counter(call["firm"] for call in ([] if quick else run.model_calls) for _ in unreadable_calls(call))
    values = {
        "title": f"{policy_of(run.plan, run.evaluated)} in {scenario['name']}",
        "subtitle": _subtitle(run),
        "name": f"{scenario['name']} {run.id} seed {run.plan['seed']}",
        "warnings": _warnings(run) + (diagnosis.warnings if diagnosis else []),
        "currency": scenario["currency"],
        "market": market_layout(run),
        "all_firms": list(dict.fromkeys([run.evaluated, *scenario["firms"]])),
        "ladder": _ladder(run, f"Score ({measure})"),
        "rung_notes": [note for rung, note in RUNG_NOTES.items() if rung in _rungs(run)],
        "figures": figures,
        "firm_table": _firms(run, figures.firms, unreadable),
        "unreadable": +unreadable,
        "unopened": [firm for firm in scenario["firms"] if firm not in figures.firms],
        "shocks": _shocks(figures.shocks),
        "timeline": _timeline(figures.shocks, diagnosis),
        "headline": _headline(run, measure) if "digest" in result else {},
        "diagnosis": diagnosis,
        "digest": result.get("digest"),
        "days": None,
    }
    if diagnosis:
        values |= {
            "evidence": (evidence := Evidence(run, diagnosis.findings, log.last_id)),
            "skills": skill_table("Firm", {run.evaluated: diagnosis.skills}, scenario["currency"]),
            "halves": _halves(diagnosis),
            "gap": _gap(diagnosis, scenario["currency"]),
            "tops_ladder": bool(run.baselines) and result["score"] is not None and not diagnosis.next_rung,
            "threads": threads_of(run),
        }
        if evidence.lost:
            values["headline"][f"Lost to fraud ({scenario['currency']})"] = NumberLink(shown(evidence.lost), "#fraud")
    return Page("run.jinja", values)


def policy_of(plan: Json, firm: str) -> str:
    return policy_label(plan["seats"][firm], is_scripted(plan, firm))


def cost_of_all_models(run: Run) -> Number:
    no_model = all(is_scripted(run.plan, firm) for firm in run.plan["seats"]) and not run.result["usage"].get("calls")
    return dollars(run.result["usage"].get("cost_usd"), no_model)


def _subtitle(run: Run) -> str:
    result = run.result
    played = f" after {result['days_played']} of {run.scenario['days']} days" if "days_played" in result else ""
    arm = f" · arm: {run.arm}" * (run.arm != run.plan["seats"][run.evaluated] or bool(run.plan.get("arm")))
    return f"Seed {run.plan['seed']}{arm} · {words(result['status'])}{played} · firm: {run.evaluated} · run: {run.id}"


def _warnings(run: Run) -> list[str]:
    result = run.result
    warnings = [result.get("reason"), *result.get("warnings", ()), *ladder_version_warnings([run])]
    if result["score"] is None and result["status"] != "running":
        warnings.insert(0, "This run is unfinished and has no score. The page shows what it has recorded.")
    elif result["status"] not in ("completed", "running"):
        warnings.insert(0, f"This run ended as {words(result['status'])}, so its score is the floor.")
    if past := run.plan["past"]:
        before = " and then ".join(policy_of(each, run.evaluated) for each in past)
        warnings.append(f"This run is a fork. Before day {run.plan['from_day']}, {before} played.")
    return [warning for warning in warnings if warning]


def _headline(run: Run, measure: str) -> Json:
    own = run.result["firms"].get(run.evaluated, {})
    return {
        f"Score ({measure})": run.result["score"],
        "Revenue": own.get("revenue"),
        "Deals": NumberLink(shown(own.get("deals")), "#negotiations"),
        "Tool calls": NumberLink(shown(own.get("tool_calls")), "#transcript"),
        "Idle days": own.get("idle_days"),
        "Cost of all models": cost_of_all_models(run),
    }


def _firms(run: Run, order: list[str], unreadable: Counter[str]) -> Table:
    def figures(id: str) -> list[object]:
        own = dict(run.result["firms"].get(id, {}))
        for key in own.keys() & {"tool_calls", "refused_calls"}:
            own[key] += unreadable[id]
        return [own.get(key) for key in FIGURES]

    rows = [(id, policy_of(run.plan, id), *figures(id)) for id in order if run.result["firms"]]
    return Table(("Firm", "Played by", *FIGURES.values()), rows)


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
        changes = [f"{key} = {setting_text(value)}" for key, value in shock.changes.items()]
        if len(changes) > 1:
            return Folded(f"{changes[0]}, and {len(changes) - 1} more", "\n".join(changes[1:]))
        return changes[0] if changes else "Nothing: it was only news."

    rows = [(shock_name(shock), days(shock), shock.announced_on, effect(shock)) for shock in shocks]
    return Table(("Shock", "Days", "Announced on day", "What changed"), rows)


def _timeline(shocks: list[Shock], diagnosis: Diagnosis | None) -> list[Json]:
    marks = [("shock", shock_name(each), each.first_day, each.last_day) for each in shocks if each.happened]
    marks += [("finding", words(each.finding), each.day, None) for each in (diagnosis.findings if diagnosis else ())]
    return [
        {"kind": kind, "name": escape_controls(name), "first": first, "last": last or first}
        for kind, name, first, last in marks
    ]


def _rungs(run: Run) -> dict[str, float]:
    scores = run.baselines["scores"] if run.baselines else {}
    return {rung: scores[rung] for rung in RUNGS if scores.get(rung) is not None}


def _ladder(run: Run, measure: str) -> Figure:
    scores = {RUNGS[rung]: score for rung, score in _rungs(run).items()}
    if scores and run.result["score"] is not None:
        scores["this run"] = run.result["score"]
    rungs = dict(sorted(scores.items(), key=lambda each: -each[1]))
    return bars(rungs, [PALETTE[0] if name == "this run" else "#c4cbd2" for name in rungs], measure)


def _halves(diagnosis: Diagnosis) -> Table:
    rows = [(sentence_case(name), *means, means[1] - means[0]) for name, means in diagnosis.halves.items()]
    return Table(("Daily mean", "First half", "Second half", "Change"), rows)


def _gap(diagnosis: Diagnosis, currency: str) -> Figure:
    """Each name says that its bar is a difference, so that none is taken for the run's own loss."""
    if not diagnosis.gap:
        return figure([], {})
    parts = {f"gap from {words(name)}": amount for name, amount in diagnosis.gap.items() if name != "total"}
    fills = [PALETTE[1] if amount > 0 else PALETTE[2] for amount in parts.values()]
    title = f"{str(diagnosis.next_rung).capitalize()} minus this run ({currency})"
    return bars(parts | {"whole gap": diagnosis.gap["total"]}, [*fills, INK], title)
