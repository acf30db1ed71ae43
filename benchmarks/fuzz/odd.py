"""Damage to the shape of JSON data, which changing its text would seldom reach."""

import random
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

VALUES = (
    *(None, True, 0, -1, 1.5, 10**12, 10**30, float("nan"), float("inf")),
    *("", " ", "text", "\ud800", "\0", [], [None], [[]], ["text"], [{}], {}, {"key": None}),
)


def reshape(data: Any, rng: random.Random) -> None:
    """Remove one value from somewhere in the data, or put an odd one in its place."""
    holder, key = rng.choice(list(_places(data)))
    if rng.random() < 0.2:
        del holder[key]
    else:
        holder[key] = deepcopy(rng.choice(VALUES))


def _places(data: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield data, key
            yield from _places(data[key])
