"""Sorting runs into arms. Each run counts once, and unlike runs never share an arm."""

from itertools import combinations
from pathlib import PurePosixPath

from ...market.errors import InputError
from ..records.folders import Json, Run
from .conditions import conditions_of, differences, listed, with_defaults, world_of
from .versions import Cohorts


class Arms:
    def __init__(self, runs: list[Run], planned: list[Json]) -> None:
        """`planned` has the runs that a sweep listed, in the order of its arms."""
        self.warnings: list[str] = []
        self.runs = self._without_copies(runs, {each["run_id"] for each in planned})
        # By arm and name, so that a run is still found if the folder of its arm has been renamed.
        started = {(run.arm, PurePosixPath(run.id).name) for run in self.runs}
        self.missing = [each for each in planned if (each["arm"], PurePosixPath(each["run_id"]).name) not in started]
        self._cohorts = Cohorts(self.runs)
        self.groups: dict[str, list[Run]] = {}
        self._group([each["arm"] for each in planned])
        self._check_comparable()

    def can_be_paired(self, a: str, b: str) -> bool:
        return len({self._cohorts.of(run) for run in (*self.groups[a][:1], *self.groups[b][:1])}) < 2

    def _without_copies(self, runs: list[Run], planned: set[str]) -> list[Run]:
        originals: dict[tuple[object, ...], Run] = {}
        for run in sorted(runs, key=lambda run: (run.id not in planned, len(run.id))):
            began = [attempt["started"] for attempt in run.plan["attempts"][:1]] or [run.id]
            key = run.arm, run.plan["seed"], run.plan["repeat"], run.result["score"], *began
            if (original := originals.setdefault(key, run)) is not run:
                self.warnings.append(f"{run.id} is a copy of {original.id}, and is not counted.")
        kept = {run.id for run in originals.values()}
        return [run for run in runs if run.id in kept]

    def _group(self, planned: list[str]) -> None:
        by_arm: dict[str, list[Run]] = {arm: [] for arm in planned}
        for run in self.runs:
            by_arm.setdefault(run.arm, []).append(run)
        if not self._cohorts.reasons:
            self.groups = by_arm
            return
        for arm, group in by_arm.items():
            for run in sorted(group, key=self._cohorts.of):
                self.groups.setdefault(f"{arm} ({self._cohorts.of(run)})", []).append(run)
            self.groups |= {arm: []} if any(each["arm"] == arm for each in self.missing) else {}
        apart = "Each arm is split by version, and only like runs are paired."
        self.warnings.append(" ".join(("The runs were played by different versions.", *self._cohorts.reasons, apart)))

    def _check_comparable(self) -> None:
        """Runs of different versions have been compared already."""
        groups = {arm: group for arm, group in self.groups.items() if group}
        for arm, group in groups.items():
            first_of: dict[tuple[str, ...], Run] = {}
            for run in group:
                first = first_of.setdefault(tuple(run.versions), run)
                if found := differences(conditions_of(first.plan), conditions_of(run.plan)):
                    raise InputError(
                        f"{first.id} and {run.id} cannot be averaged as {arm}. They differ in {listed(found)}."
                    )
        for (a, (one, *_)), (b, (other, *_)) in combinations(groups.items(), 2):
            plans = [run.plan if one.versions == other.versions else with_defaults(run.plan) for run in (one, other)]
            if self.can_be_paired(a, b) and (found := differences(*map(world_of, plans))):
                # In an experiment, arms may differ in anything on purpose.
                if not (one.plan.get("arm") and other.plan.get("arm")):
                    raise InputError(f"{one.id} and {other.id} cannot be compared. They differ in {listed(found)}.")
                self.warnings.append(f"{a} and {b} had different settings. They differ in {listed(found)}.")
        builds = {(run.versions[0], run.plan["versions"].get("commit")) for run in self.runs}
        if len(builds) > len({version for version, _ in builds}):
            self.warnings.append("The runs were made by different commits of vendmarket.")
