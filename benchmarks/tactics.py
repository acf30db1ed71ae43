"""What each way of dealing with a supplier gains in `vending-easy`, over paired runs on seeds 1 to 10.

python benchmarks/tactics.py
"""

import sys
from pathlib import Path
from statistics import fmean

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.tactics import COSTLY, PAYING, gains, interval

if __name__ == "__main__":
    print("| Tactic | Mean gain | 95% interval | Seeds that gain |\n|---|---|---|---|")
    for tactic in PAYING | COSTLY:
        found = gains(tactic)
        low, high = interval(found)
        print(f"| {tactic} | {fmean(found):+.0f} | {low:+.0f} to {high:+.0f} | {sum(gain > 0 for gain in found)} |")
