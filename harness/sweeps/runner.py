"""Playing an experiment's runs. Finished ones are skipped, the rest are resumed, and no failure stops the others."""

import json
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel

from ...analysis.records.folders import FORMAT, LOCK, MANIFEST, PLAN, Run, find_runs, read_manifest
from ...market.config.validation import validated
from ...market.errors import InputError, errors_from
from ..api.runs import final_result
from ..episode.loop import Progress, RunHooks
from ..models.gateway import check_access
from ..models.meter import SharedBudget
from ..plan.build import ModelUse, model_uses, resources_for
from ..record.folder import explained, replace_file
from ..record.reopen import check_same_run
from ..record.result import RunResult
from ..termination import REACHED_THE_END, Stop, StopToken
from .admission import Admission
from .cluster import Cluster
from .experiment import Experiment, Job, plan_jobs, read_experiment
from .jobs import play_job, spent_in
from .processes import Processes, cores

MODEL_RUNS_AT_ONCE = 32
NOT_STARTED = "Not started, since the rest of the budget would probably not finish its seed. Raise the budget."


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
    known_cost_usd: float
    """The cost of all replies that had a price, over all attempts."""
    cost_usd: float | None
    """The same, or None if any reply had no price."""

    @property
    def finished(self) -> bool:
        return all(run.status in REACHED_THE_END for run in self.runs)


@dataclass(frozen=True, slots=True)
class SweepProgress:
    done: int
    total: int
    cost_usd: float
    """The cost so far of the replies that had a price."""
    alerts: list[str]
    all_priced: bool = True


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
    chosen = with_options(experiment, api_base=api_base, api_key_env=api_key_env, budget=budget, timeout=timeout)
    return Sweep(chosen, str(Path(experiment).expanduser()), out).play(workers, scheduler, on_progress)


def with_options(experiment: str | Path, **options: object) -> Experiment:
    """The file's experiment, with the options that were given in the place of its own."""
    path = Path(experiment).expanduser()
    given = {key: value for key, value in options.items() if value not in (None, "", {})}
    return validated(Experiment, read_experiment(path).model_dump() | given, "sweep")


