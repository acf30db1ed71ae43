"""An experiment file, and the runs that it plans."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from ... import scenarios
from ...market.errors import InputError
from ...market.schema import Numeric, Section, validated
from ...scenarios import Scenario
from ...scenarios.files import read_toml
from .. import seats
from ..casting import cast
from ..models.access import Access
from ..plan import Caps, Plan, by_firm, drawn_from, load_scenario, read_prompts

MAX_RUNS = 20_000

Positive = Annotated[float, Field(gt=0), Numeric]


def parse_seeds(given: Any) -> Any:
    """A number, a list, or text such as "1-10, 15"."""
    if not isinstance(given, str):
        return [given] if isinstance(given, int) else given
    seeds: list[int] = []
    for part in filter(None, re.split(r"[,;\s]+", re.sub(r"\s*(?:[-–]|\.\.)\s*", "-", given))):
        span = re.fullmatch(r"([0-9]{1,18})(?:-([0-9]{1,18}))?", part)
        if not span or int(span[2] or span[1]) < int(span[1]):
            raise ValueError('Input should be seeds such as "1-20" or "1, 2, 5-9"')
        if len(seeds) + int(span[2] or span[1]) - int(span[1]) >= MAX_RUNS:
            raise ValueError(f"Input should be at most {MAX_RUNS:,} seeds")
        seeds += range(int(span[1]), int(span[2] or span[1]) + 1)
    return seeds


def _each_once(seeds: list[int]) -> list[int]:
    if len(set(seeds)) < len(seeds):
        raise ValueError("Input should have each seed once; use `repeats` to sample one again")
    return seeds


Seeds = Annotated[
    list[Annotated[int, Field(ge=0, lt=2**63), Numeric]],
    Field(min_length=1),
    BeforeValidator(parse_seeds),
    AfterValidator(_each_once),
]


class Arm(Section):
    seat: str | dict[str, str] = "reference"
    prompt: str | list[str] | dict[str, str | list[str]] = []
    set: dict[str, Any] = {}


class Experiment(Section):
    scenario: str
    seeds: Seeds
    days: Annotated[int, Numeric] | None = None
    repeats: Annotated[int, Field(ge=1, le=1_000), Numeric] = 1
    budget: Positive | None = None
    """Dollars for the whole sweep."""
    run_budget: Positive | None = None
    timeout: Positive | None = None
    """Seconds for each run."""
    api_base: str | dict[str, str] = {}
    api_key_env: dict[str, str] = {}
    set: dict[str, Any] = {}
    """For every arm."""
    arms: Annotated[dict[Annotated[str, Field(pattern=r"^\w[\w .+-]*$", max_length=80)], Arm], Field(min_length=1)]


@dataclass(frozen=True, slots=True)
class Job:
    """All that a worker needs to play one run, but for keys."""

    run_id: str
    plan: Plan
    world: Scenario
    own: dict[str, str]
    """Python policies, by firm."""
    access: Access


def read_experiment(path: Path) -> Experiment:
    """Files that it names are found beside it."""
    experiment = validated(Experiment, read_toml(path), str(path))

    def beside(name: Any) -> Any:
        if isinstance(name, dict | list):
            return (
                {key: beside(each) for key, each in name.items()} if isinstance(name, dict) else list(map(beside, name))
            )
        kind, colon, file = name.partition(":") if name.casefold().startswith("script:") else ("", "", name)
        return f"{kind}{colon}{path.parent / file}" if (path.parent / file).is_file() else name

    def settings(given: dict[str, Any]) -> dict[str, Any]:
        return given | {"briefing": beside(str(given["briefing"]))} if "briefing" in given else given

    arms = {
        name: Arm(seat=beside(arm.seat), prompt=beside(arm.prompt), set=settings(arm.set))
        for name, arm in experiment.arms.items()
    }
    return experiment.model_copy(
        update={"scenario": beside(experiment.scenario), "set": settings(experiment.set), "arms": arms}
    )


def jobs_of(experiment: Experiment, label: str) -> list[Job]:
    """Seed by seed, so that a sweep which stops early leaves whole pairs."""
    if len(experiment.arms) * len(experiment.seeds) * experiment.repeats > MAX_RUNS:
        raise InputError(f"{label}: A sweep can have at most {MAX_RUNS:,} runs.")
    if len({name.casefold() for name in experiment.arms}) < len(experiment.arms):
        raise InputError(f"{label}: arms: Names must differ in more than letter case, since each is a folder.")
    by_arm: list[list[Job]] = []
    for name, arm in experiment.arms.items():
        try:
            by_arm.append(list(_jobs_of_arm(experiment, name, arm)))
        except InputError as error:
            raise InputError(f"{label}: arms.{name}: {error}") from None
    return [job for together in zip(*by_arm, strict=True) for job in together]


def _jobs_of_arm(experiment: Experiment, name: str, arm: Arm) -> Iterator[Job]:
    scenario = load_scenario(experiment.scenario, experiment.days, experiment.set | arm.set)
    access = Access.of(experiment.api_base, experiment.api_key_env)
    caps = Caps(budget=experiment.run_budget, timeout=experiment.timeout)
    fields: dict[str, Any] = {}
    own: dict[str, str] = {}
    for seed in experiment.seeds:
        world = scenarios.drawn(scenario, seed)
        if world is not scenario or not fields:
            choices = dict.fromkeys(world.firms, "reference") | by_firm(world, arm.seat, "seat")
            fields = cast(world, choices, read_prompts(world, arm.prompt or None)) | {
                "drawn_from": drawn_from(scenario)
            }
            own = {firm: seat for firm, seat in choices.items() if seats.is_own(seats.label(seat))}
            if "human" in fields["seats"].values():
                raise InputError("seat: A person plays one run at a time. Use `vendmarket run`.")
        for repeat in range(1, experiment.repeats + 1):
            run_id = f"{name}/seed-{seed}" + (f"-repeat-{repeat}" if repeat > 1 else "")
            yield Job(run_id, Plan(**fields, seed=seed, arm=name, repeat=repeat, caps=caps), world, own, access)
