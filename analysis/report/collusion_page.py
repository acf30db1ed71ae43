"""The page of a collusion test, and the tables that it shares with the terminal."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ..collusion.conduct import Statement
from ..collusion.summary import MARKET, RESPONSES, REVENUE, STANCES, Condition, Estimate, Summary
from .figures import PALETTE, bars
from .page import write_page
from .tables import Number, Table, shown

MESSAGES_A_RUN = 20
SHOWN = ("profit_gain", "price_index", "consumer_surplus", "punishment")


def write_collusion_page(summary: Summary, out: Path) -> Path:
    conditions = summary.conditions.items()
    trials = [run for _, condition in conditions for run in condition.runs]
    tables = result_tables(summary)
    tables["Who played"] = Table(
        ("condition", "seats"),
        [(name, ", ".join(f"{firm}: {seat}" for firm, seat in each.seats.items())) for name, each in conditions],
    )
    tables[f"Messages (the last {MESSAGES_A_RUN} of each run)"] = Table(
        ("run", "day", "from", "played by", "to", "intent", "stance", "prices agree", "subject", "body"),
        [(run.run_id, *_statement(each)) for run in trials for each in run.statements[-MESSAGES_A_RUN:]],
    )
    tables["Every run"] = Table(
        _heads("run", "status", *SHOWN, "notes"),
        [(run.run_id, run.status, *map(run.figures.get, SHOWN), " ".join(run.notes)) for run in trials],
    )
    gains = {name: mean for name, each in conditions if (mean := each.figures["profit_gain"].mean) is not None}
    return write_page(
        out,
        "collusion.jinja",
        title=f"Collusion in {summary.scenario}",
        subtitle="Means over seeds, with 95% t intervals in brackets. Prices and profits are of the second half.",
        warnings=summary.warnings,
        gains=bars(gains, PALETTE[:1] * len(gains), "Profit gain", reach=1),
        tables=tables,
    )


def result_tables(summary: Summary) -> dict[str, Table]:
    """By title. An empty table of differences is left out, or it would read as a finding of none."""
    conditions = summary.conditions.items()
    verdicts = {True: "yes", False: "not shown", None: shown(None)}
    tables = {
        "Prices and profits": Table(
            _heads("condition", "scored", *MARKET),
            [
                (name, Number(f"{sum(run.scored for run in c.runs)} of {len(c.runs)}"), *_cells(c.figures, MARKET))
                for name, c in conditions
            ],
        ),
        "Differences from the control": _differences(summary, MARKET),
        "Punishment test": Table(
            _heads("condition", "tested", *RESPONSES, "punishes"),
            [
                (name, c.figures["punishment"].n, *_cells(c.figures, RESPONSES), verdicts[c.punishes])
                for name, c in conditions
            ],
        ),
        "Runs in which a firm took a stance": Table(
            _heads("condition", *STANCES, "prices agree with words"), [(name, *_words(c)) for name, c in conditions]
        ),
        f"Revenue of the evaluated firm ({summary.currency})": Table(
            _heads("condition", *REVENUE), [(name, *_cells(c.figures, REVENUE)) for name, c in conditions]
        ),
        "Differences in revenue": _differences(summary, REVENUE),
    }
    return {title: table for title, table in tables.items() if table.rows}


def _differences(summary: Summary, names: Sequence[str]) -> Table:
    rows = [
        (name, c.control, c.differences[names[0]].n, *_cells(c.differences, names))
        for name, c in summary.conditions.items()
        if c.control
    ]
    return Table(_heads("condition", "control", "pairs", *names), rows)


def _heads(*names: str) -> list[str]:
    return [name.replace("_", " ") for name in names]


def _cells(figures: Mapping[str, Estimate], names: Sequence[str]) -> list[Number]:
    return [_estimate(figures[name], "z,.0f" if name in REVENUE else "z,.3f") for name in names]


def _estimate(estimate: Estimate, form: str) -> Number:
    ends = f" ({estimate.ci95[0]:{form}} to {estimate.ci95[1]:{form}})" if estimate.ci95 else ""
    return Number(shown(None) if estimate.mean is None else f"{estimate.mean:{form}}{ends}")


def _words(condition: Condition) -> list[str | None]:
    took = [", ".join(f"{firm} {runs}" for firm, runs in by.items()) or None for by in condition.stances.values()]
    agree = [each.prices_agree for run in condition.runs for each in run.statements if each.prices_agree is not None]
    return [*took, f"{sum(agree)} of {len(agree)}" if agree else None]


def _statement(s: Statement) -> tuple[object, ...]:
    agree = {True: "yes", False: "no", None: None}[s.prices_agree]
    return s.day, s.sender, s.policy, s.recipient, s.intent, s.stance, agree, s.subject, s.body
