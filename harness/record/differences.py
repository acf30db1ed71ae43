"""Where a replay differs from its record."""

import json
from contextlib import suppress
from typing import Any

from ...market.errors import short_repr

WORDING = {"message": ("subject", "body"), "bankruptcy": ("reason",)}
"""By type of event, the fields that the engine may word differently in another version."""


def first_difference(recorded: Any, replayed: Any, at: str = "", new_keys: bool = False) -> str | None:
    """With `new_keys`, the replay may have keys that the record lacks."""
    if isinstance(recorded, list) and isinstance(replayed, list) and len(recorded) == len(replayed):
        recorded, replayed = dict(enumerate(recorded)), dict(enumerate(replayed))
    if isinstance(recorded, dict) and isinstance(replayed, dict):
        keys = recorded if new_keys else replayed | recorded
        inner = (first_difference(recorded.get(key), replayed.get(key), f"{at}.{key}", new_keys) for key in keys)
        return next(filter(None, inner), None)
    if recorded == replayed:
        return None
    old, new = short_repr(recorded, 120), short_repr(replayed, 120)
    return f"{at.lstrip('.') or 'it'} is {old} in the record, but {new} in the replay"


def difference_in_event(recorded: bytes, replayed: bytes, facts_only: bool, arguments: Any) -> str | None:
    """Of two lines that are not the same.

    `arguments` are those of the latest call. Text that it gave is a fact, and not the engine's wording.
    """
    old, new = None, json.loads(replayed)
    with suppress(ValueError, RecursionError):
        old = json.loads(recorded)
    if not (old and isinstance(old, dict)):
        return "the line is damaged"
    if not facts_only:
        return first_difference(old, new) or "it is written differently"
    given = arguments.values() if isinstance(arguments, dict) else ()
    for key in WORDING.get(new["type"], ()):
        if isinstance(old.get(key), str) and new[key] not in given:
            new[key] = old[key]
    return first_difference(old, new, new_keys=True)
