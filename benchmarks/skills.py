"""What `reference` loses without each skill, over paired runs: the table in docs/topics/vending.md.

python benchmarks/skills.py SCENARIO SEEDS SKILL...
"""

import sys
from statistics import fmean

from scipy.stats import ttest_rel
from scores import scores


def main(scenario: str, seeds: range, skills: list[str]) -> None:
    whole = scores(scenario, "reference", {}, seeds)
    mean = fmean(whole)
    print(f"With every skill: {mean:,.0f}, and bankrupt on {whole.count(0)} of {len(seeds)} seeds")
    for skill in skills:
        traits = {f"skills.{skill}": False} | ({"heeds_warnings": False} if skill == "news" else {})
        without = scores(scenario, "reference", traits, seeds)
        low, high = ttest_rel(whole, without).confidence_interval()
        loss = 1 - fmean(without) / mean
        print(f"| `{skill}` | `{scenario}` | {loss:.1%} ({low / mean:.1%} to {high / mean:.1%}) |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], range(1, int(sys.argv[2]) + 1), sys.argv[3:])
