"""Keeping apart runs that different versions of vendmarket played, since their counterparties may differ."""

from collections import Counter
from collections.abc import Iterable

from ..folders import Run


def played_by(run: Run) -> str:
    return " then ".join(run.versions)


def unlike_seeds(runs: Iterable[Run]) -> dict[int, str]:
    """For a summary over paired runs: the seeds to leave out so that the most are left, each with the reason."""
    by_seed: dict[int, set[str]] = {}
    for run in runs:
        by_seed.setdefault(run.plan["seed"], set()).add(played_by(run))
    alike = Counter(version for versions in by_seed.values() if len(versions) == 1 for version in versions)
    kept = set(sorted(alike, key=lambda version: (alike[version], version))[-1:])
    return {
        seed: f"Seed {seed} is left out, since runs of different versions are never averaged. "
        f"Its runs were played by vendmarket {', and by '.join(sorted(versions))}."
        for seed, versions in by_seed.items()
        if versions != kept
    }


def note_on_baselines(runs: Iterable[Run]) -> list[str]:
    """A warning if the shipped policies were played by another version than the runs beside which they are shown."""
    unlike = {(run.baselines_version, played_by(run)) for run in runs if run.baselines}
    return [
        f"The ladder was played by vendmarket {ladder}, beside a run by {run}."
        for ladder, run in sorted(unlike)
        if ladder != run
    ]
