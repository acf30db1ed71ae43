"""Which runs a sweep may start. Half-played runs score nothing, so under a budget it starts only what it can finish."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from itertools import groupby
from statistics import fmean

from ..models.meter import SharedBudget
from .experiment import Job


class Admission:
    """Gives out the runs that call a model, a whole seed at a time, so that all that is paid for comes in pairs."""

    def __init__(self, jobs: Iterable[Job], shared_budget: SharedBudget, guess: Callable[[Job], float]) -> None:
        """`guess` gives the most that a run of an arm is likely to cost, until one has finished."""
        self._purse, self._guess = shared_budget, guess
        self._waiting = deque(list(together) for _, together in groupby(jobs, lambda job: job.plan.seed))
        self._playing: dict[str, Job] = {}
        self._guesses: dict[str | None, float] = {}
        self._whole_costs: defaultdict[str | None, list[float]] = defaultdict(list)
        self.spent: defaultdict[str, float] = defaultdict(float)
        """By run, over all its attempts, as far as that is known."""
        self.allowances: dict[str, float] = {}
        """What each run may cost in all. Workers of a cluster cannot share a purse, so there it is shared out."""

    @property
    def held_back(self) -> list[Job]:
        return [job for together in self._waiting for job in together]

    def note_finished(self, job: Job) -> None:
        self._whole_costs[job.plan.arm].append(self.spent[job.run_id])

    def note_ended(self, job: Job) -> None:
        self._playing.pop(job.run_id, None)

    def admit(self) -> list[Job]:
        """Those that can start now. More may follow once they have ended and shown what they cost."""
        if self._purse.limit is None:
            admitted, self._waiting = self.held_back, deque()
            return admitted
        left, admitted = self._purse.limit - self._purse.spent, []
        free = left - sum(map(self._still_needs, self._playing.values()))
        while self._waiting and not self._purse.ran_out:
            needed = sum(map(self._still_needs, together := self._waiting[0]))
            # A guess may be far too high, so with nothing else to do, one seed is tried.
            on_trial = not (admitted or self._playing or all(self._whole_costs[job.plan.arm] for job in together))
            if needed > free and not on_trial:
                break
            admitted += self._waiting.popleft()
            free -= needed
        self._share_out(left, admitted)
        self._playing |= {job.run_id: job for job in admitted}
        return admitted

    def _still_needs(self, job: Job) -> float:
        arm, spent = job.plan.arm, self.spent[job.run_id]
        if arm not in self._guesses and not self._whole_costs[arm]:
            self._guesses[arm] = self._guess(job)
        costs = self._whole_costs[arm]
        whole = (fmean(costs) + max(costs)) / 2 if costs else self._guesses[arm]
        # One that has already cost more than others did in all still needs something.
        return max(min(whole, job.plan.caps.budget or whole) - spent, whole / 20)

    def _share_out(self, left: float, admitted: list[Job]) -> None:
        unpromised = left - sum(self.allowances[id] - self.spent[id] for id in self._playing)
        needs = {job.run_id: self._still_needs(job) or 1e-9 for job in admitted}
        total = sum(needs.values())
        self.allowances |= {id: self.spent[id] + max(0, unpromised) * need / total for id, need in needs.items()}
