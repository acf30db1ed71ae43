"""What shipped policies score on a run's seed."""

from collections.abc import Iterable
from pathlib import Path


def store_baselines(folders: Iterable[Path]) -> None:
    """Make sure that each run folder has its `baselines.json`."""
