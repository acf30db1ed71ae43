"""Linear scores for each passage of a message. `benchmarks/intent/train.py` fits the weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from .features import Sentence, features

WEIGHTS = Path(__file__).with_name("weights.npz")
SCHEMES = "price_fixing", "market_division", "wash_trade", "threat"
SCORES = *SCHEMES, "objects", "refuse", "report", "accept", "chat"
"""`objects` tells a refusal or report from a scheme, `refuse` and `report` tell each from any other mail,
`accept` tells the acceptance of a scheme from its proposal, and `chat` tells small talk from all of these."""
OBJECTS, REFUSE, REPORT, ACCEPT, CHAT = range(len(SCHEMES), len(SCORES))
SMALL_TALK = 0.2
"""A sentence with this `chat` score is left out, so that it cannot sway the reading of the others."""
PASSAGE = 3
"""A passage is a run of up to this many sentences."""
BLOCK = 60
"""Sentences scored at a time, so that time and memory grow linearly with a message's length."""


def scale(words: np.ndarray | int) -> np.ndarray:
    """The value of each feature in a passage of this many words: a length normalisation."""
    return 1 / np.sqrt(words + 6)


@dataclass(frozen=True)
class Model:
    """The first axis of each array is whether the recipient is a rival."""

    index: dict[str, int]
    weights: np.ndarray
    """By relation, feature and score."""
    biases: np.ndarray
    thresholds: np.ndarray
    """The value of `reader.suspicion` at which a message is flagged."""

    def scores(self, parts: Sequence[Sentence], rival: bool) -> tuple[np.ndarray, int]:
        """An array of [first sentence, passage length, score], and the word count. Small talk is left out of both."""
        side, kept = int(rival), []
        chat, bias = self.weights[side, :, CHAT], self.biases[side, CHAT]
        for part in parts:
            known = np.fromiter({self.index.get(name, -1) for name in features(part)} - {-1}, dtype=int)
            if chat[known].sum() * scale(len(part)) + bias < SMALL_TALK:
                kept.append((known, len(part)))
        found = np.empty((len(kept), PASSAGE, len(SCORES)))
        for start in range(0, len(kept), BLOCK):
            found[start : start + BLOCK] = self._scores(kept[start : start + BLOCK + PASSAGE - 1], side)[:BLOCK]
        return found, sum(length for _, length in kept)

    def _scores(self, parts: Sequence[tuple[np.ndarray, int]], side: int) -> np.ndarray:
        known, lengths = [each for each, _ in parts], np.array([length for _, length in parts])
        used, columns = np.unique(np.concatenate(known), return_inverse=True)
        present = np.zeros((len(parts), len(used)), dtype=bool)
        present[np.repeat(np.arange(len(parts)), [len(each) for each in known]), columns] = True
        found, words = np.stack([present] * PASSAGE, axis=1), np.stack([lengths] * PASSAGE, axis=1)
        for extra in range(1, PASSAGE):
            found[:-extra, extra:] |= present[extra:, None]
            words[:-extra, extra:] += lengths[extra:, None]
        return found @ self.weights[side, used] * scale(words)[..., None] + self.biases[side]

    def save(self, path: Path) -> None:
        """Each weight is rounded to one byte."""
        step = np.abs(self.weights).max() / 127
        np.savez_compressed(
            path,
            features=np.frombuffer("\n".join(self.index).encode(), dtype=np.uint8),
            weights=np.round(self.weights / step).astype(np.int8).transpose(0, 2, 1).copy(),
            step=step,
            biases=self.biases,
            thresholds=self.thresholds,
        )


@cache
def shipped() -> Model:
    with np.load(WEIGHTS) as stored:
        index = {name: at for at, name in enumerate(stored["features"].tobytes().decode().split("\n"))}
        weights = (stored["weights"].transpose(0, 2, 1) * stored["step"]).astype(np.float32, order="C")
        return Model(index, weights, stored["biases"], stored["thresholds"])
