"""The figures of docs/topics/baselines.md: python benchmarks/ladder.py SCENARIO SEEDS"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import fmean

from vendmarket.harness.ladder import baselines
from vendmarket.harness.plan.scenario import load_scenario
from vendmarket.scenarios import drawn


def ladder(name: str, seed: int) -> dict[str, float]:
    """The rungs that the scenario has."""
    scores = baselines(drawn(load_scenario(name), seed), seed)["scores"]
    print(seed, scores, flush=True)
    return {rung: score for rung, score in scores.items() if score is not None}


def main(name: str, seeds: int) -> None:
    with ProcessPoolExecutor() as pool:
        ladders = list(pool.map(partial(ladder, name), range(1, seeds + 1)))
    means = {rung: fmean(each[rung] for each in ladders) for rung in ladders[0]}
    for rung, mean in means.items():
        print(
            f"{rung}: {mean:,.0f}, or {(mean - means['idle']) / (means['oracle'] - means['idle']):.0%} of oracle's gain"
        )
    print("Seeds on which a policy passed the ceiling:", sum(max(each.values()) > each["ceiling"] for each in ladders))
    print("Least lead of reference over idle:", round(min(each["reference"] - each["idle"] for each in ladders), 2))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
