"""Forecasts for a single run, or for the unplayed part of an experiment."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...analysis.records.folders import PLAN, Run, read_events
from ...scenarios import Scenario
from ..api.runs import plan_run
from ..models.access import Access
from ..models.gateway import check_access
from ..plan.build import model_uses
from ..plan.schema import Plan
from ..record.reopen import check_same_run
from ..sweeps.experiment import Experiment, Job, check_size, plan_jobs, run_id
from ..termination import FINAL
from .forecaster import Forecast, Forecaster, forecast_of


def forecast_run(
    scenario: str, api_base: Mapping[str, str], api_key_env: Mapping[str, str], **options: Any
) -> Forecast:
    plan, world, _ = plan_run(scenario, **options)
    if models := {use.model for use in model_uses(plan, world)}:
        check_access(Access.of(api_base, api_key_env), models)
    return forecast_of(plan, world)


@dataclass(frozen=True, slots=True)
class PlannedArm:
    plan: Plan
    world: Scenario
    """The plan and the scenario are those of the arm's first run."""
    folders: list[Path]
    """The folders of all its runs, whether or not they exist."""


def planned_arms(experiment: Experiment, label: str, out: Path) -> list[PlannedArm]:
    """Runs of one arm cost alike, so only one of each is planned, and checked against what `out` holds."""
    check_size(experiment, label)
    out = out.expanduser()

    def planned(name: str, seed: int) -> Job:
        alone = {"seeds": [seed], "repeats": 1, "arms": {name: experiment.arms[name]}}
        return plan_jobs(experiment.model_copy(update=alone), label, out)[0]

    jobs = [planned(name, experiment.seeds_of(name)[0]) for name in experiment.arms]
    check_access(jobs[0].access, {use.model for job in jobs for use in model_uses(job.plan, job.world)})
    arms: list[PlannedArm] = []
    for name, job in zip(experiment.arms, jobs, strict=True):
        repeats = range(1, experiment.repeats + 1)
        seeds = {out / run_id(name, seed, repeat): seed for seed in experiment.seeds_of(name) for repeat in repeats}
        if begun := next((folder for folder in seeds if (folder / PLAN).exists()), None):
            check_same_run((job if seeds[begun] == job.plan.seed else planned(name, seeds[begun])).plan, begun)
        arms.append(PlannedArm(job.plan, job.world, list(seeds)))
    return arms


def forecast_arms(arms: Iterable[PlannedArm]) -> Forecaster:
    forecaster = Forecaster()
    for arm in arms:
        left = first_unplayed_days(arm.folders)
        forecaster.add_play(arm.plan, arm.world, left)
        forecaster.runs += left.total()
        forecaster.finished_runs += len(arm.folders) - left.total()
    return forecaster


def first_unplayed_days(folders: Iterable[Path], first_day: int = 1) -> Counter[int]:
    """For each day, how many of these runs start or resume on it. Finished ones are left out."""
    days: Counter[int] = Counter()
    for folder in folders:
        if not (folder / PLAN).exists():
            days[first_day] += 1
        elif Run(folder.name, folder).result["status"] not in FINAL:
            # The day is read from the log, since a run that was killed has no result, or an old one.
            last_recorded = max((event["day"] for event in read_events(folder)), default=1)
            days[max(first_day, last_recorded)] += 1
    return days
