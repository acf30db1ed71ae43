"""Checking a run folder by replaying it, with no provider and none of the user's code."""

from pathlib import Path

from pydantic import BaseModel

from ..analysis.folders import Run
from ..market.errors import InputError
from .episode import Episode, Means, Watch
from .plan import check_policy_tables, fingerprint
from .record import PLAN, RESULT, Diverged, Record, first_difference, read_plan
from .stops import REACHED_THE_END, Stop, Stopper


class Verdict(BaseModel):
    ok: bool
    events: int
    """How many were found to be right."""
    difference: str | None = None
    """The first thing that is not."""


def verify(path: str | Path) -> Verdict:
    """Replay a run offline, and check every event and the result."""
    folder = Path(path).expanduser()
    plan, stored = read_plan(folder), Run(folder.name, folder)
    for setup in (*plan.past, plan):
        check_policy_tables(setup.scenario, str(folder / PLAN))
    with Record(folder, writable=False) as record:
        try:
            if fingerprint(stored.scenario) != plan.scenario_hash:
                raise Diverged(f"{PLAN}: The scenario does not match scenario_hash.")
            plan.caps.timeout = None
            result, stopper = stored.result, Stopper()
            if result["status"] not in REACHED_THE_END:
                # It takes effect once the record has been replayed.
                stopper.ask(Stop(result["status"], result.get("reason") or "", result.get("stopped_by")))
            episode = Episode(plan, record, Means(plan.scenario), Watch(stopper=stopper))
            replayed = episode.result(episode.until_it_stops()).model_dump(mode="json")
            if "digest" not in result:
                raise Diverged(f"There is no {RESULT}: the run was killed or is still going. Its events replay so far.")
            if difference := first_difference(result, replayed):
                raise Diverged(f"{RESULT}: {difference}.")
        except (Diverged, InputError) as difference:
            return Verdict(ok=False, events=record.events_matched, difference=str(difference))
        return Verdict(ok=True, events=record.events_matched)
