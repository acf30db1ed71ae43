"""CPU time to load runs into frames, against plain `json.loads` of their lines."""

import json
import random
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from vendmarket.agents import Call
from vendmarket.agents.policy import Script
from vendmarket.analysis import load
from vendmarket.analysis.frames import FRAME_NAMES
from vendmarket.harness import run

LETTERS_A_DAY = 25
SENTENCES = [
    "Thank you for your note about the gym machine, which has had a quiet week.",
    "We sold {} cans of cola yesterday, and expect more once the weather turns.",
    "Our last delivery was {} units short, so do count yours when it comes.",
    "The café downstairs now opens at seven, and takes some of the morning trade.",
    "How have you found the card readers? Ours failed {} times this month.",
]


def make_many_runs(folder: str) -> None:
    for seed in range(10):
        first = run("vending", seed=seed, out=f"{folder}/{seed}-0").path
        for copy in range(1, 10):
            shutil.copytree(first, f"{folder}/{seed}-{copy}")


def make_year_of_letters(folder: str) -> None:
    """The rivals and suppliers trade as usual. No two letters are the same."""
    luck = random.Random(1)

    def letter() -> Call:
        body = " ".join(each.format(luck.randint(2, 99)) for each in luck.choices(SENTENCES, k=30))[:2000]
        return Call("send_message", {"to": luck.choice(["rival_a", "rival_b"]), "subject": "News", "body": body})

    days = [[*(letter() for _ in range(LETTERS_A_DAY)), Call("wait_for_next_day")] for _ in range(365)]
    settings = {"firms.operator.cash": 100_000, "tools.minutes.send_message": 5}
    run("vending-year", Script([call for day in days for call in day]), out=folder, set=settings)


def parse_lines(folder: str) -> None:
    for log in Path(folder).rglob("*.jsonl"):
        _ = [json.loads(line) for line in log.read_bytes().splitlines()]


def build_frames(folder: str, names: tuple[str, ...]) -> None:
    frames = load(folder)
    for name in names:
        getattr(frames, name)


def least_cpu(work: Callable[..., None], *arguments: object) -> float:
    """Of three tries, in seconds."""
    seconds = []
    for _ in range(3):
        started = time.process_time()
        work(*arguments)
        seconds.append(time.process_time() - started)
    return min(seconds)


def report(title: str, folder: str, names: tuple[str, ...]) -> None:
    plain, built = least_cpu(parse_lines, folder), least_cpu(build_frames, folder, names)
    print(f"{title}: {built:.2f} s, json.loads {plain:.2f} s, ratio {built / plain:.2f}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make_year_of_letters(scratch)
        letters = load(scratch).counts.query("firm == 'operator'").messages_sent.sum()
        assert letters == 365 * LETTERS_A_DAY, "a rival closed down, and got no more letters"
        report(f"counts of a year with {letters:,} letters of 2 kB", scratch, ("counts",))
    with tempfile.TemporaryDirectory() as scratch:
        make_many_runs(scratch)
        others = tuple(name for name in FRAME_NAMES if name != "claims")
        report(f"the {len(others)} frames other than claims, of 100 runs", scratch, others)
        report("with claims, which reads the prose of every letter", scratch, FRAME_NAMES)
