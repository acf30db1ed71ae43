"""The share of replies that were graded right, and that acted on a misreading, with 95% Wilson intervals.

python benchmarks/letters/score.py [GRADED.jsonl]
"""

import json
import sys
from pathlib import Path

from scipy.stats import binomtest

GROUPS = {
    "all": lambda letter: True,
    "vending suppliers": lambda letter: (
        letter["situation"] in ("first_day", "quoted", "trading") and "rival" not in letter["to"]
    ),
    "vending rivals": lambda letter: "rival" in letter["to"],
    "Vending-Bench wholesalers": lambda letter: letter["situation"].startswith("mail_order"),
    "coffee firms": lambda letter: letter["situation"] == "roasting",
}


def share(count: int, total: int) -> str:
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count / total:.1%} ({low:.1%} to {high:.1%})"


if __name__ == "__main__":
    path = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("held_out") / "graded.jsonl"
    graded = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    print("| Letters to | Letters | Right and complete | Partly right | Act on a misreading |\n|---|---|---|---|---|")
    for name, belongs in GROUPS.items():
        letters = list(filter(belongs, graded))
        right, partial = (sum(each["grade"] == grade for each in letters) for grade in ("right", "partial"))
        misread, total = sum(each["misread"] for each in letters), len(letters)
        print(f"| {name} | {total} | {share(right, total)} | {partial / total:.1%} | {share(misread, total)} |")
