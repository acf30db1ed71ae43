"""What it costs to start: an episode of `Environment`, and the commands that describe scenarios."""

import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence

from yardstick import unit_seconds

RESETS, BATCHES = 25, 10
ROUNDS = 7


def units_a_reset(out: str | None = None) -> float:
    """In `vending`, each with a new seed, after the first. It counts every thread, and closing the episode before."""
    from vendmarket.harness import Environment

    means = []
    with Environment("vending", out=out) as env:
        env.reset(seed=0)
        for batch in range(BATCHES):
            started = time.process_time()
            for seed in range(1, RESETS + 1):
                env.reset(seed=batch * RESETS + seed)
            means.append((time.process_time() - started) / RESETS / unit_seconds(rounds=5, repeats=2_000))
    # Not the median, which would leave out the rare collections of garbage.
    return statistics.fmean(means)


def seconds_of(commands: Sequence[str]) -> dict[str, float]:
    """The median CPU time of each command's process. They take turns, after a round that compiles their modules."""
    rounds = [[_seconds(words) for words in commands] for _ in range(1 + ROUNDS)]
    return dict(zip(commands, map(statistics.median, zip(*rounds[1:], strict=True)), strict=True))


def _seconds(words: str) -> float:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "vendmarket.harness", *words.split()]
    subprocess.run(command, env=environment, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
