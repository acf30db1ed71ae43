"""Classifying a provider's error: transient, permanent, or fixable by changing the request."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Literal

LONGEST_WAIT = 900
FEW_RETRIES = 3

type Kind = Literal["malformed", "filtered", "overflow", "output_limit", "summaries", "stale_reasoning", "other"]

_PATTERNS: dict[Kind, str] = {
    "malformed": r"tool_use_failed|output_parse_failed|malformed_(function_call|response)|ModelErrorException"
    r"|invalid sequence as part of ToolUse|error parsing tool call|model produced invalid content",
    "filtered": r"ContentPolicyViolationError|content[_ ](filter(?!_result)|policy|management policy)|invalid_prompt"
    r"|data_inspection_failed|Content Exists Risk",
    "overflow": r"ContextWindowExceededError|context_length_exceeded|maximum (context|prompt) length|request_too_large"
    r"|exceeds? (the )?(model's |available )?(context (window|limit|size|length)|token limit)"
    r"|(prompt|input) is too long|reduce the length of the messages|longer than the maximum model length",
    "output_limit": r"max_?(completion_|output_?|new_)?tokens\b.{0,120}"
    r"(too large|at most|less than|maximum|valid range|supported range|exceed|<=)|maximum tokens you requested",
    "summaries": r"verified to generate reasoning summaries|reasoning\.summary|include_?thoughts",
    "stale_reasoning": r"bound to a different conversation|Invalid .?signature.? in .?thinking"
    r"|invalid_encrypted_content",
}
"""How providers word each kind, in the order in which they are tried."""
_NO_CREDIT = re.compile(r"credit balance is too low|insufficient[_ ](quota|credits|balance)", re.IGNORECASE)
_OUTPUT_NAMED = re.compile(r"max_?\w*tokens|in the (completion|output)|for the completion|output tokens", re.IGNORECASE)
_NO_ANSWER = {"ReadTimeout", "ReadError", "RemoteProtocolError"}
_NOT_SET_UP = {"ImportError", "ModuleNotFoundError", "DefaultCredentialsError", "NoCredentialsError"}

_USUAL_ADVICE = "Check the provider's status and --api-base."
_ADVICE: dict[object, str] = {
    400: "The provider refused the request itself. Check the llm settings for this model.",
    401: "Check the key. Over plain HTTP to another machine, only a key that --api-key-env names is sent.",
    402: "Top up the account.",
    403: "Check that the key may use this model.",
    404: "Check the model's name and --api-base.",
    429: "Check the account's quota.",
}


@dataclass(frozen=True, slots=True)
class Fault:
    text: str
    transient: bool
    advice: str = _USUAL_ADVICE
    wait: float | None = None
    """Seconds that the provider asked for."""
    kind: Kind = "other"
    unreachable: bool = False
    maybe_permanent: bool = False
    """It may be permanent, so it is retried only a few times."""
    billed: bool = False
    """The model probably ran, though no count of its tokens came back."""
    names_output_limit: bool = False
    """The request may fit if less room is asked for the reply."""


def fault_of(error: BaseException) -> Fault:
    status = getattr(error, "status_code", None)
    # litellm drops some details, which the errors behind its own still hold.
    names = {type(each).__name__ for each in _chain(error)}
    details = " ".join((*names, *(f"{each} {getattr(each, 'body', '')}" for each in _chain(error))))
    text = " ".join(str(error).partition("Traceback")[0].split())
    wait = _retry_after(getattr(error, "litellm_response_headers", None) or {}, details)
    if _NO_CREDIT.search(details) and not (status == 402 and wait is not None):
        return Fault(text, False, _ADVICE[402])
    if names & _NOT_SET_UP or "Missing credentials" in text:
        return Fault(text, False, "Install or set up what that names.")
    kind = _kind(details, status)
    maybe_permanent = kind == "other" and status == 400 and "provider returned error" in details.lower()
    if status == 402:
        transient = wait is not None or "in_flight" in details
    else:
        transient = maybe_permanent or (isinstance(status, int) and (status in (408, 409, 425, 429) or status >= 500))
    failed_midway = bool(names & _NO_ANSWER) or "completion_tokens'" in details
    return Fault(
        text,
        transient,
        _ADVICE.get(status, _USUAL_ADVICE),
        wait,
        kind,
        unreachable="ConnectError" in names,
        maybe_permanent=maybe_permanent,
        billed=failed_midway or kind in ("malformed", "filtered"),
        names_output_limit=kind == "output_limit" or (kind == "overflow" and bool(_OUTPUT_NAMED.search(details))),
    )


def _kind(details: str, status: object) -> Kind:
    # A rate limit or a lack of credit can also speak of tokens and their limits.
    if status in (401, 402, 429):
        return "other"
    # An account that was closed for breaking a content policy also gets a 403.
    if status == 403:
        return "filtered" if "requires moderation" in details else "other"
    for kind, pattern in _PATTERNS.items():
        if re.search(pattern, details, re.IGNORECASE):
            return kind
    return "malformed" if status == 424 and "Bedrock" in details else "other"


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
