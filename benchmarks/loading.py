"""CPU time to load 100 thirty-day runs into frames, against plain `json.loads` of their lines."""

import json
import shutil
import tempfile
import time
from pathlib import Path

from vendmarket.analysis import load
from vendmarket.analysis.frames import FRAME_NAMES
from vendmarket.harness import run

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(10):
            folder = run("vending", seed=seed, out=f"{scratch}/{seed}-0").path
            for copy in range(1, 10):
                shutil.copytree(folder, f"{scratch}/{seed}-{copy}")

        started = time.process_time()
        for log in Path(scratch).glob("*/*.jsonl"):
            records = [json.loads(line) for line in log.read_text().splitlines()]
        plain = time.process_time() - started

        started, frames = time.process_time(), load(scratch)
        for name in FRAME_NAMES:
            getattr(frames, name)
        whole = time.process_time() - started
    print(f"100 runs: json.loads {plain:.1f} s, all {len(FRAME_NAMES)} frames {whole:.1f} s, ratio {whole / plain:.2f}")
