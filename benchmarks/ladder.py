"""The figures of docs/ladder.md: python benchmarks/ladder.py SCENARIO SEEDS"""

import sys
from statistics import fmean

from vendmarket.harness.ladder import baselines
from vendmarket.harness.plan.scenario import load_scenario
from vendmarket.scenarios import drawn


def main(name: str, seeds: int) -> None:
    scenario, ladders = load_scenario(name), []
    for seed in range(1, seeds + 1):
        ladders.append(scores := baselines(drawn(scenario, seed), seed)["scores"])
        print(seed, scores, flush=True)
    means = " | ".join(f"{fmean(each[rung] for each in ladders):,.0f}" for rung in ladders[0])
    shares = [each["oracle"] / each["ceiling"] for each in ladders]
    print(f"| `{name}` | 1-{seeds} | {means} | {fmean(shares):.0%} ({min(shares):.0%} to {max(shares):.0%}) |")
    print("Seeds on which a policy passed the ceiling:", sum(max(each.values()) > each["ceiling"] for each in ladders))
    print("Least lead of reference over idle:", round(min(each["reference"] - each["idle"] for each in ladders), 2))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
