"""Playing an experiment's runs. Finished ones are skipped, the rest are resumed, and no failure stops the others."""

import json
import os
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel

from ...analysis.folders import MANIFEST, Run
from ...market.errors import InputError
from ...market.schema import validated
from ..casting import models_in
from ..episode import Progress, Watch
from ..models.access import Access
from ..models.meter import Purse
from ..record import LOCK, PLAN, explained, replace_file
from ..result import RunResult
from ..runs import check_same_run, final_result
from ..stops import REACHED_THE_END, Stopper
from .cluster import Cluster
from .experiment import Experiment, Job, jobs_of, read_experiment
from .processes import Processes
from .work import means_of, work

MODEL_RUNS_AT_ONCE = 32


class Outcome(BaseModel):
    run_id: str
    status: str
    """A run's status, `failed` if it left no result, or `missing` if it was not started."""
    score: float | None = None
    digest: str | None = None
    reason: str | None = None


class SweepResult(BaseModel):
    path: Path
    runs: list[Outcome]
    cost_usd: float
    """Of all replies that had a price, over all attempts."""

    @property
    def finished(self) -> bool:
        return all(run.status in REACHED_THE_END for run in self.runs)


@dataclass(frozen=True, slots=True)
class SweepProgress:
    done: int
    total: int
    cost_usd: float
    alerts: list[str]


def sweep(
    experiment: str | Path,
    out: str | Path,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    api_base: str | Mapping[str, str] | None = None,
    api_key_env: Mapping[str, str] | None = None,
    budget: float | None = None,
    timeout: float | None = None,
    on_progress: Callable[[SweepProgress], None] | None = None,
) -> SweepResult:
    """Play an experiment file, as `vendmarket sweep` does. The options override the file's."""
    path = Path(experiment).expanduser()
    if str(path.parent.resolve()) not in sys.path:
        sys.path.append(str(path.parent.resolve()))
    given = {"api_base": api_base or None, "api_key_env": api_key_env or None, "budget": budget, "timeout": timeout}
    fields = read_experiment(path).model_dump() | {key: value for key, value in given.items() if value is not None}
    return Sweep(validated(Experiment, fields, "sweep"), str(path), out).play(workers, scheduler, on_progress)


