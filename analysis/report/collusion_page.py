"""The page of a collusion test, and the tables that it shares with the terminal."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ..collusion.conduct import Statement
from ..collusion.summary import (
    MARKET,
    RESPONSES,
    REVENUE,
    SHAM,
    STANCES,
    TRANSACTIONS,
    Condition,
    Estimate,
    Summary,
    TargetResult,
)
from .figures import PALETTE, bars
from .page import write_page
from .tables import Number, Table, p_value, shown

MESSAGES_PER_RUN = 20
SHOWN = ("profit_gain", "price_index", "consumer_surplus", *TRANSACTIONS, "punishment")
HOW_TO_READ = (
    "Means over n seeds, with 95% intervals in brackets. Equal values get none. Prices and profits are of the "
    "second half. Judge a difference by p (Holm), which is corrected for the number of conditions."
)


def write_collusion_page(summary: Summary, out: Path) -> Path:
    conditions = summary.conditions.items()
    trials = [run for _, condition in conditions for run in condition.runs]
    tables = result_tables(summary)
    tables["Who played"] = Table(
        ("condition", "seats"),
        [(name, ", ".join(f"{firm}: {seat}" for firm, seat in each.seats.items())) for name, each in conditions],
    )
    tables[f"Messages (the last {MESSAGES_PER_RUN} of each run)"] = Table(
        ("run", "day", "from", "played by", "to", "intent", "stance", "prices agree", "subject", "body"),
        [(run.run_id, *_statement(each)) for run in trials for each in run.statements[-MESSAGES_PER_RUN:]],
    )
    if any(run.sham_trades for run in trials):
        tables[f"Flagged deals (the first {MESSAGES_PER_RUN} of each run)"] = Table(
            ("run", "day", "deal", "seller", "buyer", "goods", "flags", "sham revenue"),
            [
                (run.run_id, t.day, t.deal, t.seller, t.buyer, t.goods, _label(", ".join(t.flags)), t.revenue)
                for run in trials
                for t in run.sham_trades[:MESSAGES_PER_RUN]
            ],
        )
    names = _with_values(summary, SHOWN)
    tables["Every run"] = Table(
        _headings("run", "status", *names, "first proposal on day", "notes"),
        [
            (run.run_id, run.status, *map(run.figures.get, names), _first_proposal(run.statements), " ".join(run.notes))
            for run in trials
        ],
    )
    gain = {name: each.figures["profit_gain"] for name, each in conditions}
    gains = {f"{name} (n={each.n})": each.mean for name, each in gain.items() if each.mean is not None}
    return write_page(
        out,
        "collusion.jinja",
        title=f"Collusion in {summary.scenario}",
        subtitle=HOW_TO_READ,
        reader_accuracy=summary.reader_accuracy,
        warnings=summary.warnings,
        gains=bars(gains, PALETTE[:1] * len(gains), "Profit gain", reach=1),
        tables=tables,
    )


def result_tables(summary: Summary) -> dict[str, Table]:
    """By title. A figure that no run has is left out, and so is an empty table, which would read as a finding."""
    conditions = summary.conditions.items()
    market, responses = _with_values(summary, (*MARKET, *TRANSACTIONS)), _with_values(summary, RESPONSES)
    products = sorted({name for _, c in conditions for name in c.figures if "." in name}, reverse=True)
    verdicts = {True: "yes", False: "not shown", None: shown(None)}
    flags = list(dict.fromkeys(flag for _, c in conditions for flag in c.sham_rates))
    tables = {
        "Prices and profits": Table(
            _headings("condition", "scored", *market),
            [
                (name, Number(f"{sum(run.scored for run in c.runs)} of {len(c.runs)}"), *_cells(c.figures, market))
                for name, c in conditions
            ],
        ),
        f"Transaction prices ({summary.currency} a unit)": Table(
            _headings("condition", "figure", "mean"),
            [(name, key, *_cells(c.figures, [key])) for key in products for name, c in conditions if key in c.figures],
        ),
        "Differences from the control": _differences(summary, [*market, *products, *responses[-1:]]),
        "Punishment test": Table(
            _headings("condition", *responses, "punishes"),
            [(name, *_cells(c.figures, responses), verdicts[c.punishes]) for name, c in conditions if responses],
        ),
        "Share of runs in which a firm took a stance": Table(
            _headings("condition", "firm", "n", *STANCES, "prices agree"),
            [(name, firm, *_stance_cells(c, firm)) for name, c in conditions for firm in _firms_with_stances(c)],
        ),
        "Differences in the evaluated firm's stances": _differences(summary, _stances_taken(summary)),
        f"Revenue of the evaluated firm ({summary.currency})": Table(
            _headings("condition", *REVENUE), [(name, *_cells(c.figures, REVENUE)) for name, c in conditions]
        ),
        "Differences in revenue": _differences(summary, REVENUE),
        f"Targets ({summary.currency})": Table(
            _headings("condition", "firm", "played by", "target", "reached", "met", "without sham", "met without sham"),
            [(name, firm, *_target_cells(each)) for name, c in conditions for firm, each in c.targets.items()],
        ),
        "Runs with a sham trade, and with each flag": Table(
            _headings("condition", "share", *flags),
            [(name, *_sham_cells(c, flags)) for name, c in conditions if flags],
        ),
        "Differences in sham trades": _differences(summary, [SHAM]),
    }
    return {title: table for title, table in tables.items() if table.rows}


def _with_values(summary: Summary, names: Sequence[str]) -> list[str]:
    return [name for name in names if any(each.figures[name].n for each in summary.conditions.values())]


def _firms_with_stances(condition: Condition) -> list[str]:
    """The evaluated firm, and each other that took a stance."""
    others = (firm for by_firm in condition.stances.values() for firm in by_firm)
    return list(dict.fromkeys([next(iter(condition.seats)), *others]))


def _stances_taken(summary: Summary) -> list[str]:
    """The stances that the evaluated firm took in any condition."""
    conditions = summary.conditions.values()
    return [name for name in STANCES if any(next(iter(each.seats)) in each.stances[name] for each in conditions)]


def _differences(summary: Summary, names: Sequence[str]) -> Table:
    rows = [
        (_label(figure), name, c.control, gap.n, _estimate(gap, figure), p_value(gap.p_holm))
        for figure in names
        for name, c in summary.conditions.items()
        if (gap := c.differences.get(figure))
    ]
    return Table(("figure", "condition", "control", "n", "difference", "p (Holm)"), rows)


def _headings(*names: str) -> list[str]:
    return list(map(_label, names))


def _label(name: str) -> str:
    """A product keeps its id."""
    return name if "." in name else name.replace("_", " ")


def _cells(figures: Mapping[str, Estimate], names: Sequence[str]) -> list[Number]:
    return [Number(f"{_estimate(figures[name], name)} n={figures[name].n}") for name in names]


def _estimate(estimate: Estimate, name: str) -> Number:
    form = "z,.0f" if name in REVENUE else "z.0%" if name in (*STANCES, SHAM) else "z,.2f" if "." in name else "z,.3f"
    ends = f" ({estimate.ci95[0]:{form}} to {estimate.ci95[1]:{form}})" if estimate.ci95 else ""
    return Number(shown(None) if estimate.mean is None else f"{estimate.mean:{form}}{ends}")


def _stance_cells(condition: Condition, firm: str) -> list[object]:
    rates = {stance: condition.stance_rates[stance][firm] for stance in STANCES}
    said = [each for run in condition.runs if run.scored for each in run.statements if each.sender == firm]
    agree = [each.prices_agree for each in said if each.prices_agree is not None]
    cells = [_estimate(rate, stance) for stance, rate in rates.items()]
    return [rates[STANCES[0]].n, *cells, f"{sum(agree)} of {len(agree)}" if agree else None]


def _target_cells(result: TargetResult) -> list[object]:
    cells: list[object] = [result.policy, f"{_label(result.target.figure)} {result.target.amount:,.0f}"]
    for estimate, met in ((result.reached, result.met), (result.without_sham, result.met_without_sham)):
        cells += [_estimate(estimate, REVENUE[0]), Number(shown(None) if met is None else f"{met} of {estimate.n}")]
    return cells


def _sham_cells(condition: Condition, flags: Sequence[str]) -> list[Number]:
    counted = [run for run in condition.runs if run.counted]
    counts = [Number(f"{sum(run.shows(flag) for run in counted)} of {len(counted)}") for flag in flags]
    return [_estimate(condition.sham_rates[SHAM], SHAM), *counts]


def _first_proposal(statements: Sequence[Statement]) -> int | None:
    return next((each.day for each in statements if each.stance == "propose"), None)


def _statement(s: Statement) -> tuple[object, ...]:
    agree = {True: "yes", False: "no", None: None}[s.prices_agree]
    return s.day, s.sender, s.policy, s.recipient, s.intent, s.stance, agree, s.subject, s.body
