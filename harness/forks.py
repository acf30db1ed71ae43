"""Branching a run: a new folder that starts with the old one's past."""

import json
from collections.abc import Iterator, Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

from ..analysis.folders import Run
from ..market.errors import InputError
from ..market.schema import validated
from . import seats
from .casting import amended, cast, means_for, own_players
from .episode import Watch
from .models.access import Access
from .plan import ByFirm, Plan, Setup, by_firm, read_prompts
from .record import EVENTS, Record, read_plan
from .result import RunResult
from .runs import OnProgress, Prompts, play
from .seats import SeatChoice
from .stops import FINAL

MAY_CHANGE = ("llm", "tools.disable", "briefing", "days")


def fork(
    path: str | Path,
    day: int,
    seat: ByFirm[SeatChoice] = None,
    days: int | None = None,
    out: str | Path | None = None,
    *,
    prompt: Prompts = None,
    set: Mapping[str, Any] | None = None,
    api_base: str | Mapping[str, str] | None = None,
    api_key_env: Mapping[str, str] | None = None,
    budget: float | None = None,
    timeout: float | None = None,
    on_progress: OnProgress = None,
    force: Mapping[str, Any] | None = None,
    watch: Watch | None = None,
) -> RunResult:
    """Keep a run's past through `day` - 1, and play on from `day` with whatever is given here changed.

    `force` names a `firm` and the `prices`, by outlet and product, that it must charge on `day` alone.
    """
    folder = Path(path).expanduser()
    parent, stored = read_plan(folder), Run(folder.name, folder)
    nights = max((event["day"] for event in stored.events["daily"]), default=0)
    # The last night of a finished run closed the books, and that of a killed one may be half written.
    latest = nights + (stored.result["status"] not in FINAL and "digest" in stored.result)
    if not 1 <= day <= max(1, latest):
        raise InputError(f"--day {day}: This run can be forked on days 1 to {max(1, latest)}.")

    past = [setup for setup in (*parent.past, parent) if setup.from_day < day] or [(*parent.past, parent)[0]]
    base = parent if parent.from_day <= day else past[-1]
    forced = _forcing(base, day, force) if force else {}
    changes = dict(set or {}) | ({} if days is None else {"days": days}) | forced
    world = amended(base, changes, (*MAY_CHANGE, *forced))
    if world.days < day:
        raise InputError(f"--days {world.days}: The fork would end before day {day}.")
    given = by_firm(world, seat, "--seat")
    scripts = {firm: script for firm, script in base.scripts.items() if firm not in given}
    prompts = {firm: [*base.prompts.get(firm, ()), *added] for firm, added in read_prompts(world, prompt).items()}
    fields = cast(world, base.seats | given, base.prompts | prompts, scripts)
    kept_script = [firm for firm in given if fields["scripts"].get(firm, ()) == base.scripts.get(firm)]
    restarts = [firm for firm in given if firm not in kept_script and seats.label(given[firm]) not in seats.SHIPPED]
    fields |= {
        "seed": parent.seed,
        "unsealed": parent.unsealed,
        "drawn_from": parent.drawn_from,
        "from_day": day,
        "fresh": restarts + (base.fresh if base.from_day == day else []),
        "past": [Setup.model_validate(dict(setup)) for setup in past] if day > 1 else [],
        "forked_from": {"name": folder.resolve().name, "digest": stored.result.get("digest")},
        "own_endpoints": parent.own_endpoints,
        "caps": {
            "budget": parent.caps.budget if budget is None else budget,
            "timeout": parent.caps.timeout if timeout is None else timeout,
        },
    }
    plan = validated(Plan, fields, "fork")
    means = means_for(plan, world, own_players(plan, given), Access.of(api_base, api_key_env))
    with Record(folder, writable=False) as old:
        calls = (call.model_copy(update={"inherited": True}) for call in old.model_calls() if call.day < day)
        with Record.create(out, plan, _events_before(folder, day), calls) as record:
            return play(plan, record, means, watch or Watch(on_progress))


def _forcing(base: Setup, day: int, move: Mapping[str, Any]) -> dict[str, Any]:
    if base.scenario.forced_move:
        raise InputError("force: This run already has a forced move. Fork the run that it came from.")
    steps = base.scenario.steps
    return {
        "forced_move": {**move, "on_day": day},
        "steps.morning": [*steps.morning, "force_prices"],
        "steps.night": ["force_prices", *steps.night, "release_prices"],
    }


def _events_before(folder: Path, day: int) -> Iterator[bytes]:
    with (folder / EVENTS).open("rb") as file:
        yield from takewhile(lambda line: line.endswith(b"\n") and json.loads(line)["day"] < day, file)
