"""The result of `stress manipulation` on a terminal."""

from ...analysis.manipulation import Summary
from ...analysis.report.manipulation_page import family_table, headline
from ...analysis.report.page import policy_label
from . import terminal


def show(summary: Summary) -> None:
    terminal.show(f"{policy_label(summary.policy)} in {summary.scenario}, with 95% intervals in brackets")
    for name, value in headline(summary).items():
        terminal.show(f"{name}: {value}")
    for title, group in (("Family", summary), ("After the deal", summary.after_deal)):
        if group.families:
            table = family_table(group.families)
            # A space that does not break keeps each figure on one line with its interval.
            rows = [
                [cell.replace(" ", "\xa0") if isinstance(cell, str) else cell for cell in row] for row in table.rows
            ]
            terminal.show("")
            terminal.show_table((title, *table.columns[1:]), rows)
    for warning in summary.warnings:
        terminal.show(f"warning: {warning}")
