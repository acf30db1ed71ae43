"""Fuzz the readers of a run folder: damage one file of the format-1 fixture, then load, verify, resume or fork it.

Each must work or raise InputError. Damaged events beside a result must never give other figures.
"""

import json
import random
import shutil
import tempfile
from pathlib import Path
from unittest.mock import patch

from odd import reshape
from runner import fuzz, mutate

from vendmarket.analysis import load
from vendmarket.analysis.frames import FRAME_NAMES
from vendmarket.harness import InputError, fork, resume, verify
from vendmarket.harness.models import provider

FIXTURE = Path(__file__).parents[2] / "tests/fixtures/format-1"
FILES = {path.name: path.read_text() for path in FIXTURE.iterdir()}
DAILY = load(FIXTURE).daily.drop(columns=["run_id", "idle", "forced"])
WAIT = {"choices": [{"message": {"tool_calls": [{"function": {"name": "wait_for_next_day"}}]}}]}


def damaged(name: str, piece: str, rng: random.Random) -> str:
    records = FILES[name].splitlines(keepends=True) if name.endswith(".jsonl") else [FILES[name]]
    index, chance = rng.randrange(len(records)), rng.random()
    if chance < 0.6:
        reshape(data := json.loads(records[index]), rng)
        records[index] = json.dumps(data, separators=(",", ":")) + "\n"
    elif chance < 0.9:
        records[index] = mutate(records[index], rng, [piece])
    else:
        records[index : index + rng.choice((1, 2, 1000))] = rng.choices(records, k=rng.randrange(3))
    return "".join(records)


def read(piece: str) -> None:
    rng = random.Random(piece.encode(errors="replace"))
    name, finished = rng.choice(sorted(FILES)), rng.random() < 0.4
    with tempfile.TemporaryDirectory() as scratch, patch.object(provider, "send", lambda *_: (WAIT, None)):
        folder = shutil.copytree(FIXTURE, Path(scratch, "run"))
        (folder / name).write_bytes(damaged(name, piece, rng).encode(errors="surrogatepass"))
        if not finished and name != "result.json":
            (folder / "result.json").unlink()
        match rng.choice(("load", "load", "verify", "resume", "fork")):
            case "load":
                frames = load(folder)
                for frame in FRAME_NAMES:
                    getattr(frames, frame)
                assert not finished or name != "events.jsonl" or frames.daily[DAILY.columns].equals(DAILY)
            case "verify":
                verify(folder)
            case "resume":
                resume(folder, api_base="http://127.0.0.1:9")
            case _:
                fork(folder, 3, "idle", out=Path(scratch, "fork"))


if __name__ == "__main__":
    fuzz(read, ['"day":2,', "[1,2]", "\r\n", "\0" * 50, "}\n{"], allowed=(InputError,), slow=5)
