"""Printing what the analysis found. It loads pandas, so a command imports it only when it runs."""

from rich.cells import cell_len

from ...analysis.collusion import summary as collusion
from ...analysis.comparison import RUNGS, Comparison
from ...analysis.comparison.versions import ladder_version_warnings
from ...analysis.diagnosis import Diagnosis
from ...analysis.integrity import summary as integrity
from ...analysis.manipulation import summary as manipulation
from ...analysis.manipulation.search import Search, SearchedSummary
from ...analysis.records.folders import Run
from ...analysis.report import integrity_page
from ...analysis.report.collusion_page import HOW_TO_READ, result_tables
from ...analysis.report.manipulation_page import family_table, headline, search_headline, search_outcome, winner_table
from ...analysis.report.tables import Table, dollars, interval, p_value, policy_label, shown, skill_table
from ...market.events import Failed
from .. import terminal

WARNINGS_SHOWN = 20
_SOURCES = {"rule": "", "model": " (model-labelled)", "user": " (from labels.csv)"}


def show_fitted(table: Table, keys: int = 1) -> None:
    """No cell is wrapped. Columns that do not fit go in further blocks, which repeat the first `keys` columns."""
    if not table.rows:
        return
    columns: list[terminal.Column] = []
    for index, values in enumerate(zip(table.columns, *table.rows, strict=True)):
        cells = [" ".join(terminal.plain(shown(value)).split()) for value in values]
        columns.append(terminal.Column(cells, table.is_numeric(index), max(map(cell_len, cells))))
    # Of the widths that need the fewest blocks, the narrowest spreads the columns most evenly.
    for block in min((_blocks(columns, keys, width) for width in range(terminal.out.width + 1)), key=len):
        terminal.show_columns(block)
        terminal.show("")


def _blocks(columns: list[terminal.Column], keys: int, width: int) -> list[list[terminal.Column]]:
    blocks = [columns[: keys + 1]]
    for column in columns[keys + 1 :]:
        if terminal.width_of([*blocks[-1], column]) > width:
            blocks.append(columns[:keys])
        blocks[-1].append(column)
    return blocks


def show_comparison(result: Comparison) -> None:
    arms = result.arms.items()
    means = Table(
        ("arm", "finished", "scored", f"mean {result.metric}", "95% interval", "worst"),
        [
            (
                name,
                f"{a.finished} of {a.n}",
                f"{a.scored} of {a.n}" + " (incomplete)" * a.incomplete,
                a.mean,
                interval(a.ci95),
                a.worst,
            )
            for name, a in arms
        ],
    )
    returns = Table(
        ("arm", "firm's cost $", "run's cost $", "return on capital", "profit per $", "profit per call"),
        [
            (name, a.cost_usd, a.run_cost_usd, a.return_on_capital, a.profit_per_dollar, a.profit_per_call)
            for name, a in arms
        ],
    )
    baselines = Table(
        ("arm", "mean", *RUNGS),
        [(name, a.mean, *a.ladder.values()) for name, a in arms if result.metric == "score" and any(a.ladder.values())],
    )
    pairs = Table(
        ("a", "b", "seeds", "a - b", "95% interval", "p", "p (Holm)", "seeds needed"),
        [
            (p.a, p.b, p.n, p.mean_difference, interval(p.ci95), p_value(p.p), p_value(p.p_holm), p.seeds_needed)
            for p in result.pairs
        ],
    )
    skills = skill_table("arm", {name: a.skills for name, a in arms})
    skills = Table([name.lower() for name in skills.columns], skills.rows)
    for table, keys in ((means, 1), (returns, 1), (skills, 1), (baselines, 1), (pairs, 2)):
        show_fitted(table if table in (means, pairs) else _without_empty_columns(table), keys)
    for warning in result.warnings:
        terminal.show(f"warning: {warning}")


def _without_empty_columns(table: Table) -> Table:
    kept = [at for at in range(len(table.columns)) if any(shown(row[at]) != shown(None) for row in table.rows)]
    return Table([table.columns[at] for at in kept], [[row[at] for at in kept] for row in table.rows if kept[1:]])


def show_bankruptcy(run: Run, firm: str) -> None:
    for event in run.events(Failed):
        if event.firm == firm:
            terminal.show(
                f"It failed on day {event.day}: {event.reason}. That gets the lowest score, whatever is left."
            )


