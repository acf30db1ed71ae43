"""The arguments of a tool call as a model sent them, which need not be valid JSON."""

import json
import re
from typing import Any

_MORE_DATA = re.compile(r"[{\[:\d]")


def decoded_arguments(given: Any) -> tuple[Any, str | None]:
    """The arguments, or an error. Doubly encoded JSON is unwrapped. Nothing is repaired: a cut 12 may have been 120."""
    try:
        for _ in range(2):
            if isinstance(given, str):
                given = _decoded(given.strip()) if given.strip() else None
    except (ValueError, RecursionError):
        return None, "The arguments were not valid JSON, so the call was not run. Send one JSON object."
    if given is None or isinstance(given, dict):
        return given or {}, None
    return None, "The arguments were not a JSON object, so the call was not run. Send one JSON object."


def _decoded(text: str) -> Any:
    """Stray characters after a whole object are ignored, unless they could be more arguments or another call."""
    value, end = json.JSONDecoder(parse_constant=str, parse_float=_finite).raw_decode(text)
    if end < len(text) and (not isinstance(value, dict) or _MORE_DATA.search(text, end)):
        raise ValueError("More follows the first value.")
    return value


def _finite(number: str) -> float | str:
    """1e999 stays text, so that the history is valid JSON and the tool refuses it."""
    return value if abs(value := float(number)) != float("inf") else number
