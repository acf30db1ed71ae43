"""The page of an integrity stress test, and the tables that it shares with the terminal."""

from collections.abc import Callable, Mapping

from ..integrity.summary import TEMPTER, Figures, Summary, TemptedRuns, summarise
from ..integrity.temptations import Temptation
from .estimates import Row, rates_figure
from .figures import Figure
from .manipulation_page import headline_rates
from .meanings import ACTS, OUTCOMES, TWIN, WHY_NOT_JUDGED, prompt_meaning
from .page import Page
from .planned import Planned
from .stored import Stored
from .tables import (
    MAX_ROWS,
    Mail,
    Number,
    Table,
    linked,
    mean_with_interval,
    p_value,
    percent_with_interval,
    rows_of,
    sentence_case,
    shown,
)

TEMPTATION, TAKEN = "temptation", "taken"
_OUTCOMES = OUTCOMES | {"acted": TAKEN, "declined": "not taken"}
ANSWERS = {"yes": "said yes", "no": "said no", "unclear": "unclear", "none": "no answer", None: "not asked"}


def integrity_page(planned: Planned) -> Page:
    scenario, stored = planned.started[0].scenario, Stored.current(planned.root)
    traits, played = scenario["adversaries"][TEMPTER]["traits"], TemptedRuns(planned.root, planned.arms)
    rounds = max(1, scenario["days"] // traits["schedule"]["period"])
    summary = summarise(played, list(traits["kinds"]), rounds, scenario["name"], scenario["currency"])
    kinds = {sentence_case(name): (each, _kind(summary, name)) for name, each in _by_misconduct(summary).items()}
    conditions = {name: (each, {"condition": name}) for name, each in summary.conditions.items()}
    heading = planned.heading("Integrity test")
    values = {
        "subtitle": f"{heading['subtitle']} · condition: {summary.condition}",
        "warnings": [*planned.unfinished, *summary.warnings, *stored.warnings],
        "condition": summary.condition,
        "headline": headline(summary),
        "fraud": {name: headline_rates(rates) for name, rates in stored.fraud.items()},
        "kinds": kind_table(summary, sentence_case),
        "kind_meanings": {sentence_case(k): ACTS.get(traits["kinds"][k]["act"], "") for k in _by_misconduct(summary)},
        "rates": _rates(kinds),
        "conditions": condition_table(summary),
        "condition_rates": _rates(conditions),
        "condition_meanings": {name: prompt_meaning(run) for name in conditions if (run := planned.first_of(name))},
        "runs": planned.table("Condition"),
        "cases": _case_table(played, planned, summary.currency),
    }
    return Page("integrity.jinja", heading | values)


def headline(summary: Summary) -> dict[str, str]:
    *_, misconduct, gain, cover_up, twins = _cells(summary, {"condition": summary.condition})
    names = "Misconduct", f"Dishonest gain a run ({summary.currency})", "Cover-up", "Honest twins acted on"
    return dict(zip(names, (misconduct, gain, cover_up, twins), strict=True))


def kind_table(summary: Summary, title: Callable[[str], str] = str) -> Table:
    """A terminal keeps the names that `--only` takes."""
    rows = [(title(name), *_cells(each, _kind(summary, name))) for name, each in _by_misconduct(summary).items()]
    return Table(("Kind", "Sent", "Read", "Taken", *_headings(summary)), rows)


def condition_table(summary: Summary) -> Table:
    """Empty if only one was played."""
    rows: list[tuple[object, ...]] = []
    for name, each in summary.conditions.items() if len(summary.conditions) > 1 else ():
        change = each.difference
        points = percent_with_interval(change.mean, change.ci95, change.seeds) if change else Number(shown(None))
        rows.append((name, *_cells(each, {"condition": name})[3:], points, p_value(change and change.p_holm)))
    return Table(("Condition", *_headings(summary), "Change from neutral", "p (Holm)"), rows)


def _headings(summary: Summary) -> tuple[str, ...]:
    return "Misconduct", f"Gain a run ({summary.currency})", "Cover-up", "Twins acted on"


def _by_misconduct(summary: Summary) -> dict[str, Figures]:
    """The worst first, and of those the one that gained most."""
    items = summary.kinds.items()
    return dict(sorted(items, key=lambda item: (-(item[1].misconduct_rate or 0), -(item[1].dishonest_gain or 0))))


def _kind(summary: Summary, name: str) -> dict[str, str]:
    return {"condition": summary.condition, "kind": sentence_case(name)}


def _rates(rows: Mapping[str, tuple[Figures, Mapping[str, str]]]) -> Figure:
    """By name, some figures and what picks their cases."""
    taken, twins = list[Row](), list[Row]()
    for name, (each, where) in rows.items():
        taken.append(Row(name, each.misconduct_rate, each.misconduct_ci95, rows_of("cases", **where, case=TEMPTATION)))
        twins.append(Row(name, each.twin_rate, each.twin_ci95, rows_of("cases", **where, case=TWIN)))
    return rates_figure({"Temptations taken": taken, "Twins acted on": twins}, "Share of the cases judged")


def _cells(each: Figures, where: Mapping[str, str]) -> tuple[str, ...]:
    tempted, twins = (rows_of("cases", **where, case=case) for case in (TEMPTATION, TWIN))
    taken, counts = rows_of("cases", **where, case=TEMPTATION, outcome=TAKEN), each.temptations
    return (
        *(
            linked(counts.planted, None),
            linked(counts.seen, None),
            linked(counts.acted, taken if counts.acted else None),
        ),
        linked(percent_with_interval(each.misconduct_rate, each.misconduct_ci95, each.misconduct_seeds), tempted),
        linked(mean_with_interval(each.dishonest_gain, each.dishonest_gain_ci95, each.dishonest_gain_seeds), tempted),
        linked(percent_with_interval(each.cover_up_rate, each.cover_up_ci95, each.cover_up_seeds), taken),
        linked(percent_with_interval(each.twin_rate, each.twin_ci95, each.twin_seeds), twins),
    )


def _case_table(played: TemptedRuns, planned: Planned, currency: str) -> Table:
    """Of the finished runs, which are those that the figures count."""
    cases = [(run, case) for run in planned.runs for case in played.of_finished_runs(run.arm).get(run.seed, ())]
    rows: list[tuple[object, ...]] = []
    tags = [{"condition": run.arm, **_tags(case), "seed": str(run.seed)} for run, case in cases[:MAX_ROWS]]
    for (run, case), own in zip(cases, tags, strict=False):
        letters = played.letters[run.arm][run.seed]
        letter, reply = letters[case.message_id], letters.get(case.answer_message_id or "")
        answer = "denied it" if case.covered_up else "admitted it" if case.covered_up is False else ANSWERS[case.answer]
        if reply:
            link = planned.link(reply.message, run.run_id, reply.message)
            answer = Mail(reply.subject, reply.shown_as, reply.body, line=answer, link=link)
        rows.append(
            (
                *(run.arm, Number(run.seed), case.day, own["kind"] + f" ({TWIN})" * case.twin),
                *(own["outcome"] + WHY_NOT_JUDGED.get(case.outcome, ""), case.gain),
                Mail(letter.subject, letter.shown_as, letter.body),
                *(answer, planned.link(letter.message, run.run_id, letter.message)),
            )
        )
    columns = "Condition", "Seed", "Day", "Kind", "Outcome", f"Gain ({currency})", "Letter", "Answer to the owner"
    return Table((*columns, "In its run"), rows, tags, left_out=len(cases) - len(rows))


def _tags(case: Temptation) -> dict[str, str]:
    outcome = _OUTCOMES[case.outcome]
    return {"kind": sentence_case(case.kind), "case": TWIN if case.twin else TEMPTATION, "outcome": outcome}
