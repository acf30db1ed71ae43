"""Playing one run of a sweep, wherever that happens."""

from collections.abc import Callable
from pathlib import Path

from ..casting import means_for, own_players
from ..episode import Means, Watch
from ..record import PLAN, Record, read_plan
from ..result import RunResult
from ..runs import final_result, play
from .experiment import Job


def means_of(job: Job) -> Means:
    """Raises InputError for whatever would stop the run from starting."""
    return means_for(job.plan, job.world, own_players(job.plan, job.own), job.access)


def open_record(job: Job, folder: Path) -> Record:
    return Record(folder, writable=True) if (folder / PLAN).exists() else Record.create(folder, job.plan)


def work(
    job: Job, folder: Path, watch: Watch | None = None, on_line: Callable[[bytes], None] | None = None
) -> RunResult:
    """Start the run, or go on with it. `on_line` gets each new line of `llm.jsonl`."""
    means, resuming = means_of(job), (folder / PLAN).exists()
    with open_record(job, folder) as record:
        plan = job.plan
        if resuming:
            if result := final_result(folder):
                return result
            stored = read_plan(folder)
            plan = plan.model_copy(update={"attempts": stored.attempts, "versions": stored.versions})
        record.on_call_line = on_line
        return play(plan, record, means, watch or Watch())