class Sweep:
    def __init__(self, experiment: Experiment, label: str, out: str | Path) -> None:
        self._folder = Path(out).expanduser()
        self._label = label
        self._notes = experiment.notes() | ({"budget": experiment.budget} if experiment.budget else {})
        jobs = plan_jobs(experiment, label, self._folder)
        self._uses: dict[tuple[str, str, str], ModelUse] = {}
        models: dict[str, set[str]] = {}
        for job in jobs:
            uses = {(use.model, use.role, use.firm): use for use in model_uses(job.plan, job.world)}
            self._uses |= uses
            models[job.run_id] = {use.model for use in uses.values()}
        check_access(jobs[0].access, set().union(*models.values()))
        self.jobs = [replace(job, access=job.access.only(models[job.run_id])) for job in jobs]
        self._paid = {run_id for run_id, used in models.items() if used}
        """Runs that call a model, and so draw on the budget."""
        self._io_bound = self._paid | {job.run_id for job in jobs if _only_programs_play(job)}
        """Runs that mostly wait, and so share one process."""
        self._budget = SharedBudget.for_sweep(experiment.budget)
        self._outcomes = {job.run_id: Outcome(run_id=job.run_id, status="missing") for job in jobs}
        self._stop_token = StopToken()
        self._active: dict[str, RunHooks] = {}
        self._alerts: dict[str, None] = {}
        self._check_other_runs()
        spent = {job.run_id: self._load_existing(job) for job in self.jobs}
        self.to_play = [job for job in self.jobs if self._outcomes[job.run_id].status == "missing"]
        paid = [job for job in self.to_play if job.run_id in self._paid]
        self._admission = Admission(paid, self._budget)
        self._admission.spent.update(spent)
        for job in self.jobs:
            self._admission.note_ended(job, self._outcomes[job.run_id].status)

    def play(
        self,
        workers: int | None,
        scheduler: str | None,
        on_progress: Callable[[SweepProgress], None] | None,
        on_models: Callable[[list[ModelUse]], None] = lambda uses: None,
    ) -> SweepResult:
        if workers is not None and workers < 1:
            raise InputError("--workers: It must be at least 1.")
        if not scheduler:
            for job in {job.plan.arm: job for job in self.to_play}.values():
                self._check_can_start(job)
        with ExitStack() as stack:
            executor = stack.enter_context(Cluster(scheduler) if scheduler else Processes())
            stack.enter_context(self._claim_folder())
            on_models(list(self._uses.values()))
            stack.enter_context(self._stop_token.on_signals())
            at_once = workers or (max(2, executor.threads) if isinstance(executor, Cluster) else cores())
            cpu_pool = stack.enter_context(ThreadPoolExecutor(at_once))
            io_pool = cpu_pool if workers else stack.enter_context(ThreadPoolExecutor(MODEL_RUNS_AT_ONCE))
            # If `on_progress` raises, the pools would otherwise play, and pay for, all that is left.
            stack.callback(self._stop_all, Stop("interrupted", "The sweep was interrupted."))
            self._play_all(
                lambda job: (io_pool if job.run_id in self._io_bound else cpu_pool).submit(self._play, job, executor),
                on_progress,
            )
        costs = {"known_cost_usd": round(self._budget.spent, 10), "cost_usd": self._budget.total}
        return SweepResult(path=self._folder, runs=list(self._outcomes.values()), **costs)

    def _play_all(
        self, start: Callable[[Job], Future[None]], on_progress: Callable[[SweepProgress], None] | None
    ) -> None:
        admitted = {job.run_id for job in self._admission.admit()}
        pending = {start(job): job for job in self.to_play if job.run_id in admitted or job.run_id not in self._paid}
        done = len(self.jobs) - len(self.to_play)
        while pending:
            for ended in wait(pending, timeout=0.2).done:
                self._update_admission(pending.pop(ended))
                done += 1
            if stop := self._stop_token.stop:
                self._stop_all(stop)
            else:
                pending |= {start(job): job for job in self._admission.admit()}
            if on_progress:
                spent, all_priced = self._budget.spent, self._budget.total is not None
                on_progress(SweepProgress(done, len(self.jobs), spent, list(self._alerts), all_priced))
        for job in () if self._stop_token.stop else self._admission.held_back:
            status = "interrupted" if (self._folder / job.run_id / PLAN).exists() else "missing"
            self._outcomes[job.run_id] = Outcome(run_id=job.run_id, status=status, reason=NOT_STARTED)

    def _update_admission(self, job: Job) -> None:
        if job.run_id in self._paid and self._budget.limit is not None:
            with suppress(InputError):
                self._admission.spent[job.run_id] = spent_in(self._folder / job.run_id)
            self._admission.note_ended(job, self._outcomes[job.run_id].status)

    def _stop_all(self, stop: Stop) -> None:
        self._stop_token.request(stop)
        for hooks in list(self._active.values()):
            hooks.stop_token.request(stop)

    def _play(self, job: Job, executor: Cluster | Processes) -> None:
        id, folder = job.run_id, self._folder / job.run_id

        def pass_on_alerts(now: Progress) -> None:
            if id in self._paid:
                self._admission.spent[id] = now.usage.cost_usd or 0
            self._alerts.update(dict.fromkeys(f"{id}: {alert}" for alert in now.alerts))

        hooks = self._active[id] = RunHooks(pass_on_alerts, shared_budget=self._budget)
        try:
            if self._stop_token.stop or (self._budget.ran_out and id in self._paid):
                return
            if isinstance(executor, Cluster):
                result = executor.play(job, folder, hooks, self._admission.allowances.get(id), id in self._io_bound)
            elif id in self._io_bound:
                result = play_job(job, folder, hooks)
            else:
                result = executor.call(partial(play_job, job, folder.resolve()), hooks.stop_token)
            self._set_outcome(job, result)
        except Exception as error:
            if error is hooks.stop_token.stop:
                return
            reason = str(error) if isinstance(error, InputError | Stop) else repr(error)
            self._outcomes[id] = Outcome(run_id=id, status="failed", reason=reason)
        finally:
            del self._active[id]

    def _set_outcome(self, job: Job, result: RunResult) -> None:
        figures = result.model_dump(include={"status", "score", "digest", "reason"})
        self._outcomes[job.run_id] = Outcome(run_id=job.run_id, **figures)

    def _load_existing(self, job: Job) -> float:
        """Note a run that has finished, and return what it has cost so far. A damaged folder is refused."""
        folder = self._folder / job.run_id
        if not (folder / PLAN).exists():
            return 0
        check_same_run(job.plan, folder)
        spent = spent_in(folder, self._budget)
        if result := final_result(folder):
            self._set_outcome(job, result)
        return spent

    def _check_other_runs(self) -> None:
        """`compare` would pool other seeds' runs in this folder with their arm, so check that they match it."""
        plans = {job.plan.arm: job.plan for job in self.jobs}
        for run in find_runs(self._folder, required=False) if not (self._folder / PLAN).exists() else ():
            if run.id not in self._outcomes and (plan := plans.get(run.plan.get("arm"))):
                check_same_run(plan, run.path, any_seed=True)

    def _rename_arms(self) -> None:
        """A run belongs to the arm in whose folder it now lies."""
        for job in self.jobs:
            file = self._folder / job.run_id / PLAN
            if file.exists() and (stored := Run(job.run_id, file.parent).plan).get("arm") != job.plan.arm:
                replace_file(file, json.dumps(stored | {"arm": job.plan.arm}, indent=1))

    def _check_can_start(self, job: Job) -> None:
        capped = job.plan.caps.model_copy(update={"budget": job.plan.caps.budget or self._budget.limit})
        with errors_from(f"{self._label}: arms.{job.plan.arm}"):
            resources_for(job.plan.model_copy(update={"caps": capped}), job.world, job.own, job.access)

    def _claim_folder(self) -> ExitStack:
        with explained(self._folder), ExitStack() as stack:
            self._folder.mkdir(parents=True, exist_ok=True)
            if (self._folder / PLAN).exists():
                raise InputError(f"--out {self._folder}: That folder holds a single run. Choose another.")
            stack.enter_context(FileLock(self._folder / LOCK, timeout=0))
            read_manifest(self._folder)  # One of a later format is refused, not overwritten.
            runs = [{"run_id": job.run_id, "arm": job.plan.arm, "seed": job.plan.seed} for job in self.jobs]
            replace_file(self._folder / MANIFEST, json.dumps({"format": FORMAT, "runs": runs} | self._notes, indent=1))
            self._rename_arms()
            return stack.pop_all()


def _only_programs_play(job: Job) -> bool:
    """A `cmd:` seat has its own process, so its run needs no worker process."""
    return bool(job.own) and all(policy.startswith("cmd:") for policy in job.own.values())
