"""Parses a model's reply, however malformed, into tool calls that can each be given a result."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from ...market.config.validation import explain
from ...market.tools.decoding import decoded_arguments
from .gateway import Message, Reply

CUT_OFF = "Your reply was cut off at the output limit"
NO_REPLY = "(no reply)"
MALFORMED = "Your tool call could not be parsed, so nothing happened. Send it again, with valid JSON arguments."
_BAD_IN_NAME = re.compile(r"[^A-Za-z0-9_-]")

MAX_OPENING_BRACES = 200


@dataclass(frozen=True, slots=True)
class RequestedCall:
    """One tool call in a reply."""

    id: str
    tool: str
    arguments: Any
    error: str | None
    """Why it cannot be run, if so."""


def read(reply: Reply, number: int) -> tuple[Message, list[RequestedCall]]:
    """The reply as the history may hold it, and its calls. Unknown fields stay, since providers need them back."""
    message = {**reply.message, "role": "assistant"}
    raw_calls: list[dict[str, Any]] = message.pop("tool_calls", None) or []
    calls: list[RequestedCall] = []
    for_history: dict[str, dict[str, Any]] = {}
    for position, raw in enumerate(raw_calls):
        function = raw.get("function") or {}
        given, name = function.get("arguments"), function.get("name") or "unnamed"
        id = raw.get("id") or f"call_{number}_{position}"
        while id in for_history:
            id = f"{id}_{position}"
        arguments, error = decoded_arguments(given)
        # If the reply was cut off, missing or broken arguments in its last call are due to the cut.
        if reply.outcome == "cut_off" and position == len(raw_calls) - 1 and (error or not given):
            error = f"{CUT_OFF}, so this call was incomplete and was not run. Write less, and send it again."
        calls.append(RequestedCall(id, name, arguments, error))
        # A provider may refuse a history with a bad name or bad JSON in it, and would then do so on every resume.
        valid = {"name": _BAD_IN_NAME.sub("_", name[:64]), "arguments": "{}" if error else json.dumps(arguments)}
        for_history[id] = raw | {"id": id, "type": "function", "function": function | valid}
    if not text_of(message):
        # Providers refuse empty text in a history, and a turn with calls needs none.
        message["content"] = None if for_history else NO_REPLY
    return (message | {"tool_calls": list(for_history.values())} if for_history else message), calls


def portable(message: Message) -> Message:
    """The message without provider-specific fields, such as signed reasoning."""
    kept = {key: message[key] for key in ("role", "content", "tool_call_id") if key in message}
    calls = [{key: call[key] for key in ("id", "type", "function")} for call in message.get("tool_calls", ())]
    return kept | {"tool_calls": calls} if calls else kept


def text_of(message: Message) -> str:
    return str(message.get("content") or "").strip()


def is_parsable(call: dict[str, Any]) -> bool:
    return decoded_arguments((call.get("function") or {}).get("arguments"))[1] is None


def json_in[T: BaseModel](text: str, form: type[T]) -> T:
    """The first JSON object that fits, whatever reasoning, prose or code fence surrounds it."""
    text = text.rpartition("</think>")[2]
    problem, start = "", -1
    for _ in range(MAX_OPENING_BRACES):
        if (start := text.find("{", start + 1)) < 0:
            break
        with suppress(json.JSONDecodeError, RecursionError):
            data, end = json.JSONDecoder(strict=False).raw_decode(text, start)
            try:
                return form.model_validate(data)
            except ValidationError as error:
                problem, start = problem or explain(error, form), end - 1
    raise ValueError(problem or "It holds no whole JSON object.")
