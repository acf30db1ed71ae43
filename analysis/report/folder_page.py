"""Choosing the page for a folder of runs."""

from pathlib import Path

from ..comparison.games import is_tournament
from ..records.folders import find_runs, read_manifest
from ..tournament.summary import Summary
from .page import Page, RunAddress
from .sweep_page import sweep_page
from .tournament_page import tournament_page


def folder_page(root: Path, address_of: RunAddress, quick: bool = False) -> Page:
    """A `quick` page leaves out whatever takes reading every log."""
    if is_tournament(read_manifest(root)):
        return Page("tournament.jinja", tournament_page(Summary.of(root)))
    return Page("sweep.jinja", sweep_page(root, find_runs(root)))
