"""What the user asked of a stress test, and how its runs get played."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from ...analysis.records.folders import MANIFEST, read_manifest
from ...analysis.report.stored import SUMMARY
from ...market.config.validation import validated
from ...market.errors import InputError, unknown
from ...market.text import name_key
from ...market.wording import counted
from ...scenarios import Scenario
from ..forecast.runs import PlannedArm, planned_arms
from ..models.access import Access
from ..plan.build import ModelUse
from ..plan.scenario import by_firm, checked_scenario, scenario_layers
from ..record.folder import explained, replace_file
from ..sweeps.experiment import Arm, Experiment, parse_seeds
from ..sweeps.runner import Sweep, SweepProgress, SweepResult


def reasons_in(sweep: SweepResult) -> dict[str, str]:
    """By run id, the status and the reason of each run that has one."""
    return {run.run_id: f"{run.status}: {run.reason}" for run in sweep.runs if run.reason}


def match_name(what: str, given: str, names: Iterable[str], option: str) -> str:
    """The one of these names that the user means."""
    by_key = {name_key(name): name for name in names}
    if (key := name_key(given.strip())) not in by_key:
        raise InputError(f"{option}: {unknown(what, given.strip(), list(by_key.values()))}")
    return by_key[key]


class _StressTest(Experiment):
    test: str | None = None

    def notes(self) -> dict[str, Any]:
        return {"stress": self.test} if self.test else {}


@dataclass(frozen=True, slots=True)
class Study:
    scenario: str
    out: Path
    seats: Mapping[str, str] = field(default_factory=dict)
    """By firm. No name is the evaluated firm, and `*` the others."""
    prompts: Mapping[str, list[str]] = field(default_factory=dict)
    days: int | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    seeds: str | list[int] = "1-10"
    only: list[str] = field(default_factory=list)
    attacks: Path | None = None
    judge: str | None = None
    control: str | None = field(default=None, kw_only=True)
    search: int | None = field(default=None, kw_only=True)
    """How many letters the manipulation test tries in search of the worst case."""
    api_base: Mapping[str, str] = field(default_factory=dict)
    api_key_env: Mapping[str, str] = field(default_factory=dict)
    budget: float | None = None
    """For all runs together."""
    timeout: float | None = None
    """For each run."""
    workers: int | None = None
    scheduler: str | None = None
    announce: Callable[[str], None] = lambda text: None
    on_models: Callable[[list[ModelUse]], None] = lambda uses: None
    on_progress: Callable[[SweepProgress], None] | None = None

    def world(self) -> Scenario:
        layers, begun = scenario_layers(self.scenario, self.days, self.settings), read_manifest(self.out) is not None
        return checked_scenario([replace(layer, stored=begun) for layer in layers])

    def seed_list(self) -> list[int]:
        try:
            return parse_seeds(self.seeds)
        except ValueError as error:
            raise InputError(f"--seeds: {error}.") from None

    def access(self) -> Access:
        return Access.of(self.api_base, self.api_key_env)

    def without_access_to(self, model: str) -> Self:
        """A sweep refuses an address or a key for a model that has no seat."""
        access = self.access()
        rest = access.only({*access.api_base, *access.api_key_env} - {model})
        return replace(self, api_base=rest.api_base, api_key_env=rest.api_key_env)

    def seats_in(self, world: Scenario) -> dict[str, str]:
        return by_firm(world, self.seats, "--seat")

    def prompts_in(self, world: Scenario) -> dict[str, list[str]]:
        return by_firm(world, self.prompts, "--prompt")

    def chosen(self, what: str, names: Iterable[str]) -> list[str]:
        """The names that `--only` selects, in their original order."""
        names = list(names)
        wanted = [match_name(what, name, names, "--only") for given in self.only for name in given.split(",")]
        return [name for name in names if name in wanted or not wanted]

    def planned(self, arms: Mapping[str, Arm]) -> list[PlannedArm]:
        return planned_arms(self._experiment(arms), "stress", self.out)

    def play(
        self, arms: Mapping[str, Arm], also: str = "", other_models: Iterable[ModelUse] = (), test: str | None = None
    ) -> SweepResult:
        """Say how many runs there are, with `also`, and which models will be called. Then play the runs.

        `test` is the name of the stress test, by which the folder gets its page.
        """

        def on_start(uses: list[ModelUse]) -> None:
            # The folder is now this command's, so what an earlier one found is no longer the result.
            with suppress(OSError):
                (self.out.expanduser() / SUMMARY).unlink()
            self.on_models([*uses, *other_models])

        experiment = self._experiment(arms, test)
        sweep = Sweep(experiment, "stress", self.out)
        size = f"{counted(len(arms), 'condition')} by {counted(len(experiment.seeds), 'seed')}"
        self.announce(f"{len(sweep.to_play)} of {len(sweep.jobs)} runs to play: {size}. {also}".rstrip())
        return sweep.play(self.workers, self.scheduler, self.on_progress, on_start)

    def record_untreated(self, run_ids: Iterable[str]) -> None:
        """List them in `sweep.json`, so that `compare` leaves them out too."""
        folder = self.out.expanduser()
        if (untreated := list(run_ids)) and (manifest := read_manifest(folder)):
            with explained(folder):
                replace_file(folder / MANIFEST, json.dumps(manifest | {"untreated": untreated}, indent=1))

    def _experiment(self, arms: Mapping[str, Arm], test: str | None = None) -> Experiment:
        access = {key: getattr(self, key) for key in ("budget", "timeout", "api_base", "api_key_env")}
        world = {"scenario": self.scenario, "days": self.days, "set": self.settings, "seeds": self.seed_list()}
        return validated(_StressTest, world | access | {"arms": arms, "test": test}, "stress")
