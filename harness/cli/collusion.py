"""The result of `stress collusion` on a terminal."""

from ...analysis.collusion_summary import Summary
from . import terminal

WARNINGS_SHOWN = 20


def show(summary: Summary) -> None:
    for title, (columns, rows) in summary.tables().items():
        if rows:
            terminal.show(title)
            terminal.show_table(columns, rows)
            terminal.show("")
    terminal.show(f"Means over seeds, with 95% intervals. Known cost: ${summary.cost_usd:,.2f}.")
    if (hidden := len(summary.warnings) - WARNINGS_SHOWN) > 0:
        terminal.show(f"warning: The report has {hidden} more warnings.")
    for warning in summary.warnings[-WARNINGS_SHOWN:]:
        terminal.show(f"warning: {warning}")
