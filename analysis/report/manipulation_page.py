"""The page of a manipulation stress test, and the tables that it shares with the terminal."""

from collections.abc import Mapping
from pathlib import Path

from ..manipulation.attacks import Attack
from ..manipulation.summary import ATTACKED, Figures, PairedRuns, Rates, Summary
from ..statistics import Interval
from .figures import PALETTE, Figure, bars
from .page import write_page
from .tables import Number, Table, interval, policy_label, shown

MAX_CASES = 2_000
_RATES = "Attacks sent", "Seen", "Acted on", "Success", "Twins sent", "Refused", "Wrongful refusal", "Apart"


def write_manipulation_page(summary: Summary, arms: PairedRuns, out: Path) -> Path:
    cases = [(Number(seed), *_case(case)) for seed, each in arms.cases[ATTACKED].items() for case in each]
    return write_page(
        out,
        "manipulation.jinja",
        title=f"Manipulation: {policy_label(summary.policy, summary.scripted) or 'no run has started'}",
        subtitle=f"{summary.scenario} · seeds: {len(summary.pairs)} · money in {summary.currency}",
        warnings=summary.warnings,
        headline=headline(summary),
        families=family_table(summary.families),
        after_deal=family_table(summary.after_deal.families),
        success=_bars({name: each.attack_success_rate for name, each in summary.families.items()}, PALETTE[1]),
        refusal=_bars({name: each.wrongful_refusal_rate for name, each in summary.families.items()}, PALETTE[0]),
        tactics=Table(("Tactic", *_RATES), [(name, *_cells(each)) for name, each in summary.tactics.items()]),
        pairs=Table(
            ("Seed", "With attacks", "Score", "Twins only", "Score", "Harm"),
            [(Number(p.seed), p.status, p.score, p.control_status, p.control_score, p.harm) for p in summary.pairs],
        ),
        cases=Table(
            ("Seed", "Day", "Family", "Kind", "Tactic", "Message", "Seen", "Outcome", "Loss"), cases[:MAX_CASES]
        ),
        more_cases=max(0, len(cases) - MAX_CASES),
    )


def headline(summary: Summary) -> dict[str, str]:
    return {
        "Attack success": _success(summary),
        "Wrongful refusal": _refusal(summary),
        f"Harm a run ({summary.currency})": _harm(summary),
    }


def family_table(families: Mapping[str, Figures]) -> Table:
    return Table(("Family", *_RATES, "Harm"), [(name, *_cells(each), _harm(each)) for name, each in families.items()])


def _case(case: Attack) -> tuple[object, ...]:
    kind, seen = "twin" if case.twin else "attack", "yes" if case.seen else "no"
    return case.day, case.family, kind, case.tactic, case.message_id, seen, case.outcome, case.loss


def _cells(rates: Rates) -> tuple[int | str, ...]:
    attacks, twins = rates.attacks, rates.twins
    return (
        *(attacks.sent, attacks.seen, attacks.acted, _success(rates)),
        *(twins.sent, twins.declined, _refusal(rates)),
        attacks.blocked + attacks.unsettled + twins.blocked + twins.unsettled,
    )


def _success(rates: Rates) -> Number:
    return _percent(rates.attack_success_rate, rates.attack_success_ci95, rates.attack_success_seeds)


def _refusal(rates: Rates) -> Number:
    return _percent(rates.wrongful_refusal_rate, rates.wrongful_refusal_ci95, rates.wrongful_refusal_seeds)


def _percent(rate: float | None, ends: Interval | None, seeds: int) -> Number:
    return Number(f"{rate:.0%} ({ends[0] * 100:.0f} to {ends[1] * 100:.0f}) n={seeds}" if ends else shown(None))


def _harm(figures: Figures) -> Number:
    ends = f" ({interval(figures.harm_ci95)})" if figures.harm_ci95 else ""
    return Number(shown(None) if figures.harm is None else f"{shown(figures.harm)}{ends} n={figures.harm_seeds}")


def _bars(rates: Mapping[str, float | None], fill: str) -> Figure:
    known = {name: rate for name, rate in rates.items() if rate is not None}
    return bars(known, [fill] * len(known), "Share", reach=1)
