"""Playing one run of a sweep, wherever that happens."""

from collections.abc import Callable
from pathlib import Path

from ...analysis.folders import PLAN
from ..casting import means_for, own_players
from ..episode import Means, Watch
from ..models.meter import Purse
from ..record import model_calls, read_plan
from ..result import RunResult
from ..runs import final_result, play
from ..same_run import open_run
from .experiment import Job


def means_of(job: Job) -> Means:
    """Raises InputError for whatever would stop the run from starting."""
    return means_for(job.plan, job.world, own_players(job.plan, job.own), job.access)


def spent_in(folder: Path, purse: Purse | None = None) -> float:
    """On the replies that had a price. All of them are also charged to `purse`."""
    total = 0.0
    for call in model_calls(folder):
        total += call.cost_usd or 0
        if purse:
            purse.spend_on(call)
    return total


def work(
    job: Job, folder: Path, watch: Watch | None = None, on_line: Callable[[bytes], None] | None = None
) -> RunResult:
    """Start the run, or go on with it. `on_line` gets each new line of `llm.jsonl`."""
    if (folder / PLAN).exists():
        # So that a run begun on the user's own server is not finished on a provider's.
        job.plan.own_endpoints = read_plan(folder).own_endpoints
    means = means_of(job)
    plan, record = open_run(job.plan, folder)
    with record:
        record.on_call_line = on_line
        return final_result(folder) or play(plan, record, means, watch or Watch())
