"""Checking a run folder by replaying it, with no provider and none of the user's code."""

from pathlib import Path

from pydantic import BaseModel

from ..analysis.folders import RESULT, Run
from ..market.errors import InputError
from ..market.schema import validated
from .episode import Episode, Means, Watch
from .record import Diverged, Record, check_scenario, first_difference, read_plan
from .result import RunResult
from .stops import REACHED_THE_END, Stop


class Verdict(BaseModel):
    ok: bool
    events: int
    """How many were found to be right."""
    difference: str | None = None
    """The first thing that is not."""


def verify(path: str | Path) -> Verdict:
    """Replay a run offline, and check every event and the result."""
    return replay(Path(path).expanduser(), Watch())


def replay(folder: Path, watch: Watch) -> Verdict:
    plan, stored = read_plan(folder), Run(folder.name, folder)
    record = None
    try:
        check_scenario(folder)
        plan.caps.timeout, stopper = None, watch.stopper
        result = validated(RunResult, stored.result, RESULT) if "digest" in stored.result else None
        # A stop takes effect once the record has been replayed.
        if result is None:
            stopper.ask(Stop("interrupted", ""))
        elif result.status not in REACHED_THE_END:
            stopper.ask(Stop(result.status, result.reason or "", result.stopped_by))
        with Record(folder, writable=False) as record:
            episode = Episode(plan, record, Means(plan.scenario), watch)
            replayed = episode.result(episode.until_it_stops()).model_dump(mode="json")
        if result is None:
            raise Diverged(f"There is no {RESULT}: the run was killed or is still going. Its events replay so far.")
        if difference := first_difference(stored.result, replayed):
            raise Diverged(f"{RESULT}: {difference}.")
    except (Diverged, InputError) as difference:
        return Verdict(ok=False, events=record.events_matched if record else 0, difference=str(difference))
    return Verdict(ok=True, events=record.events_matched)
