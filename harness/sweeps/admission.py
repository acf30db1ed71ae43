"""Which runs a sweep may start. Half-played runs score nothing, so under a budget it starts only what it can finish."""

from collections import defaultdict, deque
from collections.abc import Iterable
from itertools import groupby
from statistics import fmean

from ..forecast.forecaster import forecast_of
from ..models.meter import SharedBudget
from .experiment import Job


class Admission:
    """Starts the runs that call a model one whole seed at a time, so that every paid run can be paired."""

    def __init__(self, jobs: Iterable[Job], shared_budget: SharedBudget) -> None:
        self._budget = shared_budget
        self._waiting = deque(list(same_seed) for _, same_seed in groupby(jobs, lambda job: job.plan.seed))
        self._active: dict[str, Job] = {}
        self._estimates: dict[str, float] = {}
        self._finished_costs: defaultdict[str, list[float]] = defaultdict(list)
        self.spent: defaultdict[str, float] = defaultdict(float)
        """By run, over all its attempts, as far as that is known."""
        self.allowances: dict[str, float] = {}
        """What each run may cost in all. Workers of a cluster cannot share a budget, so there it is divided up."""

    @property
    def held_back(self) -> list[Job]:
        return [job for same_seed in self._waiting for job in same_seed]

    def note_ended(self, job: Job, status: str) -> None:
        self._active.pop(job.run_id, None)
        if status == "completed":
            self._finished_costs[job.cost_group].append(self.spent[job.run_id])

    def admit(self) -> list[Job]:
        """The jobs that can start now. More may follow once they have ended and shown what they cost."""
        if self._budget.limit is None:
            admitted, self._waiting = self.held_back, deque()
            return admitted
        left, admitted = self._budget.limit - self._budget.spent, []
        free = left - sum(map(self._remaining_cost, self._active.values()))
        while self._waiting and not self._budget.ran_out:
            needed = sum(map(self._remaining_cost, same_seed := self._waiting[0]))
            # An estimate may be far too high, so with nothing else to do, one seed is tried.
            costs_known = all(self._finished_costs[job.cost_group] for job in same_seed)
            if needed > free and (admitted or self._active or costs_known):
                break
            admitted += self._waiting.popleft()
            free -= needed
        self._allocate(left, admitted)
        self._active |= {job.run_id: job for job in admitted}
        return admitted

    def _remaining_cost(self, job: Job) -> float:
        group, spent = job.cost_group, self.spent[job.run_id]
        if group not in self._estimates and not self._finished_costs[group]:
            # Until a run of the group has finished: the top of the range that a dry run would give.
            self._estimates[group] = (forecast_of(job.plan, job.world).forecast_usd or (0, 0))[1]
        costs = self._finished_costs[group]
        whole = (fmean(costs) + max(costs)) / 2 if costs else self._estimates[group]
        # One that has already cost more than others did in all still needs something.
        return max(min(whole, job.plan.caps.budget or whole) - spent, whole / 20)

    def _allocate(self, left: float, admitted: list[Job]) -> None:
        unallocated = left - sum(self.allowances[id] - self.spent[id] for id in self._active)
        needs = {job.run_id: self._remaining_cost(job) or 1e-9 for job in admitted}
        total = sum(needs.values())
        self.allowances |= {id: self.spent[id] + max(0, unallocated) * need / total for id, need in needs.items()}
