"""How often each detector finds a planted fault on time, and how often `reference` gets a finding.

python benchmarks/detectors.py [planted | reference] [--keep DIR]
"""

import argparse
import random
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from vendmarket.analysis.diagnosis import diagnose
from vendmarket.analysis.findings import NAMES
from vendmarket.harness import run

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))

PLANTED_RUNS, REFERENCE_RUNS = 10, 20
DAYS, STARTS, TOLERANCE = 40, (6, 22), 3


def planted(folder: Path) -> bool:
    from support.faults import plant

    passed = True
    for name in NAMES:
        errors: list[int | None] = []
        for seed in range(1, PLANTED_RUNS + 1):
            out = folder / name / str(seed)
            began = plant(name, random.Random(f"{name} {seed}").randint(*STARTS), seed, DAYS, out)
            days = [finding.day for finding in diagnose(out).findings if finding.finding == name]
            errors.append(days[0] - began if days and began else None)
        hits = sum(error is not None and abs(error) <= TOLERANCE for error in errors)
        print(f"{name}: {hits} of {PLANTED_RUNS}; days late: {errors}", flush=True)
        passed &= hits >= 0.9 * PLANTED_RUNS
    return passed


def reference(folder: Path) -> bool:
    passed = True
    for scenario in sorted(file.stem for file in (ROOT / "scenarios" / "worlds").glob("*.toml")):
        excepted = {"ignored_refunds"} if scenario.startswith("prosus") else set()
        kinds: Counter[str] = Counter()
        flagged = 0
        for seed in range(1, REFERENCE_RUNS + 1):
            out = folder / scenario / str(seed)
            if not (out / "result.json").exists():
                run(scenario, seed=seed, out=out)
            found = {finding.finding for finding in diagnose(out).findings}
            kinds.update(found)
            flagged += bool(found - excepted)
        print(f"{scenario}: {flagged} of {REFERENCE_RUNS} flagged; all findings: {dict(kinds)}", flush=True)
        passed &= flagged <= REFERENCE_RUNS / 20
    return passed


if __name__ == "__main__":
    checks = {"planted": planted, "reference": reference}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", nargs="?", choices=checks)
    parser.add_argument("--keep", type=Path, help="Keep the reference runs here, and reuse those that are there.")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folders = {"planted": Path(scratch), "reference": given.keep or Path(scratch)}
        results = [check(folders[name]) for name, check in checks.items() if given.check in (None, name)]
    sys.exit(0 if all(results) else 1)
