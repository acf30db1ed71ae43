"""A scenario that is read and checked once, and can then be drawn for many seeds."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...scenarios import Scenario, drawn
from ...scenarios.drawing import drawn_again
from .fingerprints import origin_of
from .scenario import checked_scenario, scenario_layers


class LoadedScenario:
    def __init__(self, source: str | Path, days: int | None, settings: Mapping[str, Any] | None) -> None:
        layers = scenario_layers(source, days, settings)
        self._scenario = checked_scenario(layers)
        self.origin = origin_of(self._scenario, layers)
        self._world: Scenario | None = None

    def drawn(self, seed: int) -> Scenario:
        self._world = drawn_again(self._scenario, seed, self._world) if self._world else drawn(self._scenario, seed)
        return self._world
