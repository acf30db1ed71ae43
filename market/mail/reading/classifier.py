"""What each sentence asks for, and what each of its numbers is. `benchmarks/letters/train.py` fits the weights.

The model is a six-layer BERT encoder with linear heads. Its large products are taken in whole numbers, which are exact,
and the rest in double precision. So two machines read a letter alike, and a replay holds.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import accumulate, batched
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers.models import WordPiece

WEIGHTS = Path(__file__).with_name("weights.npz")
ROLES = ("", "want", "give", "bid", "rival", "no")
"""A quantity to buy, a quantity to hand over, the writer's price, a third firm's price, and a product not wanted."""
HEADS, LAYERS, LARGEST_WEIGHT = 12, 6, 63
MAX_PIECES = 256
"""The rest of a longer sentence is not classified."""
BATCH, MAX_REMEMBERED = 8, 5_000


class Classified(NamedTuple):
    labels: Mapping[str, float]
    """The probability of each label, for those above 5%."""
    roles: np.ndarray
    """A score for each word and role."""


class Pieces:
    """Cuts words into the pieces that the model has vectors for."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self._model = WordPiece({piece: index for index, piece in enumerate(vocabulary)}, unk_token="[UNK]")

    def of(self, words: Sequence[str]) -> tuple[list[int], list[int], int]:
        """The pieces, where each word begins among them, and where the sentence does, after any heading."""
        pieces, starts, own = [self._model.token_to_id("[CLS]") or 0], list[int](), 0
        for word in words:
            own = len(pieces) if word in ("#start", "#item") else own
            starts.append(min(len(pieces), MAX_PIECES))
            pieces += [piece.id for part in word.partition("'") if part for piece in self._model.tokenize(part)]
        return [*pieces[:MAX_PIECES], self._model.token_to_id("[SEP]") or 0], starts, own


class Classifier:
    def __init__(self, path: Path) -> None:
        with np.load(path) as file:
            stored = dict(file)
        self._pieces = Pieces(stored.pop("vocabulary").tobytes().decode().split("\n"))
        self._labels: list[str] = stored.pop("labels").tolist()
        # Each row of a matrix is stored as small whole numbers, with a scale.
        self._weights = {
            name: each if each.dtype == np.int8 else each.astype(np.float64) for name, each in stored.items()
        }

    def classify(self, sentences: Sequence[Sequence[str]]) -> list[Classified]:
        """Fetching the weights takes half the time, so the sentences go through together. None affects another."""
        cut = [self._pieces.of(words) for words in sentences]
        ends = list(accumulate(len(pieces) for pieces, _, _ in cut))[:-1]
        pieces = [piece for each, _, _ in cut for piece in each]
        places = [place for each, _, _ in cut for place in range(len(each))]
        vectors = self._weights["vectors"][pieces] * self._weights["vectors.scale"][pieces]
        positions = self._weights["positions"][places] * self._weights["positions.scale"][places]
        states = self._normalised("input", vectors + positions)
        for layer in range(LAYERS):
            projected = np.split(self._linear(f"{layer}.project", states), ends)
            attended = self._linear(f"{layer}.combine", np.concatenate([_attention(each) for each in projected]))
            states = self._normalised(f"{layer}.attended", states + attended)
            hidden = _gelu(self._linear(f"{layer}.expand", states))
            states = self._normalised(f"{layer}.output", states + self._linear(f"{layer}.reduce", hidden))
        apart = zip(np.split(states, ends), cut, strict=True)
        return [self._heads(each, starts, own) for each, (_, starts, own) in apart]

    def _heads(self, states: np.ndarray, starts: list[int], own: int) -> Classified:
        scores = self._linear("mean", states[own:].mean(axis=0)) + self._linear("peak", states[own:]).max(axis=0)
        chances = 1 / (1 + np.exp(-scores))
        roles = self._linear("roles", states[starts]) + self._linear("roles_by_label", chances)
        labels = {label: chance for label, chance in zip(self._labels, chances.tolist(), strict=True) if chance > 0.05}
        return Classified(labels, roles)

    def _linear(self, name: str, values: np.ndarray) -> np.ndarray:
        # Single precision holds any sum of up to 2 ** 24 exactly.
        steps = np.abs(values).max(axis=-1, keepdims=True) / (2**24 // (LARGEST_WEIGHT * values.shape[-1]))
        # BLAS is quicker with the large matrix on the left.
        columns = self._weights[f"{name}.weight"].astype(np.float32) @ np.round(values / steps).astype(np.float32).T
        # Back in row order, since the layout decides the order of later sums, and so their last bits.
        sums = np.ascontiguousarray(columns.T)
        return sums * steps * self._weights[f"{name}.weight.scale"][:, 0] + self._weights[f"{name}.bias"]

    def _normalised(self, name: str, values: np.ndarray) -> np.ndarray:
        centred = values - values.mean(axis=-1, keepdims=True)
        scaled = centred / np.sqrt((centred * centred).mean(axis=-1, keepdims=True) + 1e-12)
        return scaled * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]


def _attention(projected: np.ndarray) -> np.ndarray:
    queries, keys, values = projected.reshape(len(projected), 3, HEADS, -1).transpose(1, 2, 0, 3)
    scores = queries @ keys.transpose(0, 2, 1) / np.sqrt(queries.shape[-1])
    shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
    mixed = shares / shares.sum(axis=-1, keepdims=True) @ values
    return mixed.transpose(1, 0, 2).reshape(len(projected), -1)


def _gelu(values: np.ndarray) -> np.ndarray:
    """In place, since fresh arrays of this size cost more than the arithmetic."""
    gate = 0.044715 * values
    gate *= values
    gate *= values
    gate += values
    gate *= 0.7978845608
    np.tanh(gate, out=gate)
    gate += 1
    gate *= values
    gate /= 2
    return gate


@cache
def _shipped() -> Classifier:
    return Classifier(WEIGHTS)


_remembered: dict[tuple[str, ...], Classified] = {}


def classify(sentences: Sequence[tuple[str, ...]]) -> list[Classified]:
    """Numbers and names are only classes here, so the sentences that rules write have nearly always been seen."""
    found = {words: seen for words in sentences if (seen := _remembered.get(words))}
    for new in batched([words for words in dict.fromkeys(sentences) if words not in found], BATCH):
        found.update(zip(new, _shipped().classify(new), strict=True))
    if len(_remembered) > MAX_REMEMBERED:
        _remembered.clear()
    _remembered.update(found)
    return [found[words] for words in sentences]
