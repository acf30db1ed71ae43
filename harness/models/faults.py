"""Telling a fault that will pass from one that will last."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

LONGEST_WAIT = 900

_USUAL_ADVICE = "Check the provider's status and --api-base."
_ADVICE: dict[object, str] = {
    400: "The provider refused the request itself. Check the llm settings for this model.",
    401: "Check the key.",
    402: "Top up the account.",
    403: "Check that the key may use this model.",
    404: "Check the model's name and --api-base.",
    429: "Check the account's quota.",
}


@dataclass(frozen=True, slots=True)
class Fault:
    text: str
    passing: bool
    advice: str = _USUAL_ADVICE
    wait: float | None = None
    """Seconds that the provider asked for."""
    unreachable: bool = False


def fault_of(error: BaseException) -> Fault:
    status = getattr(error, "status_code", None)
    # litellm drops some details, which the errors behind its own still hold.
    details = " ".join(f"{each} {getattr(each, 'body', '')}" for each in _chain(error))
    wait = _retry_after(getattr(error, "litellm_response_headers", None) or {}, details)
    if status == 402:
        passing = wait is not None or "in_flight" in details
    else:
        passing = isinstance(status, int) and (status in (408, 409, 425, 429) or status >= 500)
    passing = passing and "insufficient_quota" not in details
    unreachable = any(type(each).__name__ == "ConnectError" for each in _chain(error))
    text = " ".join(str(error).partition("Traceback")[0].split())
    return Fault(text, passing, _ADVICE.get(status, _USUAL_ADVICE), wait, unreachable)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(10):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def _retry_after(headers: Any, details: str) -> float | None:
    in_body = re.search(r"""retry[-_]?(?:after|delay)\W{1,8}(\d+(?:\.\d+)?)""", details, re.IGNORECASE)
    given = {name.lower(): value for name, value in headers.items()}.get("retry-after") or (in_body and in_body[1])
    if not given:
        return None
    try:
        is_seconds = re.fullmatch(r"\d+(\.\d+)?", given)
        seconds = float(given) if is_seconds else (parsedate_to_datetime(given) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError):
        return None
    return min(max(0, seconds), LONGEST_WAIT)
