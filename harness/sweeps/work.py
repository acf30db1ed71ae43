"""Playing one run of a sweep, wherever that happens."""

from collections.abc import Callable
from pathlib import Path

from ..casting import means_for, own_players
from ..episode import Means, Watch
from ..result import RunResult
from ..runs import final_result, open_run, play
from .experiment import Job


def means_of(job: Job) -> Means:
    """Raises InputError for whatever would stop the run from starting."""
    return means_for(job.plan, job.world, own_players(job.plan, job.own), job.access)


def work(
    job: Job, folder: Path, watch: Watch | None = None, on_line: Callable[[bytes], None] | None = None
) -> RunResult:
    """Start the run, or go on with it. `on_line` gets each new line of `llm.jsonl`."""
    means = means_of(job)
    plan, record = open_run(job.plan, folder)
    with record:
        record.on_call_line = on_line
        return final_result(folder) or play(plan, record, means, watch or Watch())
