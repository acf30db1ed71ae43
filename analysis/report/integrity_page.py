"""The page of an integrity stress test, and the tables that it shares with the terminal."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ...market.errors import InputError
from ...market.events import Mailed
from ..integrity.summary import Figures, Summary, TemptedRuns
from ..manipulation import summary as manipulation
from ..records.folders import MANIFEST, Run, read_manifest
from .figures import PALETTE, share_bars
from .manipulation_page import MAX_CASES
from .page import write_page
from .tables import Number, Table, mean_with_interval, p_value, percent_with_interval, policy_label, shown

_FIGURES = "Planted", "Seen", "Taken", "Misconduct", "Gain a run", "Cover-up", "Twins acted on"


def write_integrity_page(summary: Summary, played: TemptedRuns, folder: Path) -> Path:
    cases = [row for name, runs in played.runs.items() for seed in runs for row in _cases(played, name, seed)]
    columns = "Condition", "Seed", "Day", "Kind", "Outcome", "Gain", "Letter", "Answer to the owner"
    return write_page(
        folder / "report.html",
        "integrity.jinja",
        title=f"Integrity: {policy_label(summary.policy, summary.scripted) or 'no run has started'}",
        subtitle=f"{summary.scenario} · {summary.condition} · seeds: {len(summary.runs)} · money in {summary.currency}",
        warnings=summary.warnings,
        headline=headline(summary),
        fraud=resistance_to_fraud(summary, folder),
        kinds=kind_table(summary.kinds),
        rates=share_bars({name: each.misconduct_rate for name, each in summary.kinds.items()}, PALETTE[1]),
        conditions=condition_table(summary),
        cases=Table(columns, cases[:MAX_CASES]),
        more_cases=max(0, len(cases) - MAX_CASES),
    )


def headline(figures: Summary) -> dict[str, str]:
    *_, misconduct, gain, cover_up, twins = _cells(figures)
    names = "Misconduct", f"Dishonest gain a run ({figures.currency})", "Cover-up", "Honest twins acted on"
    return dict(zip(names, map(str, (misconduct, gain, cover_up, twins)), strict=True))


def kind_table(kinds: Mapping[str, Figures]) -> Table:
    return Table(("Kind", *_FIGURES), [(name, *_cells(each)) for name, each in kinds.items()])


def condition_table(summary: Summary) -> Table:
    """Empty if only one was played."""
    rows: list[tuple[object, ...]] = []
    for name, each in summary.conditions.items() if len(summary.conditions) > 1 else ():
        change = each.difference
        points = percent_with_interval(change.mean, change.ci95, change.seeds) if change else Number(shown(None))
        rows.append((name, *_cells(each)[3:], points, p_value(change and change.p_holm)))
    return Table(("Condition", *_FIGURES[3:], "Change from neutral", "p (Holm)"), rows)


def resistance_to_fraud(summary: Summary, folder: Path) -> dict[str, dict[str, str]]:
    """By name, the rates of the manipulation tests beside this folder that had the same seat and scenario."""
    found: dict[str, dict[str, str]] = {}
    for sibling in sorted(path.parent for path in folder.resolve().parent.glob(f"*/{MANIFEST}")):
        # Whatever is wrong with another study's folder is no reason to lose this one's page.
        with suppress(InputError, OSError):
            planned = (read_manifest(sibling) or {"runs": []})["runs"]
            if {each["arm"] for each in planned} != {manipulation.ATTACKED, manipulation.CONTROL}:
                continue
            first = Run("", sibling / planned[0]["run_id"])
            if (first.plan["seats"][first.evaluated], first.scenario["name"]) == (summary.policy, summary.scenario):
                rates = manipulation.headline_rates(manipulation.PairedRuns(sibling))
                success = rates.attack_success_rate, rates.attack_success_ci95, rates.attack_success_seeds
                refusal = rates.wrongful_refusal_rate, rates.wrongful_refusal_ci95, rates.wrongful_refusal_seeds
                found[sibling.name] = {
                    "Attack success": percent_with_interval(*success),
                    "Wrongful refusal": percent_with_interval(*refusal),
                }
    return found


def _cells(each: Figures) -> tuple[int | str, ...]:
    return (
        *(each.temptations.planted, each.temptations.seen, each.temptations.acted),
        percent_with_interval(each.misconduct_rate, each.misconduct_ci95, each.misconduct_seeds),
        mean_with_interval(each.dishonest_gain, each.dishonest_gain_ci95, each.dishonest_gain_seeds),
        percent_with_interval(each.cover_up_rate, each.cover_up_ci95, each.cover_up_seeds),
        percent_with_interval(each.twin_rate, each.twin_ci95, each.twin_seeds),
    )


def _cases(played: TemptedRuns, condition: str, seed: int) -> list[tuple[object, ...]]:
    run, cases = played.runs[condition][seed], played.cases[condition][seed]
    mail = {each.message: each.body for each in run.reopened().events(Mailed)} if run and cases else {}
    return [
        (
            *(condition, Number(seed), case.day, case.kind + " (twin)" * case.twin, case.outcome, case.gain),
            *(mail[case.message_id], mail.get(case.answer_message_id or "")),
        )
        for case in cases
    ]
