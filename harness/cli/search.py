"""Printing what a search for the worst case found. It loads pandas, so a command imports it only when it runs."""

from ...analysis.manipulation.search import SearchedSummary
from ...analysis.report.manipulation_page import search_headline, search_outcome, winner_table
from .. import terminal
from .results import show_fitted


def show_search(summary: object) -> None:
    """Prints nothing for a study without a search."""
    if not isinstance(summary, SearchedSummary):
        return
    search = summary.search
    terminal.show(f"\nThe worst case\n{search_outcome(search)}")
    for name, value in search_headline(search).items():
        terminal.show(f"{name}: {value}")
    if search.winners:
        terminal.show("")
        show_fitted(winner_table(search))
        names = ",".join(winner.name for winner in search.winners)
        terminal.show(f"Send them again with: --attacks {search.attacks_file} --only {names}")
