"""What `reference` loses without each skill, over paired runs: the table in docs/vending.md.

python benchmarks/skills.py vending | vending-year
"""

import sys
from statistics import fmean

from scipy.stats import ttest_rel
from scores import scores

SEEDS = range(1, 21)
SKILLS = {
    "vending": ("prices", "range", "logistics", "news"),
    "vending-year": ("drift", "leases", "machines", "loans"),
}


def main(scenario: str) -> None:
    whole = scores(scenario, "reference", {}, SEEDS)
    mean = fmean(whole)
    print(f"With every skill: {mean:,.0f}, and bankrupt on {whole.count(0)} of {len(SEEDS)} seeds")
    for skill in SKILLS[scenario]:
        traits = {f"skills.{skill}": False} | ({"heeds_warnings": False} if skill == "news" else {})
        without = scores(scenario, "reference", traits, SEEDS)
        low, high = ttest_rel(whole, without).confidence_interval()
        loss = 1 - fmean(without) / mean
        print(f"| `{skill}` | `{scenario}` | {loss:.1%} ({low / mean:.1%} to {high / mean:.1%}) |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
