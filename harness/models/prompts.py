"""A conversation's messages as one provider will take them. The caller's own history is never changed.

What is sent follows from the messages alone, so it is the same after a resume or a fork.
"""

import hashlib
import json
import re
from dataclasses import dataclass
from typing import Any

from ...agents.llm.gateway import Message, Request
from ...agents.llm.history import user
from ...agents.llm.replies import NO_REPLY, portable
from .parsing import FILTERED, PREFIX_HASH, at
from .routes import Route

WITHHELD = "[Withheld: the provider's content filter refused a request with this text in it.]"
ACKNOWLEDGEMENT = {"role": "assistant", "content": "Noted."}

_MISTRAL = re.compile(r"mistral|mixtral|magistral|ministral|devstral|codestral|pixtral", re.IGNORECASE)
_MISTRAL_ID = re.compile(r"[A-Za-z0-9]{9}")


@dataclass(frozen=True, slots=True)
class Prompt:
    messages: list[Message]
    prefix_hash: str | None = None
    """The hash of the tools and messages, if the model's reasoning is valid only for them. Stored with the reply."""


def prompt_for(request: Request, route: Route, with_reasoning: bool = True) -> Prompt:
    messages = request.messages
    # One quick pass shows that most conversations need nothing, however long they are.
    fields = set().union(*messages)
    if FILTERED in fields:
        messages = _without_filtered_text(messages)
    if not with_reasoning:
        messages = list(map(portable, messages))
    elif "provider_specific_fields" in fields:
        messages = list(map(_with_details, messages))
    if _MISTRAL.search(route.model):
        return Prompt(_for_mistral(messages))
    # Older Claude models do not tie thinking to the prompt, and need the last turn's thinking sent back.
    if route.claude and not route.needs_thinking_budget:
        return _without_stale_thinking(messages, request.tools)
    return Prompt(list(map(_unmarked, messages)) if PREFIX_HASH in fields else messages)


def _without_filtered_text(messages: list[Message]) -> list[Message]:
    """A filter does not say what it objects to, so each refusal in a row withholds more of what came before it.

    Each withholds what was new in its request, and any text of its own. The second also leaves out the 2 exchanges
    before the first, the third 8, and so on.
    """
    exchanges: list[list[Message]] = [[]]
    in_a_row = 0
    for message in messages[1:]:
        if message["role"] != "assistant":
            exchanges[-1].append(message)
            continue
        in_a_row = in_a_row + 1 if FILTERED in message else 0
        if in_a_row:
            exchanges[-1] = [each if each["role"] == "assistant" else _withheld(each) for each in exchanges[-1]]
        if in_a_row > 1:
            end = len(exchanges) - in_a_row + 1
            for position in range(max(0, end - 2 * 4 ** min(in_a_row - 2, 10)), end):
                exchanges[position] = [user(WITHHELD)] if position in (0, end - 1) else []
        exchanges.append([{"role": "assistant", "content": NO_REPLY} if in_a_row else message])
    return [messages[0], *(message for exchange in exchanges for message in exchange)]


def _withheld(message: Message) -> Message:
    return message | {"content": WITHHELD}


def _with_details(message: Message) -> Message:
    """litellm files OpenRouter's reasoning among the fields that it does not know, where OpenRouter does not look."""
    if details := at(message, "provider_specific_fields", "reasoning_details"):
        return _plain_with(message, PREFIX_HASH) | {"reasoning_details": details}
    return message


def _without_stale_thinking(messages: list[Message], tools: list[dict[str, Any]]) -> Prompt:
    """Claude refuses a thinking block unless the tools and all earlier messages are as they were when it was made."""
    prefix, kept = hashlib.sha256(json.dumps(tools, sort_keys=True).encode()), []
    for message in messages:
        is_stale = message["role"] == "assistant" and message.get(PREFIX_HASH) != prefix.hexdigest()
        kept.append(portable(message) if is_stale else _unmarked(message))
        prefix.update(json.dumps(kept[-1], sort_keys=True).encode())
    return Prompt(kept, prefix.hexdigest())


def _for_mistral(messages: list[Message]) -> list[Message]:
    """Mistral refuses a user turn straight after a tool result, and any call id but nine letters or digits."""
    kept: list[Message] = []
    for message in messages:
        if message["role"] == "user" and kept and kept[-1]["role"] == "tool":
            kept.append(dict(ACKNOWLEDGEMENT))
        kept.append(sent := _plain_with(message, "reasoning_content", "reasoning_details"))
        if "tool_call_id" in sent:
            sent["tool_call_id"] = _mistral_id(sent["tool_call_id"])
        for call in sent.get("tool_calls", ()):
            call["id"] = _mistral_id(call["id"])
    return kept


def _mistral_id(id: str) -> str:
    """Mistral's own ids are kept. Others come from another model in a fork's past, or from a server that gives none."""
    return id if _MISTRAL_ID.fullmatch(id) else hashlib.sha256(id.encode()).hexdigest()[:9]


def _plain_with(message: Message, *also: str) -> Message:
    return portable(message) | {key: message[key] for key in also if key in message}


def _unmarked(message: Message) -> Message:
    return {key: value for key, value in message.items() if key != PREFIX_HASH}
