"""An experiment file, and the runs that it plans."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from ...analysis.records.folders import read_manifest
from ...market.config.schema import Numeric, Section, SomeDays
from ...market.config.validation import validated
from ...market.errors import InputError, errors_from
from ...scenarios import Scenario, drawn
from ...scenarios.files import read_toml
from ...scenarios.layers import Layer, override_layers, value_at
from ...scenarios.loader import read_layers
from ..models.access import Access
from ..plan import seats
from ..plan.build import seat_fields
from ..plan.fingerprints import option_hashes, origin_of, policy_hashes
from ..plan.prompts import read_prompts
from ..plan.scenario import by_firm, checked_scenario
from ..plan.schema import Cap, Caps, Plan, Seed

MAX_RUNS = 20_000
MAX_ARMS = 1_000
MAX_REPEATS = 1_000

# No leading zero, so that "1-1,000" is not taken for the seeds 1 and 0.
_SPAN = re.compile(r"(0|[1-9][0-9]{0,18})(?:-([1-9][0-9]{0,18}|0))?")


def parse_seeds(given: Any) -> Any:
    """A number, a list, or text such as "1-10, 15"."""
    if not isinstance(given, str):
        return [given] if isinstance(given, int) else given
    seeds: list[int] = []
    for part in filter(None, re.split("[,; ]", re.sub(r" ?(?:[-–]|\.\.) ?", "-", " ".join(given.split())))):
        span = _SPAN.fullmatch(part)
        if not span or (last := int(span[2] or span[1])) < (first := int(span[1])):
            raise ValueError('Input should be seeds such as "1-20" or "1, 2, 5-9"')
        if len(seeds) + last - first >= MAX_RUNS:
            raise ValueError(f"Input should be at most {MAX_RUNS:,} seeds")
        seeds += range(first, last + 1)
    return seeds


def _each_once(seeds: list[int]) -> list[int]:
    if len(set(seeds)) < len(seeds):
        raise ValueError("Input should have each seed once; use `repeats` to sample one again")
    return seeds


Seeds = Annotated[
    list[Seed], Field(min_length=1, max_length=MAX_RUNS), BeforeValidator(parse_seeds), AfterValidator(_each_once)
]
ArmName = Annotated[str, Field(pattern=r"^\w[\w .+-]*$", max_length=80)]


class Arm(Section):
    seat: str | dict[str, str] = "reference"
    prompt: str | list[str] | dict[str, str | list[str]] = []
    set: dict[str, Any] = {}


class Series(Section):
    """What all the runs of an experiment or a tournament share."""

    scenario: str
    seeds: Seeds
    days: SomeDays | None = None
    repeats: Annotated[int, Field(ge=1, le=MAX_REPEATS), Numeric] = 1
    budget: Cap | None = None
    """Dollars for the whole sweep."""
    run_budget: Cap | None = None
    timeout: Cap | None = None
    """Seconds for each run."""
    api_base: str | dict[str, str] = {}
    api_key_env: dict[str, str] = {}
    set: dict[str, Any] = {}
    """For every run."""


class Experiment(Series):
    arms: Annotated[dict[ArmName, Arm], Field(min_length=1, max_length=MAX_ARMS)]

    def seeds_of(self, arm: str) -> list[int]:
        return self.seeds

    def cost_group(self, arm: str) -> str:
        """Arms with the same answer are expected to cost alike."""
        return arm

    def notes(self) -> dict[str, Any]:
        """What `sweep.json` holds beside the list of runs."""
        return {}


@dataclass(frozen=True, slots=True)
class Job:
    """Everything that a worker needs to play one run, except API keys."""

    run_id: str
    plan: Plan
    world: Scenario
    own: dict[str, str]
    """Python policies, by firm."""
    access: Access
    cost_group: str


def read_experiment(path: Path) -> Experiment:
    """Files that it names are found beside it."""
    return found_beside(path, validated(Experiment, read_toml(path), str(path)), "arms")


def found_beside[T: Series](path: Path, series: T, table: str) -> T:
    """With the paths of any files beside `path` that it names. `table` is the key of its arms or its players."""
    if str(path.parent.resolve()) not in sys.path:
        sys.path.append(str(path.parent.resolve()))

    def file(name: str) -> str:
        # Unlike Path.is_file, this takes any text.
        return str(path.parent / name) if os.path.isfile(path.parent / name) else name  # noqa: PTH113

    def seat(name: str) -> str:
        kind, _, script = name.partition(":")
        return f"script:{file(script.strip())}" if kind.strip().casefold() == "script" else name

    def settings(given: dict[str, Any]) -> dict[str, Any]:
        return given | {"briefing": file(str(given["briefing"]))} if "briefing" in given else given

    def located(entry: Section) -> Section:
        finders = {"seat": seat, "policy": seat, "prompt": file}
        found = {key: settings(given) if key == "set" else _map_names(finders[key], given) for key, given in entry}
        return entry.model_copy(update=found)

    entries = {name: located(entry) for name, entry in getattr(series, table).items()}
    return series.model_copy(update={"scenario": file(series.scenario), "set": settings(series.set), table: entries})


def _map_names(change: Callable[[str], str], names: Any) -> Any:
    """Apply `change` to a name, or to each name in a list or table."""
    if isinstance(names, dict):
        return {key: _map_names(change, each) for key, each in names.items()}
    return list(map(change, names)) if isinstance(names, list) else change(names)


def run_id(arm: str, seed: int, repeat: int) -> str:
    return f"{arm}/seed-{seed}" + (f"-repeat-{repeat}" if repeat > 1 else "")


def check_size(experiment: Experiment, label: str) -> None:
    if sum(len(experiment.seeds_of(arm)) for arm in experiment.arms) * experiment.repeats > MAX_RUNS:
        raise InputError(f"{label}: A sweep can have at most {MAX_RUNS:,} runs.")
    if len({name.casefold() for name in experiment.arms}) < len(experiment.arms):
        raise InputError(f"{label}: arms: Names must differ in more than letter case, since each is a folder.")


def plan_jobs(experiment: Experiment, label: str, out: Path) -> list[Job]:
    """Seed by seed, so that a sweep which stops early leaves whole pairs."""
    check_size(experiment, label)
    with errors_from(f"{label}: scenario"):
        shared = read_layers(experiment.scenario)
    with errors_from(label):
        shared += override_layers(experiment.set, "set")
        shared += override_layers({"days": experiment.days} if experiment.days else {}, "days")
    begun = [value_at(run, "arm") for run in (read_manifest(out) or {}).get("runs", ())]
    jobs: list[Job] = []
    for name, arm in experiment.arms.items():
        with errors_from(f"{label}: arms.{name}"):
            layers = [replace(layer, stored=name in begun) for layer in (*shared, *override_layers(arm.set, "set"))]
            jobs += _plan_arm(experiment, name, layers)
    places = {seed: place for place, seed in enumerate(experiment.seeds)}
    return sorted(jobs, key=lambda job: (places[job.plan.seed], job.plan.repeat))


def _plan_arm(experiment: Experiment, name: str, layers: list[Layer]) -> Iterator[Job]:
    arm, scenario = experiment.arms[name], checked_scenario(layers)
    access = Access.of(experiment.api_base, experiment.api_key_env)
    caps = Caps(budget=experiment.run_budget, timeout=experiment.timeout)
    origin = origin_of(scenario, layers)
    fields: dict[str, Any] = {}
    own: dict[str, str] = {}
    for seed in experiment.seeds_of(name):
        world = drawn(scenario, seed)
        if world is not scenario or not fields:
            choices = dict.fromkeys(world.firms, "reference") | by_firm(world, arm.seat, "seat")
            fields = seat_fields(world, choices, read_prompts(world, arm.prompt or None)) | origin
            own = {firm: seat for firm, seat in choices.items() if seats.is_user_played(seats.label(seat))}
            fields |= {"policy_hashes": policy_hashes(own), "option_hashes": option_hashes(world)}
            if "human" in fields["seats"].values():
                raise InputError("seat: A person plays one run at a time. Use `vendmarket run`.")
        for repeat in range(1, experiment.repeats + 1):
            plan = Plan(**fields, seed=seed, arm=name, repeat=repeat, caps=caps)
            yield Job(run_id(name, seed, repeat), plan, world, own, access, experiment.cost_group(name))
