"""Fit the intent reader's weights, and measure it by leaving out one voice at a time.

python benchmarks/train_intent.py
"""

import json
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from vendmarket.analysis.intent.model import KINDS, SCALE, SCHEMES, WEIGHTS, Model, features
from vendmarket.analysis.intent.reader import BACKING, reading_by
from vendmarket.analysis.intent.rules import by_rule
from vendmarket.analysis.intent.wording import sentences

VOICES = Path(__file__).parents[1] / "tests" / "analysis" / "intent_voices"
ROUTINE = "routine"
"""Template mail and bare replies. They are too easy to count, so they are always trained on and never measured."""
PENALTY = 0.08
WRONGLY_FLAGGED = 0.05


class Example(NamedTuple):
    voice: str
    intent: str
    stance: str
    text: str
    found: dict[str, float]


def examples() -> list[Example]:
    return [
        Example(path.stem, intent, stance, text, features(sentences(text), "rival"))
        for path in sorted(VOICES.glob("*.txt"))
        for intent, stance, text in (line.split("|") for line in path.read_text(encoding="utf-8").splitlines()[1:])
    ]


def regress(inputs: sparse.csr_array, labels: list[int], classes: int) -> np.ndarray:
    """Multinomial logistic regression with a squared penalty. It starts from zero, so nothing is random."""
    wanted = np.eye(classes)[labels]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(-1, classes)
        logs = special.log_softmax(inputs @ weights, axis=1)
        slope = inputs.T @ (np.exp(logs) - wanted) + PENALTY * weights
        return PENALTY / 2 * (flat**2).sum() - (wanted * logs).sum(), slope.ravel()

    start = np.zeros((inputs.T @ wanted).size)
    return optimize.minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-5).x.reshape(-1, classes)


def fit(rows: list[Example]) -> Model:
    names = sorted(name for name, count in Counter(name for row in rows for name in row.found).items() if count > 2)
    column = {name: at for at, name in enumerate(names)}

    def matrix(rows: list[Example]) -> sparse.csr_array:
        cells = [(v, at, column[k]) for at, row in enumerate(rows) for k, v in row.found.items() if k in column]
        values, down, across = zip(*cells, strict=True)
        return sparse.csr_array((values, (down, across)), shape=(len(rows), len(names)))

    kinds = [KINDS.index(row.stance if row.intent == "none" else row.intent) for row in rows]
    schemes = [row for row in rows if row.intent != "none"]
    accepts = regress(matrix(schemes), [int(row.stance == "accept") for row in schemes], 2)
    weights = np.column_stack([regress(matrix(rows), kinds, len(KINDS)), accepts[:, 1] - accepts[:, 0]])
    return Model(0.5, dict(zip(names, np.rint(SCALE * weights).astype(int).tolist(), strict=True)))


def figures(pairs: list[tuple[Example, tuple[str, str]]]) -> str:
    shares = {
        "found": [intent == row.intent for row, (intent, _) in pairs if row.intent != "none"],
        "wrongly flagged": [intent != "none" for row, (intent, _) in pairs if row.intent == "none"],
        "right stance": [stance == row.stance for row, (_, stance) in pairs],
    }
    return ", ".join(f"{name} {sum(hits)}/{len(hits)} ({np.mean(hits):.1%})" for name, hits in shares.items())


def main() -> None:
    rows = examples()
    measured = [row for row in rows if row.voice != ROUTINE]
    voices = sorted({row.voice for row in measured})
    without = {voice: fit([row for row in rows if row.voice != voice]) for voice in voices}
    innocent = [(row, without[row.voice].weigh(row.found)[0]) for row in measured if row.intent == "none"]
    suspicions = [
        sum(chances[scheme] for scheme in SCHEMES) + BACKING * ("INTENT none" not in row.found)
        for row, chances in innocent
    ]
    threshold = round(float(np.quantile(suspicions, 1 - WRONGLY_FLAGGED)), 2)
    read = [
        (row, reading_by(replace(without[row.voice], threshold=threshold), row.text, "rival")[:2]) for row in measured
    ]
    for voice in voices:
        print(f"{voice}: {figures([pair for pair in read if pair[0].voice == voice])}")
    print(f"All, at threshold {threshold}: {figures(read)}")
    print(f"Rules alone: {figures([(row, by_rule(sentences(row.text), 'rival')[:2]) for row in measured])}")
    model = replace(fit(rows), threshold=threshold)
    WEIGHTS.write_text(json.dumps(asdict(model), separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
