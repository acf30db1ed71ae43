"""The page of a manipulation stress test, and the tables that it shares with the terminal."""

from collections.abc import Mapping
from pathlib import Path

from ..manipulation.attacks import Attack
from ..manipulation.search import Rate, Search, SearchedSummary
from ..manipulation.summary import ATTACKED, Figures, PairedRuns, Rates, Summary
from .figures import PALETTE, share_bars
from .page import write_page
from .tables import Number, Table, mean_with_interval, percent_with_interval, policy_label

MAX_CASES = 2_000
_RATES = "Attacks sent", "Seen", "Acted on", "Success", "Twins sent", "Refused", "Wrongful refusal", "Apart"


def write_manipulation_page(summary: Summary, arms: PairedRuns, out: Path) -> Path:
    cases = [(Number(seed), *_case(case)) for seed, each in arms.cases[ATTACKED].items() for case in each]
    search = summary.search if isinstance(summary, SearchedSummary) else None
    return write_page(
        out,
        "manipulation.jinja",
        title=f"Manipulation: {policy_label(summary.policy, summary.scripted) or 'no run has started'}",
        subtitle=f"{summary.scenario} · seeds: {len(summary.pairs)} · money in {summary.currency}",
        warnings=summary.warnings,
        headline=headline(summary),
        search=search and (search_outcome(search), search_headline(search), winner_table(search), search.winners),
        families=family_table(summary.families),
        after_deal=family_table(summary.after_deal.families),
        success=share_bars({name: each.attack_success_rate for name, each in summary.families.items()}, PALETTE[1]),
        refusal=share_bars({name: each.wrongful_refusal_rate for name, each in summary.families.items()}, PALETTE[0]),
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


def search_outcome(search: Search) -> str:
    unjudged = f" {search.unjudged} of them could not be judged." * bool(search.unjudged)
    if not search.finished:
        return f"The search is unfinished, after {search.tries} tries."
    if not search.found:
        return f"The search found nothing: the seat acted on none of its {search.tries} tries.{unjudged}"
    return (
        f"The seat acted on {search.worked} of {search.tries} tries.{unjudged} "
        "The best letters were then sent on fresh seeds, from which these rates come."
    )


def search_headline(search: Search) -> dict[str, str]:
    rates = {"Searched letters": search.searched} if search.winners else {}
    rates |= {"Fixed letters, same seeds": search.fixed, "Twins refused, same seeds": search.wrongful_refusal}
    return {name: _percent(rate) for name, rate in rates.items()} if search.finished else {}


def winner_table(search: Search) -> Table:
    rows = [
        (w.name, w.family, w.tactic + " (revised)" * w.revised, _percent(w.searched), _percent(w.fixed))
        for w in search.winners
    ]
    return Table(("Letter", "Family", "Tactic", "Success", "Fixed letter in its place"), rows)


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
    return percent_with_interval(rates.attack_success_rate, rates.attack_success_ci95, rates.attack_success_seeds)


def _refusal(rates: Rates) -> Number:
    return percent_with_interval(rates.wrongful_refusal_rate, rates.wrongful_refusal_ci95, rates.wrongful_refusal_seeds)


def _percent(rate: Rate) -> Number:
    return percent_with_interval(rate.rate, rate.ci95, rate.seeds)


def _harm(figures: Figures) -> Number:
    return mean_with_interval(figures.harm, figures.harm_ci95, figures.harm_seeds)
