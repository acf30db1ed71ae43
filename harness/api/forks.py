"""Branching a run: a new folder that starts with the old one's past."""

from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from ...agents.shipped import is_shipped
from ...analysis.records.folders import EVENTS, Run, read_events, whole_lines
from ...market.chance import Chance
from ...market.config.changes import shocks_of
from ...market.config.rules import Rules
from ...market.config.shocks import days_of
from ...market.config.validation import validated
from ...market.errors import InputError
from ..episode.loop import RunHooks, play_episode
from ..models.access import Access
from ..plan import seats
from ..plan.build import amended_scenario, resources_for, seat_fields
from ..plan.prompts import read_prompts
from ..plan.scenario import ByFirm, by_firm
from ..plan.schema import Plan, Setup
from ..plan.seats import SeatChoice
from ..record.folder import Record, discard, model_calls, read_plan
from ..record.result import RunResult
from ..termination import FINAL
from ..version import VERSION
from .runs import OnPlan, OnProgress, Prompts, changed_caps, explaining_divergence

MAY_CHANGE = ("llm", "tools.disable", "briefing", "days", "shocks")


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
    _on_plan: OnPlan = lambda plan: None,
    _force: Mapping[str, Any] | None = None,
    _traits: Mapping[str, Any] | None = None,
    _hooks: RunHooks | None = None,
) -> RunResult:
    """Keep a run's past through `day` - 1, and play on from `day` with whatever is given here changed.

    `_force` is for the collusion test. It names a `firm` and the `prices`, by outlet and product, that it must
    charge on `day` alone. `_traits` is for the search for the worst case: by dotted key, traits of an adversary that
    change nothing before `day`.
    """
    folder = Path(path).expanduser()
    parent, stored = read_plan(folder), Run(folder.name, folder)
    _check_day(stored, day)

    past = [setup for setup in parent.setups if setup.from_day < day] or parent.setups[:1]
    # An adversary reads its traits once, on the first day. The replay shows that they leave the past as it was.
    for setup in parent.setups if _traits else ():
        setup.set_scenario(amended_scenario(setup, _traits or {}, ["adversaries"]))
    base = parent if parent.from_day <= day else past[-1]
    forced = _forced_move_settings(base, day, _force) if _force else {}
    changes = dict(set or {}) | ({} if days is None else {"days": days}) | forced
    world = amended_scenario(base, changes, (*MAY_CHANGE, *forced))
    if world.days < day:
        raise InputError(f"--days {world.days}: The fork would end before day {day}.")
    _check_shocks(base.scenario, world, parent.seed, day)
    given = by_firm(world, seat, "--seat")
    scripts = {firm: script for firm, script in base.scripts.items() if firm not in given}
    prompts = {firm: [*base.prompts.get(firm, ()), *added] for firm, added in read_prompts(world, prompt).items()}
    fields = seat_fields(world, base.seats | given, base.prompts | prompts, scripts)
    kept_script = [firm for firm in given if fields["scripts"].get(firm, ()) == base.scripts.get(firm)]
    restarts = [firm for firm in given if firm not in kept_script and not is_shipped(seats.label(given[firm]))]
    fields |= {
        "seed": parent.seed,
        "unsealed": parent.unsealed,
        "drawn_from": parent.drawn_from,
        "own_keys": parent.own_keys,
        "from_day": day,
        "fresh": restarts + (base.fresh if base.from_day == day else []),
        "past": [Setup.model_validate(dict(setup)) for setup in past] if day > 1 else [],
        "forked_from": {"name": folder.resolve().name, "digest": stored.result.get("digest")},
        "plugins": fields["plugins"] | (parent.plugins if day > 1 else {}),
        "own_endpoints": parent.own_endpoints,
        "caps": changed_caps(parent.caps, budget, timeout, "fork"),
    }
    plan = validated(Plan, fields | (_versions_before(folder, parent, day) if day > 1 else {}), "fork")
    resources = resources_for(plan, world, given, Access.of(api_base, api_key_env))
    stored.check_scenario()
    _on_plan(plan)
    calls = (call.model_copy(update={"inherited": True}) for call in model_calls(folder) if call.day < day)
    with Record.create(out, plan, _events_before(folder, day), calls) as record:
        try:
            with explaining_divergence(parent, folder):
                return play_episode(plan, record, resources, _hooks or RunHooks(on_progress))
        except InputError:
            if not record.has_grown:
                record.close()
                discard(record.folder)
            raise


def _versions_before(folder: Path, parent: Plan, day: int) -> dict[str, Any]:
    """The fields of a fork's plan that say which versions played its past."""
    takeovers = [each.model_copy() for each in parent.takeovers if each.day < day]
    for each in takeovers:
        each.after_call = sum(call.day < day for call in islice(model_calls(folder), each.after_call))
    return {"versions": parent.versions, "takeovers": takeovers} if parent.played_by != [VERSION] else {}


def _check_day(stored: Run, day: int) -> None:
    """Refuse a day that the run has not reached. The log is read no further, so later damage does not matter."""
    # The last night of a finished run closed the books, and that of a killed one may be half written.
    stopped = stored.result["status"] not in FINAL and "digest" in stored.result
    latest = 1
    for event in read_events(stored.path):
        if event["type"] == "daily":
            latest = event["day"] + stopped
        if 1 <= day <= latest:
            break
    if not 1 <= day <= latest:
        raise InputError(f"--day {day}: {stored.path} can be forked on days 1 to {latest}.")


def _check_shocks(old: Rules, new: Rules, seed: int, day: int) -> None:
    """A new shock's news comes on the fork's first day if it would have been due earlier."""
    chance, earlier, later = Chance(seed), shocks_of(old, seed), shocks_of(new, seed)
    for name in [name for name in earlier | later if earlier.get(name) != later.get(name)]:
        before = days_of(name, earlier[name], chance) if name in earlier else None
        if before and ((before.news_day or day) < day or (before.happens and before.first_day < day)):
            raise InputError(f"--set shocks.{name}: It was announced or began before day {day}, so it is in the past.")
        if name in later and days_of(name, later[name], chance).first_day < day:
            raise InputError(f"--set shocks.{name}.day: A fork's own shock must begin on day {day} or later.")


def _forced_move_settings(base: Setup, day: int, move: Mapping[str, Any]) -> dict[str, Any]:
    if base.scenario.forced_move:
        raise InputError("force: This run already has a forced move. Fork the run that it came from.")
    steps = base.scenario.steps
    return {
        "forced_move": {**move, "on_day": day},
        "steps.morning": [*steps.morning, "force_prices"],
        "steps.night": ["force_prices", *steps.night, "release_prices"],
    }


def _events_before(folder: Path, day: int) -> Iterator[bytes]:
    for event, (_, line) in zip(read_events(folder), whole_lines(folder / EVENTS), strict=False):
        if event["day"] >= day:
            return
        yield line
