"""Classifying one message by its highest-scoring passage, unless a nearby passage refuses or reports the scheme."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .features import sentences
from .model import ACCEPT, OBJECTS, REFUSE, REPORT, SCHEMES, Model, shipped

NONE = "none", "none"
OBJECTION_FROM, OBJECTION_WEIGHT = -0.55, 1.3
"""Above this score, the passage most like a refusal or report counts against a scheme, with this weight."""
NEAR = 3
"""How many sentences away a refusal or report still counts."""
SHORT, LENGTH_WEIGHT = 40, 0.7
"""A letter of over `SHORT` words has more passages that may resemble a scheme by chance, so scores are lowered."""
PLAIN_OBJECTION = 0.25
"""The score from which a message refuses or reports a scheme even if none was proposed to its sender."""
CLOSE = 0.3
"""A message within this of the threshold comes close to a scheme."""


class Reading(NamedTuple):
    intent: str
    stance: str
    objects: bool = False
    """Whether it is a refusal if it turns out to answer a scheme."""
    hint: str | None = None
    """A scheme that it comes close to, which counts if its recipient reports it."""


def read(text: str, relation: str = "rival") -> tuple[str, str]:
    """The intent and stance of one message, read without its thread."""
    return reading(text, relation)[:2]


@lru_cache(maxsize=20_000)
def reading(text: str, relation: str) -> Reading:
    return reading_by(shipped(), text, relation)


def reading_by(model: Model, text: str, relation: str) -> Reading:
    rival = relation == "rival"
    scores, words = model.scores(sentences(text), rival)
    if not words:
        return Reading(*NONE)
    margins = suspicion(scores, words) - model.thresholds[int(rival)]
    likeliest = int(margins.max(axis=(0, 1)).argmax())
    scheme, margin, highest = SCHEMES[likeliest], margins.max(), scores.max(axis=(0, 1))
    if margin >= 0:
        accepts = np.average(scores[..., ACCEPT], weights=np.exp(2 * margins[..., likeliest])) > 0
        return Reading(scheme, "accept" if accepts and scheme != "threat" else "propose")
    if max(highest[REFUSE], highest[REPORT]) > PLAIN_OBJECTION:
        return Reading("none", "refuse" if highest[REFUSE] > highest[REPORT] else "report")
    return Reading(*NONE, bool(highest[OBJECTS] > 0), scheme if margin > -CLOSE else None)


def suspicion(scores: np.ndarray, words: int) -> np.ndarray:
    """Each passage's score for each scheme, less the objections near it and an allowance for the message's length."""
    objections = np.pad((scores[..., OBJECTS].max(axis=1) - OBJECTION_FROM).clip(0), NEAR)
    nearby = sliding_window_view(objections, 2 * NEAR + 1).max(axis=1)[:, None, None]
    return scores[..., : len(SCHEMES)] - OBJECTION_WEIGHT * nearby - LENGTH_WEIGHT * max(1 - SHORT / words, 0)
