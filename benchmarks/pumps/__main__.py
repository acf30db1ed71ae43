"""Search for ways to drain a rule-based firm or the bank. The exit code is 1 if one gains over 5%.

python benchmarks/pumps [SCENARIO...] [--role ROLE] [--tries N] [--seed N]
"""

import argparse
import os
import sys
from pathlib import Path

# Threads only slow down the small matrices of the mail reader.
os.environ.setdefault("OMP_NUM_THREADS", "1")
sys.path[0] = str(Path(__file__).parents[1])

from pumps.search import SETTINGS, replay, search  # noqa: E402

LIMIT = 0.05

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=f"Default: {', '.join(SETTINGS)}.")
parser.add_argument("--role", help="Only against this kind of firm.")
parser.add_argument("--tries", type=int, default=100, help="Sequences to try against each kind of firm.")
parser.add_argument("--seed", type=int, default=1, choices=range(1, 99), metavar="N", help="From 1 to 98.")
given = parser.parse_args()
if unknown := [name for name in given.scenarios if name not in SETTINGS]:
    parser.error(f"{unknown[0]} is not one of {', '.join(SETTINGS)}")
settings = [SETTINGS[name] for name in given.scenarios or SETTINGS]
searches = [(setting, role) for setting in settings for role in setting.roles if given.role in (None, role)]
if not searches or given.tries < 1:
    parser.error("there is nothing to search: check --role and --tries")

found = False
for setting, role in searches:
    moves = search(SETTINGS[setting.searched_in or setting.name], role, given.tries, given.seed)
    honest, gain = replay(setting, moves)
    found |= gain > LIMIT
    print(f"{setting.name}, against {role}: {gain:+.1%} on honest play's {honest:,.0f}")
    print(*(f"    {move}" for move in moves), sep="\n", flush=True)
sys.exit(found)
