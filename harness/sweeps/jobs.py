"""Playing one run of a sweep, in this process, a worker process or a Dask worker."""

from collections.abc import Callable
from pathlib import Path

from ...analysis.records.folders import PLAN
from ..api.runs import final_result, play
from ..episode.loop import RunHooks
from ..models.meter import SharedBudget
from ..plan.build import resources_for
from ..record.folder import model_calls, read_plan
from ..record.reopen import open_run
from ..record.result import RunResult
from .experiment import Job


def spent_in(folder: Path, shared_budget: SharedBudget | None = None) -> float:
    """The known cost of a run's replies. Each is also charged to `shared_budget`, if one is given."""
    total = 0.0
    for call in model_calls(folder):
        total += call.cost_usd or 0
        if shared_budget:
            shared_budget.spend_on(call)
    return total


def play_job(
    job: Job, folder: Path, hooks: RunHooks | None = None, on_line: Callable[[bytes], None] | None = None
) -> RunResult:
    """Start or resume the run. `on_line` gets each new line of `llm.jsonl`."""
    if (folder / PLAN).exists():
        # So that a run begun on the user's own server is not finished on a provider's.
        job.plan.own_endpoints = read_plan(folder).own_endpoints
    resources = resources_for(job.plan, job.world, job.own, job.access)
    plan, record = open_run(job.plan, folder)
    with record:
        record.on_call_line = on_line
        return final_result(folder) or play(plan, record, resources, hooks or RunHooks())
