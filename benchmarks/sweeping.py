"""How much faster a sweep is on two workers than on one. It measures wall time, so it needs two idle cores."""

import statistics
import tempfile
import time
from pathlib import Path

SECONDS_ON_ONE_WORKER = 20


def wall_time(runs: int, workers: int) -> float:
    """Of the whole call, with planning and the workers' start-up, for scripted 30-day runs of `vending`."""
    from vendmarket.harness import sweep

    with tempfile.TemporaryDirectory() as folder:
        experiment = Path(folder, "experiment.toml")
        experiment.write_text(f'scenario = "vending"\nseeds = "1-{runs}"\ndays = 30\narms.reference = {{}}')
        started = time.monotonic()
        result = sweep(experiment, Path(folder, "out"), workers=workers)
        seconds = time.monotonic() - started
    assert result.finished
    return seconds


def runs_to_play() -> int:
    """As many as keep one worker busy for the same time on any machine."""
    from vendmarket.harness import run

    seconds = []
    for seed in range(1, 5):
        with tempfile.TemporaryDirectory() as folder:
            started = time.process_time()
            run("vending", seed=seed, days=30, out=folder)
            seconds.append(time.process_time() - started)
    return 2 * round(SECONDS_ON_ONE_WORKER / min(seconds) / 2)


def speedups() -> list[float]:
    """Of five pairs of sweeps, since a shared machine does not always give both cores in full."""
    runs = runs_to_play()
    return [wall_time(runs, workers=1) / wall_time(runs, workers=2) for _ in range(5)]


if __name__ == "__main__":
    print(f"two workers play {statistics.median(speedups()):.2f} times as many runs a second as one")
