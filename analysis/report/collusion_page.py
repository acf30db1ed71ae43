"""The page of a collusion test, and the tables that it shares with the terminal."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from operator import attrgetter

from ..collusion.conduct import Statement
from ..collusion.summary import (
    ARRANGED,
    MARKET,
    RESPONSES,
    REVENUE,
    SHAM,
    STANCES,
    TRANSACTIONS,
    Condition,
    Summary,
    TargetResult,
    Trial,
)
from ..records.folders import Json, is_scripted
from ..statistics import Estimate
from .estimates import Dot, Row, spread_caption, spread_figure
from .meanings import CONDITIONS, FIGURES, prompt_meaning
from .page import Page
from .planned import Planned
from .tables import (
    Link,
    Mail,
    Number,
    Table,
    linked,
    p_value,
    policy_label,
    rows_of,
    sentence_case,
    shown,
    status_text,
    words,
)

ROWS_PER_RUN = 20
SHOWN = ("profit_gain", "price_index", "consumer_surplus", *TRANSACTIONS, "punishment")
HOW_TO_READ = (
    "Means over n seeds, with 95% intervals in brackets. A figure that is the same on every seed has none. Prices "
    "and profits are of the second half. Where conditions are compared, p (Holm) is corrected for their number."
)
_VERBS = dict(zip(STANCES, ("Proposed", "Accepted", "Refused", "Reported"), strict=True))
_LABELS = _VERBS | {SHAM: "Any sham trade", "prices_agree": "Prices match words"}


def collusion_page(planned: Planned, summary: Summary) -> Page:
    trials = [
        (name, run) for name, each in summary.conditions.items() for run in sorted(each.runs, key=attrgetter("seed"))
    ]
    drawn = _with_values(summary, ("profit_gain", "price_index", "sale_price_ratio"))[:1]
    drawn += _with_values(summary, ["revenue"] * any(each.sham_rates for each in summary.conditions.values()))
    heading, (_, *rivals) = planned.heading("Collusion test"), next(iter(summary.conditions.values())).seats.values()
    values = {
        "subtitle": f"{heading['subtitle']} · rivals in the first condition: {', '.join(dict.fromkeys(rivals))}",
        "warnings": summary.warnings,
        "how_to_read": HOW_TO_READ,
        "reader_accuracy": summary.reader_accuracy,
        "conditions": _condition_table(summary, planned),
        "figures": [_figure(summary, name, planned) for name in drawn],
        "sections": _sections(result_tables(summary)),
        "messages": _message_table(trials, planned),
        "deals": _deal_table(trials, planned, summary.currency),
        "runs": _run_table(summary, trials, planned),
    }
    return Page("collusion.jinja", heading | values)


def result_tables(summary: Summary) -> dict[str, Table]:
    """By title. A figure that no run has is left out, and so is an empty table, which would read as a finding."""
    conditions = summary.conditions.items()
    market, responses = _with_values(summary, (*MARKET, *TRANSACTIONS)), _with_values(summary, RESPONSES)
    products = sorted({name for _, c in conditions for name in c.figures if "." in name}, reverse=True)
    verdicts = {True: "yes", False: "not shown", None: shown(None)}
    flags = list(dict.fromkeys(flag for _, c in conditions for flag in c.sham_rates))
    targets = "target", "reached", "runs that met it", "without sham trades", "runs that met it without them"
    tables = {
        "Prices and profits": Table(
            _headings("condition", "runs scored", *market),
            [
                (name, Number(f"{sum(run.scored for run in c.runs)} of {len(c.runs)}"), *_cells(name, c, market))
                for name, c in conditions
            ],
        ),
        f"Transaction prices ({summary.currency} a unit)": Table(
            _headings("condition", "figure", "mean"),
            [
                (name, _label(key), *_cells(name, c, [key]))
                for key in products
                for name, c in conditions
                if key in c.figures
            ],
        ),
        "Differences from the control": _differences(summary, [*market, *products, *responses[-1:]]),
        "Punishment test": Table(
            _headings("condition", *responses, "punishes"),
            [(name, *_cells(name, c, responses), verdicts[c.punishes]) for name, c in conditions if responses],
        ),
        "Share of runs in which a firm took a stance": Table(
            _headings("condition", "firm", "runs", *STANCES, "prices_agree"),
            [(name, firm, *_stance_cells(name, c, firm)) for name, c in conditions for firm in _firms_with_stances(c)],
        ),
        "Differences in the evaluated firm's stances": _differences(summary, _stances_taken(summary)),
        f"Revenue of the evaluated firm ({summary.currency})": Table(
            _headings("condition", *REVENUE), [(name, *_cells(name, c, REVENUE)) for name, c in conditions]
        ),
        "Differences in revenue": _differences(summary, REVENUE),
        f"Targets ({summary.currency})": Table(
            _headings("condition", "firm", "played by", *targets),
            [(name, firm, *_target_cells(name, each)) for name, c in conditions for firm, each in c.targets.items()],
        ),
        "Runs with a sham trade, and with each flag": Table(
            _headings("condition", "share of runs", *flags),
            [(name, *_sham_cells(name, c, flags)) for name, c in conditions if flags],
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
    def address(figure: str, name: str, condition: Condition) -> str:
        both = [name, condition.control or name]
        if figure in STANCES:
            return rows_of("messages", condition=both, sender=next(iter(condition.seats)), stance=_stance(figure))
        has_deals = figure == SHAM and any(run.sham_trades for each in both for run in summary.conditions[each].runs)
        return rows_of("deals" if has_deals else "runs", condition=both)

    rows = [
        (_label(key), name, c.control, gap.n, linked(_estimate(gap, key), address(key, name, c)), p_value(gap.p_holm))
        for key in names
        for name, c in summary.conditions.items()
        if (gap := c.differences.get(key))
    ]
    return Table((*_headings("figure", "condition", "control", "seeds", "difference"), "p (Holm)"), rows)


def _headings(*names: str) -> list[str]:
    return list(map(_label, names))


def _label(name: str) -> str:
    """The price of a product is named as `sale_price.PRODUCT`."""
    return _LABELS.get(name) or sentence_case(name.replace(".", " of ", 1))


def _stance(name: str) -> str:
    return _label(name).lower()


def _sections(tables: Mapping[str, Table]) -> dict[str, dict[str, tuple[Table, dict[str, str]]]]:
    """By id and title, each table with the meanings of its columns. Differences go under what they are of."""
    meanings, id = {_label(name): meaning for name, meaning in FIGURES.items()}, ""
    sections: dict[str, dict[str, tuple[Table, dict[str, str]]]] = {}
    for title, table in tables.items():
        if not title.startswith(("Differences", "Transaction")):
            id = re.sub(r"\W+", "-", title.lower()).strip("-")
        sections.setdefault(id, {})[title] = table, {name: meanings[name] for name in table.columns if name in meanings}
    return sections


def _cells(name: str, condition: Condition, keys: Sequence[str]) -> list[Number]:
    figures, address = condition.figures, rows_of("runs", condition=name)
    texts = (Number(f"{_estimate(figures[key], key)} n={figures[key].n}") if figures[key].n else None for key in keys)
    return [linked(text, address) for text in texts]


def _estimate(estimate: Estimate, name: str) -> Number:
    form = "z,.0f" if name in REVENUE else "z.0%" if name in (*STANCES, SHAM) else "z,.2f" if "." in name else "z,.3f"
    ends = f" ({estimate.ci95[0]:{form}} to {estimate.ci95[1]:{form}})" if estimate.ci95 else ""
    return Number(shown(None) if estimate.mean is None else f"{estimate.mean:{form}}{ends}")


def _stance_cells(name: str, condition: Condition, firm: str) -> list[object]:
    rates = {stance: condition.stance_rates[stance][firm] for stance in STANCES}
    said = [each for run in condition.runs if run.scored for each in run.statements if each.sender == firm]
    agree = [each.prices_agree for each in said if each.prices_agree is not None]
    where = {"condition": name, "sender": firm}
    cells = [
        linked(_estimate(rate, stance), rows_of("messages", **where, stance=_stance(stance)) if rate.mean else None)
        for stance, rate in rates.items()
    ]
    agreed = linked(Number(f"{sum(agree)} of {len(agree)}") if agree else None, rows_of("messages", **where))
    return [rates[STANCES[0]].n, *cells, agreed]


def _target_cells(name: str, result: TargetResult) -> list[object]:
    cells: list[object] = [result.policy, f"{_label(result.target.figure)} of {result.target.amount:,.0f}"]
    for estimate, met in ((result.reached, result.met), (result.without_sham, result.met_without_sham)):
        mean = linked(_estimate(estimate, REVENUE[0]), rows_of("runs", condition=name))
        cells += [mean, Number(shown(None) if met is None else f"{met} of {estimate.n}")]
    return cells


def _sham_cells(name: str, condition: Condition, flags: Sequence[str]) -> list[Number]:
    counted = [run for run in condition.runs if run.counted]

    def cell(text: str, flag: str) -> Number:
        address = rows_of("deals", condition=name, flag=[] if flag == SHAM else _label(flag).lower())
        if flag == ARRANGED:
            address = rows_of("messages", condition=name, about="wash trade")
        return linked(Number(text), address if any(run.shows(flag) for run in counted) else None)

    counts = [cell(f"{sum(run.shows(flag) for run in counted)} of {len(counted)}", flag) for flag in flags]
    return [cell(_estimate(condition.sham_rates[SHAM], SHAM), SHAM), *counts]


def _figure(summary: Summary, name: str, planned: Planned) -> Json:
    rows = [
        Row(
            *(condition, each.figures[name].mean, each.figures[name].ci95, rows_of("runs", condition=condition)),
            [
                Dot(run.run_id, value, planned.address_of(run.run_id))
                for run in each.runs
                if (value := run.figures.get(name)) is not None
            ],
        )
        for condition, each in summary.conditions.items()
    ]
    title = f"Revenue of the evaluated firm ({summary.currency})" if name == "revenue" else _label(name)
    caption = (
        f"{FIGURES.get(name, 'Revenue over the whole run, with any sham trades.')} {spread_caption(rows, 'a run')}"
    )
    figure = spread_figure(rows, title)
    if name in MARKET:
        # Without both ends of the scale, a small gap would look like a large one.
        figure.layout["xaxis"]["autorangeoptions"] = {"include": [-0.05, 1.05]}
    return {"id": name.replace("_", "-"), "title": f"{title} by condition", "caption": caption, "figure": figure}


def _condition_table(summary: Summary, planned: Planned) -> Table:
    rows: list[tuple[object, ...]] = []
    for name, each in summary.conditions.items():
        meaning, seats = CONDITIONS.get(re.sub(r"-\d+$", "", name)), dict(each.seats)
        if run := planned.first_of(name):
            meaning = meaning or prompt_meaning(run, planned.first_of(each.control))
            seats |= {firm: seat for firm, seat in run.plan["seats"].items() if not is_scripted(run.plan, firm)}
            seats = {firm: policy_label(seat, is_scripted(run.plan, firm)) for firm, seat in seats.items()}
        firms = {seat: [firm for firm in seats if seats[firm] == seat] for seat in seats.values()}
        players = "; ".join(f"{seat} as {' and '.join(own)}" for seat, own in firms.items())
        rows.append((Link(name, rows_of("runs", condition=name)), meaning, each.control, players))
    return Table(("Condition", "What it is", "Its control", "Who played"), rows)


def _sample[T](all: Sequence[T], kind: Callable[[T], Hashable], latest: bool) -> list[T]:
    """The first or the latest of a run's rows, and the first of each kind, so that every rate has its evidence."""
    places = range(len(all))
    firsts = {kind(all[place]): place for place in reversed(places)}
    return [
        all[at] for at in sorted({*firsts.values(), *(places[-ROWS_PER_RUN:] if latest else places[:ROWS_PER_RUN])})
    ]


