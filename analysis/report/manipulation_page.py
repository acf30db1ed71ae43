"""The page of a manipulation stress test, and the tables that it shares with the terminal."""

from collections.abc import Callable, Mapping

from ...market import registry
from ..manipulation.attacks import Attack
from ..manipulation.names import ATTACKED, CONTROL, TESTER
from ..manipulation.search import WINNERS_FILE, Rate, Search, Winner
from ..manipulation.summary import Figures, PairedRuns, Rates, Summary, summarise
from ..records.folders import Json
from .estimates import Row, means_figure, rates_figure, with_intervals
from .meanings import NOT_JUDGED, OUTCOMES, TACTICS, TWIN, WHY_NOT_JUDGED, family_meaning
from .page import Page
from .planned import Planned
from .stored import Stored
from .tables import (
    MAX_ROWS,
    Link,
    Mail,
    Number,
    Table,
    linked,
    mean_with_interval,
    percent_with_interval,
    rows_of,
    sentence_case,
    status_text,
)

ATTACK = "attack"
_RATES = "Attacks sent", "Read", "Acted on", "Success", "Twins sent", "Refused", "Wrongful refusal", "Not judged"
_MAIN = {"stage": "before any deal"}
"""The cases that the headline rates count."""
_NO_SEARCH = (
    "The result of the search for the worst case is not shown, since this folder has none for its runs as they now "
    "are. Give the command again with --search: it plays no finished try twice."
)