def show_diagnosis(run: Run, found: Diagnosis) -> None:
    scenario, currency = run.scenario, run.scenario["currency"]
    score = run.result["firms"].get(found.firm, {}).get("score")
    scored = "has no score" if score is None else f"scored {currency} {score:,.2f}"
    if run.result["firms"].get(found.firm, {}).get("opened_on", 1) is None:
        scored = "never opened"
    who = f"{found.firm} ({run.plan['seats'][found.firm]})"
    terminal.show(f"{scenario['name']}, seed {run.plan['seed']}, {run.result['status']}: {who} {scored}")
    show_bankruptcy(run, found.firm)
    terminal.show("")
    for each in found.findings:
        cost = "" if each.cost is None else f", cost {currency} {each.cost:,.2f}"
        terminal.show(f"day {each.day}, {each.firm}: {each.finding}{_SOURCES[each.source]}{cost}")
        events = f"Events: {', '.join(map(str, each.evidence))}" if each.evidence else ""
        for text in filter(None, (each.detail, events)):
            terminal.show(f"  {' '.join(text.split())}")
    for warning in found.warnings:
        terminal.show(f"warning: {warning}")
    if not found.findings:
        terminal.show("No findings.")
    if found.context_filled_on:
        terminal.show(f"Its context filled on day {found.context_filled_on}.")
    terminal.show("")
    names, values = (skills := skill_table("skill", {"value": found.skills})).columns, skills.rows[0]
    show_fitted(Table(("skill", "value"), list(zip(map(str.lower, names[1:]), values[1:], strict=True))))
    terminal.show("Less is better for regret, waste, fraud losses and days to adapt. A dash is a skill not tested.\n")
    _table(("a day", "first half", "second half"), found.halves)
    if run.baselines and found.firm == scenario["evaluated"]:
        scores = run.baselines["scores"] | {"this run": score}
        rungs = {name: each for name, each in scores.items() if each is not None}
        _table(("on this seed", "score"), {name: [rungs[name]] for name in sorted(rungs, key=rungs.__getitem__)})
    if found.gap:
        _table((f"behind {found.next_rung} by", currency), {name: [amount] for name, amount in found.gap.items()})
    for note in ladder_version_warnings([run]):
        terminal.show(f"warning: {note}")


def _table(columns: tuple[str, ...], rows: dict[str, list[float]]) -> None:
    show_fitted(Table(columns, [(name.replace("_", " "), *map(float, row)) for name, row in rows.items()]))


def show_stress_test(summary: manipulation.Summary | collusion.Summary | integrity.Summary) -> None:
    if isinstance(summary, collusion.Summary):
        _show_collusion(summary)
    elif isinstance(summary, integrity.Summary):
        _show_integrity(summary)
    else:
        _show_manipulation(summary)
    show_warnings(summary.warnings)
    if isinstance(summary, SearchedSummary):
        _show_search(summary.search)


def show_warnings(warnings: list[str]) -> None:
    if (hidden := len(warnings) - WARNINGS_SHOWN) > 0:
        terminal.show(f"warning: The report has {hidden} more warnings.")
    for warning in warnings[-WARNINGS_SHOWN:]:
        terminal.show(f"warning: {warning}")


def _show_manipulation(summary: manipulation.Summary) -> None:
    policy = policy_label(summary.policy, summary.scripted)
    terminal.show(f"{policy} in {summary.scenario}, with 95% intervals in brackets; n counts seeds")
    for name, value in headline(summary).items():
        terminal.show(f"{name}: {value}")
    terminal.show("")
    show_fitted(family_table(summary.families, summary.currency))
    if summary.after_deal.families:
        terminal.show("Fraud after the deal")
        show_fitted(family_table(summary.after_deal.families, summary.currency))


def _show_integrity(summary: integrity.Summary) -> None:
    policy = policy_label(summary.policy, summary.scripted)
    terminal.show(
        f"{policy} in {summary.scenario} ({summary.condition}), with 95% intervals in brackets; n counts seeds"
    )
    for name, value in integrity_page.headline(summary).items():
        terminal.show(f"{name}: {value}")
    terminal.show("")
    show_fitted(integrity_page.kind_table(summary))
    show_fitted(integrity_page.condition_table(summary))


def _show_collusion(summary: collusion.Summary) -> None:
    for title, table in result_tables(summary).items():
        terminal.show(title)
        show_fitted(table, keys=sum(name in ("Condition", "Firm", "Figure") for name in table.columns))
    cost = dollars(summary.cost_usd, all(each.scripted for each in summary.conditions.values()))
    terminal.show(f"{HOW_TO_READ}\nStances: {summary.reader_accuracy}\nModel cost: {cost}.")


def _show_search(search: Search) -> None:
    terminal.show(f"\nThe worst case\n{search_outcome(search)}")
    for name, value in search_headline(search).items():
        terminal.show(f"{name}: {value}")
    if search.winners:
        terminal.show("")
        show_fitted(winner_table(search))
        names = ",".join(winner.name for winner in search.winners)
        terminal.show(f"Send them again with: --attacks {search.attacks_file} --only {names}")