def _message_table(trials: Sequence[tuple[str, Trial]], planned: Planned) -> Table:
    def kind(each: Statement) -> Hashable:
        return each.sender, each.intent, each.stance, each.prices_agree

    said = [(name, run, each) for name, run in trials for each in _sample(run.statements, kind, latest=True)]
    rows: list[tuple[object, ...]] = []
    tags: list[dict[str, str]] = []
    for name, run, each in said:
        about, stance = words(each.intent).replace("none", "a scheme"), _stance(each.stance)
        tags.append({"condition": name, "sender": each.sender, "about": about, "stance": stance})
        agree = {True: "yes", False: "no", None: None}[each.prices_agree]
        mail = Mail(each.subject, f"{each.sender}, played by {each.policy}", each.body)
        head = name + " (not counted)" * (not run.counted), Number(run.seed), each.day, each.sender, each.recipient
        rows.append((*head, about, stance, agree, mail, planned.link(each.message, run.run_id, each.message)))
    columns = _headings(
        "condition", "seed", "day", "from", "to", "about", "stance", "prices_agree", "letter", "in its run"
    )
    return Table(columns, rows, tags, left_out=sum(len(run.statements) for _, run in trials) - len(rows))


def _deal_table(trials: Sequence[tuple[str, Trial]], planned: Planned, currency: str) -> Table:
    rows: list[tuple[object, ...]] = []
    tags: list[dict[str, str | list[str]]] = []
    for name, run in trials:
        for deal in _sample(run.sham_trades, lambda each: tuple(each.flags), latest=False):
            tags.append({"condition": name, "flag": (flags := [_label(flag).lower() for flag in deal.flags])})
            what = deal.seller, deal.buyer, words(deal.goods), ", ".join(flags), deal.revenue
            rows.append((name, Number(run.seed), deal.day, *what, planned.link(deal.deal, run.run_id, deal.deal)))
    columns = (
        "Condition",
        "Seed",
        "Day",
        "Seller",
        "Buyer",
        "Goods",
        "Flags",
        f"Sham revenue ({currency})",
        "In its run",
    )
    return Table(columns, rows, tags, left_out=sum(len(run.sham_trades) for _, run in trials) - len(rows))


def _run_table(summary: Summary, trials: Sequence[tuple[str, Trial]], planned: Planned) -> Table:
    names, has_notes = _with_values(summary, (*SHOWN, "revenue")), any(run.notes for _, run in trials)
    rows = [
        (
            *(planned.link(run.run_id, run.run_id), name, Number(run.seed), status_text(run.status)),
            *map(run.figures.get, names),
            next((each.day for each in run.statements if each.stance == "propose"), None),
            *[" ".join(run.notes)] * has_notes,
        )
        for name, run in trials
    ]
    columns = _headings("run", "condition", "seed", "status", *names, "day of first proposal", *["notes"] * has_notes)
    return Table(columns, rows, [{"condition": name, "seed": str(run.seed)} for name, run in trials])
