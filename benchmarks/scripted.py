"""What a run costs with every firm scripted, validation on and the log written. Each run has a process to itself."""

import json
import resource
import statistics
import tempfile
import time
import tomllib
from concurrent.futures import ProcessPoolExecutor
from importlib.resources import files
from itertools import cycle
from multiprocessing import get_context
from typing import Any, NamedTuple

from yardstick import unit_seconds

from vendmarket import harness

SEEDS = (1, 2, 3)


class Cost(NamedTuple):
    units: float
    """CPU from the end of day 1, which holds the start-up, to the stored result."""
    units_a_call: float
    units_a_day: float
    megabytes: float
    """The peak of the whole process."""


def cost(scenario: str, days: int | None = None, settings: dict[str, Any] | None = None, rounds: int = 1) -> Cost:
    """The median over the seeds, of each seed's median over `rounds` runs. On a shared machine, one can be 5% off."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        costs = [pool.submit(_cost_here, scenario, seed, days, settings or {}).result() for seed in SEEDS * rounds]
    return _median([_median(costs[place :: len(SEEDS)]) for place in range(len(SEEDS))])


def _median(costs: list[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def crowd(operators: int, suppliers: int) -> dict[str, Any]:
    """Settings that fill `vending` with copies of its firms, with customers and producers in proportion."""
    world = tomllib.loads((files("vendmarket.scenarios") / "worlds/vending.toml").read_text(encoding="utf-8"))
    growth = operators // 3
    settings: dict[str, Any] = {
        f"demand.sites.{name}.customers": site["customers"] * growth for name, site in world["demand"]["sites"].items()
    }
    for role, wanted in (("operator", operators), ("supplier", suppliers), ("producer", 2 * growth)):
        originals = {id: firm for id, firm in world["firms"].items() if firm["role"] == role}
        for number, id in zip(range(len(originals), wanted), cycle(originals), strict=False):
            firm = originals[id]
            settings[f"firms.{id}_{number}"] = firm | {
                "name": f"{firm['name']} {number}",
                "address": f"{number}.{firm['address']}",
                "outlets": {f"{name}_{number}": outlet for name, outlet in firm.get("outlets", {}).items()},
            }
    return settings


class _Meter:
    """Counts CPU time in units. It times the unit again every 50 ms, since a shared machine's speed drifts."""

    def __init__(self) -> None:
        self.units = 0.0
        self._since: float | None = None

    def each_night(self, _: object) -> None:
        if self._since is None:
            self._since = time.process_time()
        elif time.process_time() - self._since > 0.05:
            self.count()

    def count(self) -> None:
        self.units += (time.process_time() - self._since) / unit_seconds(rounds=3, repeats=500)
        self._since = time.process_time()


def _cost_here(scenario: str, seed: int, days: int | None, settings: dict[str, Any]) -> Cost:
    meter = _Meter()
    with tempfile.TemporaryDirectory() as folder:
        result = harness.run(scenario, seed=seed, days=days, set=settings, out=folder, on_progress=meter.each_night)
        meter.count()
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        assert result.status == "completed", f"{scenario} ended early on seed {seed}, so its cost would be too low"
        with (result.path / "events.jsonl").open("rb") as log:
            calls = sum(event["type"] == "action" and event["day"] > 1 for event in map(json.loads, log))
    return Cost(meter.units, meter.units / calls, meter.units / (result.days_played - 1), megabytes)
