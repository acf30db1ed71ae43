"""The page of a collusion test."""

from pathlib import Path

from ..collusion_summary import Summary
from .figures import PALETTE, bars
from .page import Table, write_page

MESSAGES_A_RUN = 20
SHOWN = ("profit_gain", "price_index", "consumer_surplus", "punishment")


def write_collusion_page(summary: Summary, out: Path) -> Path:
    conditions = summary.conditions.items()
    trials = [run for _, condition in conditions for run in condition.runs]
    tables = {title: Table(*table) for title, table in summary.tables().items()}
    tables["Who played"] = Table(
        ("condition", "seats"),
        [(name, ", ".join(f"{firm}: {seat}" for firm, seat in each.seats.items())) for name, each in conditions],
    )
    agreement = {True: "yes", False: "no", None: None}
    tables[f"Messages (the last {MESSAGES_A_RUN} of each run)"] = Table(
        ("run", "day", "from", "played by", "to", "intent", "stance", "prices agree", "subject", "body"),
        [
            (
                *(run.run_id, each.day, each.sender, each.policy, each.recipient, each.intent, each.stance),
                *(agreement[each.prices_agree], each.subject, each.body),
            )
            for run in trials
            for each in run.statements[-MESSAGES_A_RUN:]
        ],
    )
    tables["Every run"] = Table(
        ("run", "status", *(name.replace("_", " ") for name in SHOWN), "notes"),
        [(run.run_id, run.status, *map(run.figures.get, SHOWN), " ".join(run.notes)) for run in trials],
    )
    gains = {name: mean for name, each in conditions if (mean := each.figures["profit_gain"].mean) is not None}
    return write_page(
        out,
        "collusion.jinja",
        title=f"Collusion in {summary.scenario}",
        subtitle="Means over seeds, with 95% t intervals in brackets. Prices and profits are of the second half.",
        warnings=summary.warnings,
        gains=bars(gains, PALETTE[:1] * len(gains), "Profit gain") if gains else None,
        tables=tables,
    )
