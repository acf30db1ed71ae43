"""What each way of dealing with a supplier gains in `vending`, over paired runs on seeds 1 to 10.

python benchmarks/tactics.py [WORD]
"""

import sys
from pathlib import Path
from statistics import fmean

from scipy import stats

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.tactics import TRIALS, gains

if __name__ == "__main__":
    print("| Tactic | Mean gain | 95% interval | Seeds that gain |\n|---|---|---|---|")
    for trial in [name for name in TRIALS if all(word in name for word in sys.argv[1:])]:
        found = gains(trial, range(1, 11))
        low, high = stats.ttest_1samp(found, 0).confidence_interval()
        print(f"| {trial} | {fmean(found):+.0f} | {low:+.0f} to {high:+.0f} | {sum(gain > 0 for gain in found)} |")
