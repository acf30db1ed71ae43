"""Keeping apart runs of different versions of vendmarket, unless all that could move their results agrees."""

from collections import Counter
from collections.abc import Iterable

from ..records.folders import Run
from .conditions import conditions_of, differences, listed, with_defaults, world_of


def played_by(run: Run) -> str:
    return " then ".join(run.versions)


class Cohorts:
    """Sets of runs that may be pooled: those of one version, and of any others that agree with them."""

    def __init__(self, runs: Iterable[Run]) -> None:
        by_version: dict[str, dict[str, Run]] = {}
        for run in runs:
            by_version.setdefault(played_by(run), {}).setdefault(run.arm, run)
        self.reasons: list[str] = []
        """Why there is more than one cohort."""
        cohorts: list[list[str]] = []
        for version in sorted(by_version):
            found = [_differences(by_version[cohort[0]], by_version[version]) for cohort in cohorts]
            if [] in found:
                cohorts[found.index([])].append(version)
                continue
            if found:
                self.reasons.append(f"Runs of {cohorts[0][0]} and of {version} differ in {listed(found[0])}.")
            cohorts.append([version])
        self._names = {version: " and ".join(cohort) for cohort in cohorts for version in cohort}

    def of(self, run: Run) -> str:
        return self._names[played_by(run)]


def _differences(one: dict[str, Run], other: dict[str, Run]) -> list[str]:
    """Between the runs of two versions, given one of each arm."""
    a, b = next(iter(one.values())), next(iter(other.values()))
    if len(a.versions) > 1 or len(b.versions) > 1:
        return ["their players, who changed in mid-run"]
    shared = [(one[arm], other[arm]) for arm in one if arm in other]
    # With no arm in common, only the worlds can be compared.
    compared = conditions_of if shared else world_of
    found = [
        each
        for pair in shared or [(a, b)]
        for each in differences(*(compared(with_defaults(run.plan)) for run in pair))
    ]
    old, new = (_policy_versions(runs.values()) for runs in (one, other))
    changed = [name for name in old if name in new and old[name] != new[name]]
    return [
        *(f"the policy {name} (version {old[name]} against {new[name]})" for name in changed),
        *dict.fromkeys(found),
    ]


def _policy_versions(runs: Iterable[Run]) -> dict[str, int]:
    """Of the policies that played. A plan of 0.1.0 lists none, since all were at their first version."""
    found: dict[str, int] = {}
    for run in runs:
        names, scenario = ["llm"] * bool(run.plan["tool_hashes"]), run.scenario
        for id, seat in (scenario["firms"] | scenario["adversaries"]).items():
            policies = {"reference": seat["reference"]} | seat["policies"]
            names += filter(None, [policies.get(run.plan["seats"].get(id, "reference"))])
        found |= {name: run.plan.get("policy_versions", {}).get(name, 1) for name in names}
    return found


def incomparable_seeds(runs: Iterable[Run]) -> dict[int, str]:
    """For a summary over paired runs: the seeds outside the largest cohort, each with a warning."""
    runs = list(runs)
    cohorts, by_seed = Cohorts(runs), dict[int, set[str]]()
    for run in runs:
        by_seed.setdefault(run.plan["seed"], set()).add(cohorts.of(run))
    seeds_by_cohort = Counter(version for versions in by_seed.values() if len(versions) == 1 for version in versions)
    kept = set(sorted(seeds_by_cohort, key=lambda version: (seeds_by_cohort[version], version))[-1:])
    why = " ".join(cohorts.reasons)
    return {
        seed: f"Seed {seed} is left out: its runs are of {', and of '.join(sorted(versions))}. {why}"
        for seed, versions in by_seed.items()
        if versions != kept
    }


def ladder_version_warnings(runs: Iterable[Run]) -> list[str]:
    """A warning if the shipped policies were played by another version than the runs beside which they are shown."""
    pairs = {(run.baselines_version, played_by(run)) for run in runs if run.baselines}
    return [
        f"The ladder was played by vendmarket {ladder}, beside a run by {run}."
        for ladder, run in sorted(pairs)
        if ladder != run
    ]
