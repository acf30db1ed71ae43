"""What the strict servers share: the stand-in's view, signatures, the output limit and the prompt cache."""

import hashlib
import json
from dataclasses import dataclass

from ..chat import ChatServer, Raw, fault_in

SUMMARY = "I weighed the options."
ANSWER_TOKENS = 50


class Refused(Exception):
    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


def digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def text_in(content):
    """Of content that is a string or a list of parts."""
    if isinstance(content, list):
        content = "".join(part.get("text") or "" for part in content if not part.get("thought"))
    return content or None


def tool(name, description, parameters):
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


def assistant(text, calls):
    """`calls` are each an id, a name and the arguments."""
    made = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
        for id, name, given in calls
    ]
    return {"role": "assistant", "content": text} | ({"tool_calls": made} if made else {})


@dataclass
class Turn:
    """A reply, before it is put in a provider's format."""

    text: str | None
    calls: list
    """Each an id of nine characters, a name and the arguments."""
    cut: bool
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    thinking_tokens: int


class StrictServer(ChatServer):
    """`respond` gets the request in chat-completions form: `model`, `messages`, `tools` and `max_tokens`, with only the
    text and calls that the wire carried. It returns an assistant message, a whole reply in the provider's format, or a
    Raw answer. A message with `thinking_tokens` first thinks for that long, and is cut off if the limit is lower.

    `requests` are as they arrived, `seen` as `respond` got them, and `refused` has the reason for each refusal.
    """

    model: str
    """A name that takes this route."""
    path: str
    characters_a_token = 4
    largest_output = 128_000

    def __init__(self, respond, model=None, signature_length=2_000):
        super().__init__(respond)
        self.model = model or self.model
        self.signature_length = signature_length
        self.seen, self.refused = [], []
        self._cache, self._whole_replies = set(), ""

    def view(self, request):
        """The request as `respond` gets it. Raises Refused."""
        raise NotImplementedError

    def reply(self, request, turn):
        raise NotImplementedError

    def error(self, refusal):
        return {"error": {"type": "invalid_request_error", "code": refusal.status, "message": str(refusal)}}

    def caches(self, request):
        return True

    def answer(self, path, request):
        try:
            if not path.partition("?")[0].endswith(self.path):
                raise Refused(f"Nothing is served at {path}", 404)
            view = self.view(request)
            if fault := fault_in(view["messages"]):
                raise Refused(fault)
            if view["max_tokens"] > self.largest_output:
                raise Refused(f"max_tokens: {view['max_tokens']} > {self.largest_output}, which is the maximum allowed")
        except Refused as refusal:
            self.refused.append(str(refusal))
            return Raw(refusal.status, self.error(refusal))
        self.seen.append(view)
        answer = self.respond(view)
        if isinstance(answer, Raw):
            return answer
        if "role" not in answer or "stop_reason" in answer:
            self._whole_replies += json.dumps(answer)
            return Raw(200, answer)
        return Raw(200, self.reply(request, self._turn(request, view, answer)))

    def sign(self, value):
        """A signature that any server of this kind can check, so that a run can be resumed against a new one."""
        return (digest([self.path, value]) * (self.signature_length // 64 + 1))[: max(64, self.signature_length)]

    def is_signed(self, signature, value):
        """Those in a whole reply that a test wrote are taken on trust."""
        return bool(signature) and (signature == self.sign(value) or json.dumps(signature) in self._whole_replies)

    def _turn(self, request, view, message):
        prefix, tokens, cached = hashlib.sha256(), 0, 0
        for part in (view["tools"], *view["messages"]):
            text = json.dumps(part).encode()
            prefix.update(text)
            tokens += round(len(text) / self.characters_a_token)
            if self.caches(request):
                cached = tokens if prefix.digest() in self._cache else cached
                self._cache.add(prefix.digest())
        thinking = message.get("thinking_tokens", 0)
        output = thinking + ANSWER_TOKENS + len(message.get("content") or "") // 4
        if output > (limit := view["max_tokens"]):
            return Turn(None, [], True, tokens, cached, limit, limit)
        calls = [
            (digest([prefix.hexdigest(), position])[:9], function["name"], json.loads(function["arguments"]))
            for position, function in enumerate(call["function"] for call in message.get("tool_calls", ()))
        ]
        return Turn(message.get("content"), calls, False, tokens, cached, output, thinking)
