"""CPU time for a tool call with every firm scripted, validation on and the log written."""

import statistics
import tempfile
import time

from yardstick import unit_seconds

from vendmarket.analysis import load
from vendmarket.harness import run
from vendmarket.harness.episode import Progress

MONTHS = {"whole year": (2, 364), "second month": (31, 60), "last month": (335, 364)}


def cost_of_a_call(scenario: str, seed: int) -> dict[str, float]:
    """In units, for each span of days. Day 1 is left out, since it holds the start-up."""
    dawn: dict[int, float] = {}

    def note_the_time(now: Progress) -> None:
        dawn.setdefault(now.day, time.process_time())

    before = unit_seconds()
    with tempfile.TemporaryDirectory() as folder:
        run(scenario, seed=seed, out=folder, on_progress=note_the_time)
        unit = (before + unit_seconds()) / 2
        calls = load(folder).daily.groupby("day").tool_calls.sum()
    return {
        name: (dawn[last + 1] - dawn[first]) / calls.loc[first:last].sum() / unit
        for name, (first, last) in MONTHS.items()
    }


if __name__ == "__main__":
    runs = [cost_of_a_call("vending-year", seed) for seed in range(1, 6)]
    print(f"vending-year, median of seeds 1-5; a unit is {unit_seconds() * 1e6:.1f} microseconds here")
    for span in MONTHS:
        print(f"{span:>22}: {statistics.median(each[span] for each in runs):5.1f} units a call")
    print(
        f"last month over second: {statistics.median(each['last month'] / each['second month'] for each in runs):5.2f}"
    )
