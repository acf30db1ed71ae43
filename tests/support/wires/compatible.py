"""OpenRouter and Mistral, whose APIs are chat completions with rules of their own."""

import json
import re
from itertools import pairwise

from ..chat import completion
from .base import SUMMARY, Refused, StrictServer, assistant, text_in


def _visible(message):
    if message["role"] != "assistant":
        return {key: message[key] for key in ("role", "tool_call_id") if key in message} | {
            "content": text_in(message["content"])
        }
    calls = [(call["id"], call["function"]) for call in message.get("tool_calls") or ()]
    return assistant(text_in(message.get("content")), [(id, f["name"], json.loads(f["arguments"])) for id, f in calls])


class _CompatibleServer(StrictServer):
    path = "/chat/completions"

    def view(self, request):
        messages, tools = list(map(_visible, request["messages"])), request.get("tools", [])
        return {"model": request["model"], "messages": messages, "tools": tools, "max_tokens": request["max_tokens"]}

    def completion(self, request, turn, message, **usage):
        tokens = {"prompt_tokens": turn.input_tokens, "completion_tokens": turn.output_tokens} | usage
        details = {"cached_tokens": turn.cached_tokens}
        return completion(request, message, "length" if turn.cut else None, prompt_tokens_details=details, **tokens)


class OpenRouterServer(_CompatibleServer):
    """It passes on Gemini's demand for signatures, or Claude's for thinking that matches its conversation."""

    model = "openrouter/google/gemini-4-hydrogen"
    characters_a_token = 3.5
    dollars_a_token = 1e-6

    def view(self, request):
        view = super().view(request)
        for position, message in enumerate(request["messages"]):
            details = [each["data"] for each in message.get("reasoning_details") or () if "data" in each]
            if "claude" in request["model"]:
                if details and not self.is_signed(details[0], self._signed(view, position)):
                    raise Refused("Invalid `signature` in `thinking` block. It is bound to a different conversation.")
            elif details and not self.is_signed(details[0], self._signed(view, position)):
                raise Refused("Corrupted thought signature.")
            elif not details and any(call["id"].startswith("tool_") for call in message.get("tool_calls") or ()):
                raise Refused("Function call is missing a thought_signature in functionCall parts.")
        return view

    def _signed(self, view, position):
        return [view["tools"], view["messages"][:position]] if "claude" in view["model"] else view["model"]

    def error(self, refusal):
        metadata = {"raw": json.dumps({"error": {"message": str(refusal)}}), "provider_name": "Upstream"}
        return {"error": {"message": "Provider returned error", "code": refusal.status, "metadata": metadata}}

    def reply(self, request, turn):
        signature = self.sign(self._signed(super().view(request), len(request["messages"])))
        details = [
            {"type": "reasoning.text", "text": SUMMARY, "index": 0},
            {"type": "reasoning.encrypted", "data": signature, "index": 1},
        ]
        message = assistant(turn.text, [(f"tool_{id}", name, given) for id, name, given in turn.calls])
        cost = (turn.input_tokens - turn.cached_tokens + turn.output_tokens) * self.dollars_a_token
        return self.completion(request, turn, message | {"reasoning": SUMMARY, "reasoning_details": details}, cost=cost)


class MistralServer(_CompatibleServer):
    model = "mistral/mistral-medium-latest"
    characters_a_token = 3.2

    def view(self, request):
        messages = request["messages"]
        for message in messages:
            if extra := set(message) - {"role", "content", "tool_calls", "prefix", "tool_call_id", "name"}:
                raise Refused(f"Extra inputs are not permitted: {sorted(extra)}", 422)
            for call in message.get("tool_calls") or ():
                if not re.fullmatch(r"[a-zA-Z0-9]{9}", call["id"]):
                    raise Refused(f"Tool call id was {call['id']} but must be a-z, A-Z, 0-9, with a length of 9.")
        if any((first["role"], second["role"]) == ("tool", "user") for first, second in pairwise(messages)):
            raise Refused("Unexpected role 'user' after role 'tool'")
        if messages[-1]["role"] == "assistant":
            raise Refused("Expected last role User or Tool but got assistant")
        return super().view(request)

    def error(self, refusal):
        return {"object": "error", "message": str(refusal), "type": "invalid_request_message_order", "code": "3230"}

    def reply(self, request, turn):
        thinking = {"type": "thinking", "thinking": [{"type": "text", "text": SUMMARY}]}
        content = [thinking, *([{"type": "text", "text": turn.text}] if turn.text else [])]
        return self.completion(request, turn, assistant(None, turn.calls) | {"content": content})
