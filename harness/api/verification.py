"""Checking a run folder by replaying it, with no provider and none of the user's code."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from ...analysis.records.folders import RESULT, Run
from ...market.config.validation import validated
from ...market.errors import InputError
from ..episode.loop import Episode, RunHooks, RunResources
from ..plan.schema import Plan
from ..record.differences import first_difference
from ..record.folder import Diverged, Record, read_plan
from ..record.plugins import other_plugin_version
from ..record.result import RunResult
from ..termination import REACHED_THE_END, Stop
from ..version import VERSION


class Stretch(BaseModel):
    """The part of a run that one version played."""

    version: str
    first_event: int
    check: Literal["exact", "recorded_calls"]
    """`exact`: policies play again, and every byte must match. Otherwise the logged calls must give the same facts."""


class Verdict(BaseModel):
    ok: bool
    events: int
    """How many were found to be right."""
    difference: str | None = None
    """The first thing that is not."""
    stretches: list[Stretch] = []


def verify(path: str | Path) -> Verdict:
    """Replay a run offline, and check every event and the result."""
    return replay(Path(path).expanduser(), RunHooks())


def replay(folder: Path, hooks: RunHooks) -> Verdict:
    plan, stored = read_plan(folder), Run(folder.name, folder)
    record = None
    try:
        stored.check_scenario()
        plan.caps.timeout, stop_token = None, hooks.stop_token
        result = validated(RunResult, stored.result, RESULT) if "digest" in stored.result else None
        # A stop takes effect once the record has been replayed.
        if result is None:
            stop_token.request(Stop("interrupted", ""))
        elif result.status not in REACHED_THE_END:
            floored = [id for id, firm in result.firms.items() if firm.score is not None]
            stop_token.request(Stop(result.status, result.reason or "", result.stopped_by, floored))
        with Record(folder, writable=False) as record:
            episode = Episode(plan, record, RunResources(plan.scenario), hooks)
            stop = episode.play_until_stop()
        if result is None:
            raise Diverged(f"There is no {RESULT}: the run was killed or is still going. Its events replay so far.")
        if exact := plan.played_by[-1] == VERSION:
            replayed = episode.result(stop)
        else:
            # Another version had its own warnings, and its own rule for ending a model's day.
            forced_days = {id: set(each.forced_days) for id, each in (result.firms | result.fraudsters).items()}
            replayed = episode.result(stop, forced_days).model_copy(update={"warnings": result.warnings})
        if difference := first_difference(stored.result, replayed.model_dump(mode="json"), new_keys=not exact):
            raise Diverged(f"{RESULT}: {difference}.")
    except (Diverged, InputError) as difference:
        events = record.events_matched if record else 0
        explained = f"{difference} {other_plugin_version(folder)}".rstrip()
        return Verdict(ok=False, events=events, difference=explained, stretches=_stretches(plan))
    return Verdict(ok=True, events=record.events_matched, stretches=_stretches(plan))


def _stretches(plan: Plan) -> list[Stretch]:
    starts = [1, *(each.after_event + 1 for each in plan.takeovers)]
    stretches = [
        Stretch(version=version, first_event=start, check="recorded_calls")
        for version, start in zip(plan.played_by, starts, strict=True)
    ]
    if stretches[-1].version == VERSION:
        stretches[-1].check = "exact"
    return stretches