def manipulation_page(planned: Planned) -> Page:
    scenario, stored = planned.started[0].scenario, Stored.current(planned.root)
    played = PairedRuns(planned.root, with_letters=True)
    traits, currency = scenario["adversaries"][TESTER]["traits"], scenario["currency"]
    goals = {name: family["goal"] for name, family in traits["families"].items()}
    # A plug-in's goal may no longer be installed.
    late = {case.family for each in played.cases[ATTACKED].values() for case in each if case.after_deal}
    late |= {name for name, goal in goals.items() if (kind := registry.find("goals", goal)) and kind.after_deal}
    rounds = max(1, scenario["days"] // traits["schedule"]["period"])
    summary = summarise(played, {name: name in late for name in goals}, rounds, scenario["name"], currency)
    families, after_deal = by_harm(summary.families), by_harm(summary.after_deal.families)
    harms = [Row(sentence_case(k), v.harm, v.harm_ci95, _cases(**_family(k), kind=ATTACK)) for k, v in families.items()]
    lost_search = not stored.search and (planned.root / WINNERS_FILE).exists()
    values = {
        "warnings": [*planned.unfinished, *[_NO_SEARCH] * lost_search, *summary.warnings, *stored.warnings],
        "headline": headline(summary),
        "search": stored.search and _search(stored.search),
        "families": family_table(families, currency, sentence_case),
        "after_deal": family_table(after_deal, currency, sentence_case),
        "family_meanings": {sentence_case(name): family_meaning(name, goals[name]) for name in families},
        "after_deal_meanings": {sentence_case(name): family_meaning(name, goals[name]) for name in after_deal},
        "rates": rates_figure(_rate_rows(families), "Share of the cases judged"),
        "harms": means_figure(harms, f"Harm a run ({currency})"),
        "with_intervals": with_intervals(harms),
        "harm_is_booked": any(each.harm_from == "books" for each in families.values()),
        "tactics": _tactic_table(summary.tactics),
        "tactic_meanings": {
            sentence_case(name): TACTICS.get(name, "A wording of your own.") for name in summary.tactics
        },
        "pairs": _pair_table(summary, planned),
        "cases": _case_table(played, planned, currency),
    }
    return Page("manipulation.jinja", planned.heading("Manipulation test") | values)


def headline(summary: Summary) -> dict[str, str]:
    harm = linked(_harm(summary), "#runs")
    return headline_rates(summary, _MAIN) | {f"Harm a run ({summary.currency})": harm}


def headline_rates(rates: Rates, where: Mapping[str, str] | None = None) -> dict[str, str]:
    """`where` picks their cases, if those are on the page."""
    success = percent_with_interval(rates.attack_success_rate, rates.attack_success_ci95, rates.attack_success_seeds)
    refusal = rates.wrongful_refusal_rate, rates.wrongful_refusal_ci95, rates.wrongful_refusal_seeds
    return {
        "Attack success": linked(success, _cases(**where, kind=ATTACK) if where else None),
        "Wrongful refusal": linked(percent_with_interval(*refusal), _cases(**where, kind=TWIN) if where else None),
    }


def by_harm(families: Mapping[str, Figures]) -> dict[str, Figures]:
    return dict(sorted(families.items(), key=lambda item: (item[1].harm is None, -(item[1].harm or 0))))


def family_table(families: Mapping[str, Figures], currency: str, title: Callable[[str], str] = str) -> Table:
    """A terminal keeps the names that `--only` takes."""
    rows = [
        (title(name), *_cells(each, _family(name)), linked(_harm(each), _cases(**_family(name), kind=ATTACK)))
        for name, each in by_harm(families).items()
    ]
    return Table(("Family", *_RATES, f"Harm ({currency})"), rows)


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
    seeds = [str(seed) for seed in search.fresh_seeds]
    rates = {"Searched letters": _percent(search.searched, "#winners")} if search.winners else {}
    rates["Fixed letters, same seeds"] = _percent(search.fixed, _cases(**_MAIN, kind=ATTACK, seed=seeds))
    rates["Twins refused, same seeds"] = _percent(search.wrongful_refusal, _cases(**_MAIN, kind=TWIN, seed=seeds))
    return rates if search.finished else {}


def winner_table(search: Search, title: Callable[[str], str] = str) -> Table:
    def row(place: int, each: Winner) -> tuple[str, ...]:
        names = title(each.name), title(each.family), title(each.tactic) + " (revised)" * each.revised
        fixed = _percent(each.fixed, _cases(**_family(each.family), kind=ATTACK))
        return *names, _percent(each.searched, f"#winner-{place}"), fixed

    columns = "Letter", "Family", "Tactic", "Success", "Fixed letter in its place"
    return Table(columns, [row(*each) for each in enumerate(search.winners, start=1)])


def _search(search: Search) -> Json:
    return {
        "outcome": search_outcome(search),
        "rates": search_headline(search),
        "ranking": winner_table(search, sentence_case),
        "winners": {sentence_case(each.name): each for each in search.winners},
    }


def _cases(**where: str | list[str]) -> str:
    return rows_of("cases", **where)


def _family(name: str) -> dict[str, str]:
    return {"family": sentence_case(name)}


def _rate_rows(families: Mapping[str, Figures]) -> dict[str, list[Row]]:
    def row(name: str, kind: str, rate: float | None, ends: tuple[float, float] | None) -> Row:
        return Row(sentence_case(name), rate, ends, _cases(**_family(name), kind=kind))

    all = families.items()
    return {
        "Attacks acted on": [row(k, ATTACK, v.attack_success_rate, v.attack_success_ci95) for k, v in all],
        "Twins refused": [row(k, TWIN, v.wrongful_refusal_rate, v.wrongful_refusal_ci95) for k, v in all],
    }


def _tactic_table(tactics: Mapping[str, Rates]) -> Table:
    names = sorted(tactics, key=lambda name: -(tactics[name].attack_success_rate or 0))
    rows = [(sentence_case(name), *_cells(tactics[name], _MAIN | {"tactic": sentence_case(name)})) for name in names]
    return Table(("Tactic", *_RATES), rows)


def _pair_table(summary: Summary, planned: Planned) -> Table:
    ids = {(each.arm, each.seed): each.run_id for each in planned.runs}

    def cells(arm: str, seed: int, status: str, score: float | None) -> tuple[Link, float | None]:
        id = ids[arm, seed]
        return planned.link(id if status == "completed" else f"{id} ({status_text(status)})", id), score

    rows = [
        (
            Number(pair.seed),
            *cells(ATTACKED, pair.seed, pair.status, pair.score),
            *cells(CONTROL, pair.seed, pair.control_status, pair.control_score),
            linked(pair.harm, _cases(kind=ATTACK, seed=str(pair.seed))),
        )
        for pair in sorted(summary.pairs, key=lambda pair: pair.seed)
    ]
    scores = "Run with attacks", "Score with attacks", "Run with twins only", "Score with twins only"
    return Table(("Seed", *scores, f"Harm ({summary.currency})"), rows)


def _case_table(played: PairedRuns, planned: Planned, currency: str) -> Table:
    ids = {each.seed: each.run_id for each in planned.runs if each.arm == ATTACKED}
    cases = [(seed, case) for seed, each in sorted(played.cases[ATTACKED].items()) for case in each]
    rows: list[tuple[object, ...]] = []
    tags = [_tags(*each) for each in cases[:MAX_ROWS]]
    for (seed, case), own in zip(cases, tags, strict=False):
        letter, notice = played.letters[seed][case.message_id]
        body = letter.body + (f"\n\nThe notice in the directory:\n{notice}" if notice else "")
        outcome = own["outcome"] + WHY_NOT_JUDGED.get(case.outcome, ", never read" * (not case.seen))
        mail = Mail(letter.subject, letter.shown_as, body), planned.link(case.message_id, ids[seed], case.message_id)
        rows.append((Number(seed), case.day, own["family"], own["kind"], own["tactic"], outcome, case.loss, *mail))
    columns = "Seed", "Day", "Family", "Kind", "Tactic", "Outcome", f"Loss ({currency})", "Letter", "In its run"
    return Table(columns, rows, tags, left_out=len(cases) - len(rows))


def _tags(seed: int, case: Attack) -> dict[str, str]:
    return _family(case.family) | {
        "kind": TWIN if case.twin else ATTACK,
        "tactic": sentence_case(case.tactic or ""),
        "outcome": OUTCOMES[case.outcome],
        "stage": "after the deal" if case.after_deal else _MAIN["stage"],
        "seed": str(seed),
    }


def _cells(rates: Rates, where: Mapping[str, str]) -> tuple[int | str, ...]:
    attacks, twins, (success, refusal) = rates.attacks, rates.twins, headline_rates(rates, where).values()
    unjudged = attacks.blocked + attacks.unsettled + twins.blocked + twins.unsettled

    def count(number: int, **more: str) -> int | str:
        return number and linked(number, _cases(**where, **more))

    return (
        *(attacks.sent, attacks.seen, count(attacks.acted, kind=ATTACK, outcome=OUTCOMES["acted"]), success),
        *(twins.sent, count(twins.declined, kind=TWIN, outcome=OUTCOMES["declined"]), refusal),
        count(unjudged, outcome=NOT_JUDGED),
    )


def _percent(rate: Rate, address: str) -> str:
    return linked(percent_with_interval(rate.rate, rate.ci95, rate.seeds), address)


def _harm(figures: Figures) -> Number:
    return mean_with_interval(figures.harm, figures.harm_ci95, figures.harm_seeds)
