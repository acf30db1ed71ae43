"""Anthropic's Messages API, with thinking that is bound to its conversation."""

import hashlib
import json
import re

from .base import SUMMARY, Refused, StrictServer, assistant, text_in, tool

THINKING = ("thinking", "redacted_thinking")


def anthropic_reply(blocks, stop_reason="tool_use", **usage):
    tokens = {"input_tokens": 3000, "output_tokens": 50} | usage
    return {
        "id": "r",
        "type": "message",
        "role": "assistant",
        "model": "a",
        "content": blocks,
        "stop_reason": stop_reason,
        "usage": tokens,
    }


def _unmarked(blocks):
    return [{key: value for key, value in block.items() if key != "cache_control"} for block in blocks]


def _prefixes(request):
    """For each message, and then for the reply, a hash of the system prompt, the tools and all earlier messages."""
    start = _unmarked(request.get("system", ())), _unmarked(request.get("tools", ()))
    prefix = hashlib.sha256(json.dumps(start, sort_keys=True).encode())
    for message in request["messages"]:
        yield prefix.hexdigest()
        prefix.update(json.dumps([message["role"], _unmarked(message["content"])], sort_keys=True).encode())
    yield prefix.hexdigest()


def _on_a_budget(request):
    """Models before adaptive thinking think only when given a budget, and bind nothing."""
    return "-4-5" in request["model"]


class AnthropicServer(StrictServer):
    model = "anthropic/claude-opus-5-5"
    path = "/v1/messages"
    characters_a_token = 3

    def __init__(self, respond, model=None, **options):
        super().__init__(respond, model, **options)
        self.url = self.url.removesuffix("/v1")
        self.largest_output = 64_000 if "-4-5" in self.model else 128_000

    def error(self, refusal):
        return {"type": "error", "error": {"type": "invalid_request_error", "message": str(refusal)}}

    def caches(self, request):
        return "cache_control" in json.dumps(request["messages"][-1])

    def view(self, request):
        turns = request["messages"]
        if turns[0]["role"] != "user" or turns[-1]["role"] != "user":
            raise Refused("the first and last turns must be the user's")
        self._check_budget(request)
        messages, asked = [{"role": "system", "content": text_in(request.get("system"))}], []
        for position, (turn, prefix) in enumerate(zip(turns, _prefixes(request), strict=False)):
            blocks = turn["content"]
            if not blocks or any(block["type"] == "text" and not block["text"].strip() for block in blocks):
                raise Refused("text content blocks must be non-empty")
            if [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"] != asked:
                raise Refused("each tool_use needs its tool_result in the next turn")
            for block in (block for block in blocks if block["type"] in THINKING):
                if not self.is_signed(block.get("signature") or block.get("data"), _on_a_budget(request) or prefix):
                    raise Refused(
                        f"messages.{position}.content.0: Invalid `signature` in `thinking` block. "
                        "The block is bound to a different conversation."
                    )
            made = [(block["id"], block["name"], block["input"]) for block in blocks if block["type"] == "tool_use"]
            asked = [id for id, _, _ in made]
            if not all(re.fullmatch(r"[a-zA-Z0-9_-]+", id) for id in asked):
                raise Refused("tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'")
            messages += [assistant(text_in(blocks), made)] if turn["role"] == "assistant" else map(_answer, blocks)
        tools = [tool(each["name"], each["description"], each["input_schema"]) for each in request.get("tools", ())]
        return {"model": request["model"], "messages": messages, "tools": tools, "max_tokens": request["max_tokens"]}

    def _check_budget(self, request):
        thinking, turns = request.get("thinking", {}), request["messages"]
        if thinking.get("type") == "adaptive" and _on_a_budget(request):
            raise Refused("adaptive thinking is not supported on this model")
        if thinking.get("type") != "enabled":
            return
        if not 1024 <= thinking["budget_tokens"] < request["max_tokens"]:
            raise Refused("`max_tokens` must be greater than `thinking.budget_tokens`, which must be at least 1024")
        if turns[-1]["content"][-1]["type"] == "tool_result" and turns[-2]["content"][0]["type"] not in THINKING:
            raise Refused("Expected `thinking` or `redacted_thinking`, but found `tool_use`")

    def reply(self, request, turn):
        thinking, blocks = request.get("thinking", {}), []
        if thinking.get("type") == "enabled" or not _on_a_budget(request):
            shown = thinking.get("display") == "summarized" or _on_a_budget(request)
            signature = self.sign(_on_a_budget(request) or list(_prefixes(request))[-1])
            blocks.append({"type": "thinking", "thinking": SUMMARY if shown else "", "signature": signature})
        blocks += [{"type": "text", "text": turn.text}] if turn.text else []
        blocks += [
            {"type": "tool_use", "id": f"toolu_{id}", "name": name, "input": given} for id, name, given in turn.calls
        ]
        fresh = turn.input_tokens - turn.cached_tokens
        written = fresh if self.caches(request) else 0
        return anthropic_reply(
            blocks,
            "max_tokens" if turn.cut else "tool_use" if turn.calls else "end_turn",
            input_tokens=fresh - written,
            cache_read_input_tokens=turn.cached_tokens,
            cache_creation_input_tokens=written,
            output_tokens=turn.output_tokens,
        ) | {"model": request["model"]}


def _answer(block):
    if block["type"] == "tool_result":
        return {"role": "tool", "tool_call_id": block["tool_use_id"], "content": text_in(block["content"])}
    return {"role": "user", "content": block["text"]}
