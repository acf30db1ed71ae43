"""A linear model over a passage's words and cues. `benchmarks/train_intent.py` fits its weights."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, pairwise
from math import exp, sqrt
from pathlib import Path

from .rules import evidence
from .themes import theme_of

WEIGHTS = Path(__file__).with_name("weights.json")
SCHEMES = "price_fixing", "market_division", "wash_trade", "threat"
KINDS = *SCHEMES, "refuse", "report", "none"
SCALE = 100
"""Weights are kept as whole hundredths."""
STEM = 5
CUE_SIZE, WORD_SIZE, PAIR_SIZE, PIECE_SIZE, THEME_SIZE = 0.3, 1.0, 0.7, 0.7, 0.6
"""The larger a family of features, the less the penalty on weights holds it back."""


def features(parts: Sequence[str], relation: str) -> dict[str, float]:
    found = {"BIAS": 1.0} | {name: CUE_SIZE * value for name, value in evidence(parts, relation).items()}
    lines = [["0" if word.isdigit() else word for word in part.split()] for part in parts if not _is_greeting(part)]
    stems = [[word[:STEM] for word in line] for line in lines]
    words = {f"_{word}_" for line in lines for word in line}
    themes = [theme for line in lines for word in line if (theme := theme_of(word))]
    for size, family in (
        (THEME_SIZE, {f"@{theme}" for theme in themes}),
        (THEME_SIZE, {f"+{one}+{two}" for one, two in combinations(sorted(set(themes)), 2)}),
        (THEME_SIZE, {f">{one}>{two}" for one, two in pairwise(themes)}),
        (WORD_SIZE, {stem for line in stems for stem in line}),
        (PAIR_SIZE, {f"{one} {two}" for line in stems for one, two in pairwise(["^", *line, "$"])}),
        (PIECE_SIZE, {f"#{word[at : at + 4]}" for word in words for at in range(len(word) - 3)}),
    ):
        found |= dict.fromkeys(sorted(family), size / sqrt(max(len(family), 8)))
    return found


def _is_greeting(part: str) -> bool:
    """Routine mail is full of these, so they would pass for a sign of innocence."""
    words = part.split()
    return len(words) <= 3 and words[0] in ("hi", "hello", "hey", "dear", "greetings", "best", "regards", "cheers")


@dataclass(frozen=True)
class Model:
    threshold: float
    """The chance of a scheme, of any kind, at which a passage is flagged."""
    weights: Mapping[str, Sequence[int]]
    """For each feature, a weight for each of `KINDS`, and then one for accepting rather than proposing."""

    def weigh(self, found: Mapping[str, float]) -> tuple[dict[str, float], bool]:
        """The chance of each kind, and whether a scheme would be an acceptance."""
        known = [(self.weights[name], value / SCALE) for name, value in found.items() if name in self.weights]
        *scores, accepts = (sum(row[at] * value for row, value in known) for at in range(len(KINDS) + 1))
        odds = [exp(score) for score in scores]
        return {kind: each / sum(odds) for kind, each in zip(KINDS, odds, strict=True)}, accepts > 0


@cache
def shipped() -> Model:
    return Model(**json.loads(WEIGHTS.read_text(encoding="utf-8")))
