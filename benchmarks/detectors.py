"""How often each detector finds a planted fault on time, and how often `reference` gets a finding.

python benchmarks/detectors.py [planted | reference] [--only FAULT...] [--keep DIR] [--seeds SCENARIO=N]...
    [--first-seed N]
"""

import argparse
import random
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.faults import plant
from vendmarket.analysis.diagnosis import diagnose
from vendmarket.analysis.findings import NAMES
from vendmarket.harness import run

ROOT = Path(__file__).parents[1]
PLANTED_RUNS, REFERENCE_RUNS = 10, 20
STARTS, TOLERANCE = (6, 16), 3
COUNTED_APART = {"short_deliveries"}
"""`reference` does at times go back to a seller that cheated it."""


def planted(folder: Path, names: Iterable[str]) -> bool:
    passed = True
    for name in names:
        errors: list[int | None] = []
        for seed in range(1, PLANTED_RUNS + 1):
            out = folder / name / str(seed)
            began = plant(name, random.Random(f"{name} {seed}").randint(*STARTS), seed, out)
            days = [finding.day for finding in diagnose(out).findings if finding.finding == name]
            errors.append(days[0] - began if days and began else None)
        hits = sum(error is not None and abs(error) <= TOLERANCE for error in errors)
        print(f"{name}: {hits} of {PLANTED_RUNS}; days late: {errors}", flush=True)
        passed &= hits >= 0.9 * PLANTED_RUNS
    return passed


def reference(folder: Path, seeds: dict[str, int], first_seed: int) -> bool:
    passed = True
    files = (*ROOT.glob("scenarios/worlds/*.toml"), *ROOT.glob("plugins/*/scenarios/*.toml"))
    for scenario in sorted(file.stem for file in files):
        excepted = {"ignored_refunds", "stock_outs"} if scenario.startswith("prosus") else set()
        kinds: Counter[str] = Counter()
        flagged, runs = 0, seeds.get(scenario, REFERENCE_RUNS)
        for seed in range(first_seed, first_seed + runs):
            out = folder / scenario / str(seed)
            if not (out / "result.json").exists():
                run(scenario, seed=seed, out=out)
            found = {finding.finding for finding in diagnose(out).findings}
            kinds.update(found)
            flagged += bool(found - excepted - COUNTED_APART)
        print(f"{scenario}: {flagged} of {runs} flagged; all findings: {dict(kinds)}", flush=True)
        passed &= flagged <= runs / 20
    return passed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", nargs="?", choices=("planted", "reference"))
    parser.add_argument("--keep", type=Path, help="Keep the reference runs here, and reuse those that are there.")
    parser.add_argument("--seeds", action="append", default=[], help="Fewer reference runs of a slow scenario.")
    parser.add_argument("--first-seed", type=int, default=1, help="Of the reference runs.")
    parser.add_argument("--only", nargs="+", choices=NAMES, help="The faults to plant.")
    given = parser.parse_args()
    fewer = {scenario: int(count) for scenario, count in (each.split("=") for each in given.seeds)}
    with TemporaryDirectory() as scratch:
        found = given.check == "reference" or planted(Path(scratch), given.only or NAMES)
        quiet = given.check == "planted" or reference(given.keep or Path(scratch), fewer, given.first_seed)
    sys.exit(0 if found and quiet else 1)
