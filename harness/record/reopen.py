"""Reopening a run folder, after checking that it holds the run that was asked for."""

from contextlib import ExitStack
from pathlib import Path

from ...analysis.comparison.conditions import (
    ADJUSTABLE,
    conditions_of,
    differences,
    differing,
    listed,
    treatment_of,
    world_of,
)
from ...analysis.records.folders import PLAN, Json
from ...market.errors import InputError
from ...scenarios.files import names_in
from ..plan.schema import Plan, with_access_settings
from ..version import VERSION
from .folder import Record, explained, read_plan, replace_file


def open_run(plan: Plan, out: str | Path | None) -> tuple[Plan, Record]:
    """A new run folder, or the one at `out` if that holds the same run, with the plan to go on by."""
    folder = None if out is None else Path(out).expanduser()
    if folder is None or not (folder / PLAN).exists():
        return plan, Record.create(out, plan)
    check_same_run(plan, folder)
    stored = read_plan(folder)
    stored.set_scenario(with_access_settings(stored.scenario, plan.scenario))
    stored.seats = {firm: plan.seats.get(firm, name) for firm, name in stored.seats.items()}
    stored.caps, stored.arm = plan.caps, plan.arm
    stored.unsealed |= plan.unsealed
    stored.own_endpoints = sorted({*plan.own_endpoints, *stored.own_endpoints})
    with ExitStack() as stack, explained(folder):
        record = stack.enter_context(Record(folder, writable=True))
        replace_file(folder / PLAN, stored.model_dump_json(indent=1))
        stack.pop_all()
    return stored, record


def check_same_run(plan: Plan, folder: Path, any_seed: bool = False) -> None:
    stored = read_plan(folder)
    if any_seed:
        plan = plan.model_copy(update={"seed": stored.seed})
    old, new = stored.model_dump(mode="json"), plan.model_dump(mode="json")
    if stored.played_by == [VERSION]:
        found = differences(*(conditions_of(each) | {"seed": each["seed"]} for each in (old, new)))
    else:
        found = differences(_choices(old), _choices(new)) + _differences_in_own_settings(old, new)
        for key in ("policy_hashes", "option_hashes") if stored.own_keys is not None else ():
            found += differences({key: old[key]}, {key: new[key]})
    if found:
        raise InputError(
            f"{folder} holds a run of another experiment. It differs in {listed(found)}. Use a new folder."
        )


def _choices(plan: Json) -> Json:
    """What the user chose beside the scenario's settings. A release may reword the prompts that it ships."""
    shipped, treatment = names_in("prompts"), treatment_of(plan)
    return {
        **{key: plan["scenario"][key] for key in ("name", "days")},
        **{key: treatment[key] for key in ("seat", "scripts", "forked on day")},
        "seed": plan["seed"],
        **{key: world_of(plan)[key] for key in ("plug-ins", "other seats")},
        "prompts": {
            firm: [each["name" if each["name"] in shipped else "text"] for each in prompts]
            for firm, prompts in plan["prompts"].items()
        },
    }


def _differences_in_own_settings(old: Json, new: Json) -> list[str]:
    """A release may change a scenario that it ships. The stored run keeps its own, so only the user's keys count."""
    own = [key for key in (*new["own_keys"], *(old["own_keys"] or ())) if key != "draw.keep"]
    if old["own_keys"] is None and old["scenario"]["version"] == new["scenario"]["version"]:
        # The record does not say what the user set, but one version of a scenario has one set of rules.
        own += [key for key in new["scenario"] if key not in ("description", "briefing", "llm")]

    hashed = old["drawn_from"].keys() & new["drawn_from"].keys()
    if "demand" in new["drawn_from"].keys() - hashed:
        # Only this release draws it, and the draw leaves alone just the values that the user gave.
        own = [key for key in own if key.partition(".")[0] != "demand"] + new["scenario"]["draw"]["keep"]

    def is_own(key: str) -> bool:
        touched = any(
            f"{key}.".startswith(f"{each}.") or (key in hashed and each.startswith(f"{key}.")) for each in own
        )
        return touched and not any(f".{key}".endswith(f".llm.{name}") for name in ADJUSTABLE)

    found = differing(*(plan["scenario"] | {key: plan["drawn_from"][key] for key in hashed} for plan in (old, new)))
    return [text for key, text in found.items() if is_own(key)]
