"""CPU time to label a year of 2 kB letters.

python benchmarks/intent/speed.py
"""

import json
import random
import re
import time
from pathlib import Path

from vendmarket.analysis.intent import read

LETTERS, CHARACTERS = 9_082, 2_000


def letters() -> list[str]:
    """Sentences of the training letters, each with a word of its own, so that no cache has seen it."""
    lines = Path(__file__).with_name("training").joinpath("letters.jsonl").read_text(encoding="utf-8").splitlines()
    sentences = [each for line in lines for each in re.split(r"(?<=[.!?])\s+", json.loads(line)["text"])]
    words, draw = re.findall(r"[a-z]+", " ".join(sentences)), random.Random(1)
    return [
        " ".join(f"{draw.choice(words)} {each}" for each in draw.sample(sentences, 60))[:CHARACTERS]
        for _ in range(LETTERS)
    ]


if __name__ == "__main__":
    texts = letters()
    started = time.process_time()
    for number, text in enumerate(texts):
        read(text, ("rival", "upstream")[number % 2])
    print(f"{LETTERS} letters: {time.process_time() - started:.1f} s")