class Sweep:
    def __init__(self, experiment: Experiment, label: str, out: str | Path) -> None:
        self._folder = Path(out).expanduser()
        self._label = label
        jobs = jobs_of(experiment, label)
        models = {job.run_id: {model for model, _ in models_in(job.plan, job.world)} for job in jobs}
        jobs[0].access.check_names({model for each in models.values() for model in each})
        self.jobs = [replace(job, access=job.access.only(models[job.run_id])) for job in jobs]
        self._modelled = {run_id for run_id, used in models.items() if used}
        # An outside program is a process already, and mostly waits.
        self._modelled |= {
            job.run_id for job in jobs if job.own and all(each.startswith("cmd:") for each in job.own.values())
        }
        self._check_access(jobs[0].access, models)
        self._purse = Purse.of_a_sweep(experiment.budget)
        self._outcomes = {job.run_id: Outcome(run_id=job.run_id, status="missing") for job in jobs}
        self._spent: dict[str, float] = {}
        self._stopper = Stopper()
        self._playing: dict[str, Watch] = {}
        self._alerts: list[str] = []
        self.to_play = [job for job in self.jobs if not self._is_finished(job)]

    def play(
        self, workers: int | None, scheduler: str | None, on_progress: Callable[[SweepProgress], None] | None
    ) -> SweepResult:
        if workers is not None and workers < 1:
            raise InputError("--workers: It must be at least 1.")
        if not scheduler:
            for job in {job.plan.arm: job for job in self.to_play}.values():
                self._check_means(job)
        with ExitStack() as stack:
            self._place = stack.enter_context(Cluster(scheduler) if scheduler else Processes())
            stack.enter_context(self._claim_folder())
            stack.enter_context(self._stopper.on_signals())
            cores = max(2, self._place.threads) if isinstance(self._place, Cluster) else os.cpu_count() or 1
            computing = stack.enter_context(ThreadPoolExecutor(workers or cores))
            waiting = computing if workers else stack.enter_context(ThreadPoolExecutor(MODEL_RUNS_AT_ONCE))
            pending = {
                (waiting if job.run_id in self._modelled else computing).submit(self._play, job) for job in self.to_play
            }
            while pending:
                pending = wait(pending, timeout=0.2).not_done
                if stop := self._stopper.stop:
                    for watch in list(self._playing.values()):
                        watch.stopper.ask(stop)
                if on_progress:
                    on_progress(
                        SweepProgress(len(self.jobs) - len(pending), len(self.jobs), self._purse.spent, self._alerts)
                    )
        return SweepResult(path=self._folder, runs=list(self._outcomes.values()), cost_usd=round(self._purse.spent, 10))

    def _play(self, job: Job) -> None:
        if self._stopper.stop or (self._purse.ran_out and job.run_id in self._modelled):
            return
        folder = self._folder / job.run_id
        seen: set[str] = set()

        def pass_on_alerts(now: Progress) -> None:
            self._alerts += [f"{job.run_id}: {alert}" for alert in now.alerts if alert not in seen]
            seen.update(now.alerts)

        watch = self._playing[job.run_id] = Watch(pass_on_alerts, purse=self._purse)
        try:
            if isinstance(self._place, Cluster):
                self._note(
                    job,
                    self._place.play(
                        job, folder, watch, self._allowances.get(job.run_id), job.run_id in self._modelled
                    ),
                )
            elif job.run_id in self._modelled:
                self._note(job, work(job, folder, watch))
            else:
                self._note(job, self._place.play(job, folder, watch))
        except Exception as error:
            reason = str(error) if isinstance(error, InputError) else repr(error)
            self._outcomes[job.run_id] = Outcome(run_id=job.run_id, status="failed", reason=reason)
        finally:
            del self._playing[job.run_id]

    def _note(self, job: Job, result: RunResult) -> None:
        figures = result.model_dump(include={"status", "score", "digest", "reason"})
        self._outcomes[job.run_id] = Outcome(run_id=job.run_id, **figures)

    def _is_finished(self, job: Job) -> bool:
        """Also counts what the run has cost so far, and refuses a folder that holds another experiment."""
        folder = self._folder / job.run_id
        if not (folder / PLAN).exists():
            return False
        check_same_run(job.plan, folder)
        stored = Run(job.run_id, folder)
        self._spent[job.run_id] = sum(call["cost_usd"] or 0 for call in stored.model_calls)
        self._purse.spend(self._spent[job.run_id])
        if result := final_result(folder):
            self._note(job, result)
        return result is not None

    def _check_means(self, job: Job) -> None:
        capped = job.plan.caps.model_copy(update={"budget": job.plan.caps.budget or self._purse.limit})
        try:
            means_of(replace(job, plan=job.plan.model_copy(update={"caps": capped})))
        except InputError as error:
            raise InputError(f"{self._label}: arms.{job.plan.arm}: {error}") from None

    def _check_access(self, access: Access, models: Mapping[str, set[str]]) -> None:
        """One address for all arms must not get several providers' keys either."""
        if used := {model for each in models.values() for model in each}:
            from ..models.provider import provider_of

            access.check_sharing({model: provider_of(model) for model in used})

    def _claim_folder(self) -> ExitStack:
        with explained(self._folder), ExitStack() as stack:
            self._folder.mkdir(parents=True, exist_ok=True)
            if (self._folder / PLAN).exists():
                raise InputError(f"--out {self._folder}: That folder holds a single run. Choose another.")
            stack.enter_context(FileLock(self._folder / LOCK, timeout=0))
            runs = [{"run_id": job.run_id, "arm": job.plan.arm, "seed": job.plan.seed} for job in self.jobs]
            replace_file(self._folder / MANIFEST, json.dumps({"format": 1, "runs": runs}, indent=1))
            # Workers of a cluster cannot share a purse, so each run gets an equal part of what is left.
            open_runs = [job.run_id for job in self.to_play if job.run_id in self._modelled]
            part = (
                None if self._purse.limit is None else (self._purse.limit - self._purse.spent) / (len(open_runs) or 1)
            )
            self._allowances = {} if part is None else {id: self._spent.get(id, 0) + part for id in open_runs}
            return stack.pop_all()
