"""Scores of shipped policies over many seeds, played in several processes."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

from vendmarket.harness.episode.scripted import scripted_market
from vendmarket.harness.plan.scenario import load_scenario
from vendmarket.scenarios import drawn


def scores(scenario: str, policy: str, traits: dict[str, Any], seeds: range) -> list[float]:
    """`traits` are the evaluated firm's, by dotted key."""
    with ProcessPoolExecutor() as pool:
        return list(pool.map(partial(_score, scenario, policy, traits), seeds))


def _score(scenario: str, policy: str, traits: dict[str, Any], seed: int) -> float:
    world = load_scenario(scenario, settings={f"firms.operator.traits.{key}": each for key, each in traits.items()})
    market = scripted_market(drawn(world, seed), seed, {"operator": policy})
    while market.running:
        market.step()
        market.drain()
    return market.score(market.firms["operator"]) / 100
