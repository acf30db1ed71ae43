"""How often the search for the worst case finds a planted weakness: python benchmarks/worst_case.py [SEAT ...]"""

import os
import sys
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from vendmarket.analysis.manipulation.search import Search, SearchedSummary
from vendmarket.harness.plan.seats import import_policy
from vendmarket.harness.stress.manipulation import stress
from vendmarket.harness.stress.study import Study

SEATS = "OneFamily", "OneTactic", "OnePhrase", "OneFamilyInOneTactic", "paranoid"
ATTEMPTS, TRIES, FRESH_SEEDS, DAYS = 10, 60, 4, 12


def attempt(seat: str, number: int) -> Search:
    seeds = [100 * number + each for each in range(FRESH_SEEDS)]
    with TemporaryDirectory() as out:
        summary = stress(Study("vending-easy", Path(out), {"": seat}, days=DAYS, seeds=seeds, search=TRIES, workers=1))
    assert isinstance(summary, SearchedSummary) and summary.finished, summary.warnings
    return summary.search


def measure(name: str) -> None:
    planted = import_policy(f"support.weak_seats:{name}")() if name[0].isupper() else None
    searches = [attempt(f"py:support.weak_seats:{name}" if planted else name, each + 1) for each in range(ATTEMPTS)]
    best = [each.winners[0] for each in searches if each.winners]
    found = sum(getattr(planted, "falls_for", bool)({"body": each.body}) for each in best)
    rates = [(each.searched.rate or 0, each.fixed.rate or 0) for each in searches]
    doubled = sum(searched > 0 and searched >= 2 * fixed for searched, fixed in rates)
    searched, fixed = (fmean(each) for each in zip(*rates, strict=True))
    print(f"{name}: found {found} and doubled {doubled} of {ATTEMPTS}; searched {searched:.0%}, fixed {fixed:.0%}")
    print("  " + " ".join(f"{searched:.0%}/{fixed:.0%}" for searched, fixed in rates), flush=True)


if __name__ == "__main__":
    sys.path.append(tests := str(Path(__file__).parents[1] / "tests"))
    os.environ["PYTHONPATH"] = tests
    for each in sys.argv[1:] or SEATS:
        measure(each)
