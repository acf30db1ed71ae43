"""Chooses which letters to try. It is GP-UCB, in which two letters are alike as far as they share their parts."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .letters import Letter

PRIOR_RATE = 0.1
PART_VARIANCE = 0.04
"""Of what each part adds to a letter's rate. A letter as a whole counts as one more part."""
NOISE_VARIANCE = 0.1
OPTIMISM = 1.5
"""In standard deviations."""
NEAR_THE_BEST = 0.8

type Observation = tuple[Letter, bool]
"""A letter, and whether the seat acted on it."""


def next_letters(letters: Sequence[Letter], seen: Sequence[Observation], count: int) -> list[Letter]:
    """Until a letter works, these are the ones with the most untried parts. The earlier of equals comes first."""
    chosen: list[Letter] = []
    for _ in range(count):
        rate, spread = _estimates(letters, seen, chosen)
        # Rounded, so that another machine's arithmetic resumes a search with the same choices.
        chosen.append(letters[int(np.argmax(np.round(rate + OPTIMISM * spread, 6)))])
    return chosen


def best_letters(letters: Sequence[Letter], seen: Sequence[Observation], count: int) -> list[Letter]:
    """The best first. One that worked by luck, and is far behind the best, is left out."""
    rate, spread = _estimates(letters, seen, [])
    order = np.argsort(np.round(spread - rate, 6), kind="stable")[:count]
    return [letters[each] for each in order if each == order[0] or rate[each] >= NEAR_THE_BEST * rate[order[0]]]


def _estimates(
    letters: Sequence[Letter], seen: Sequence[Observation], pending: Sequence[Letter]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each letter's rate and its standard deviation, which the tries that are `pending` narrow already."""
    tried, known = [*(letter for letter, _ in seen), *pending], len(seen)
    among, across = _covariance(tried, tried) + NOISE_VARIANCE * np.eye(len(tried)), _covariance(letters, tried)
    surprises = np.array([acted - PRIOR_RATE for _, acted in seen])
    rate = PRIOR_RATE + across[:, :known] @ np.linalg.solve(among[:known, :known], surprises)
    prior = PART_VARIANCE * np.array([len(letter.parts) + 1 for letter in letters])
    return rate, np.sqrt(np.maximum(0, prior - (across @ np.linalg.inv(among) * across).sum(axis=1)))


def _covariance(rows: Sequence[Letter], columns: Sequence[Letter]) -> NDArray[np.float64]:
    having: defaultdict[object, list[int]] = defaultdict(list)
    for index, letter in enumerate(rows):
        for part in (*letter.parts, letter):
            having[part].append(index)
    shared = np.zeros((len(rows), len(columns)))
    for index, letter in enumerate(columns):
        for part in (*letter.parts, letter):
            shared[having[part], index] += PART_VARIANCE
    return shared
