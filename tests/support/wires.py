"""Loopback servers in Anthropic's and Gemini's wire formats. They refuse what the real ones refuse.

`respond` gets the raw request. It returns a Raw answer, a whole reply in that format, or an assistant message.
"""

import json

from .chat import ChatServer, Raw


def _refused(fault):
    return Raw(400, {"type": "error", "error": {"type": "invalid_request_error", "code": 400, "message": fault}})


def _functions(message):
    return [
        (call["function"]["name"], json.loads(call["function"]["arguments"])) for call in message.get("tool_calls", ())
    ]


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


class AnthropicServer(ChatServer):
    model = "anthropic/a"

    def __init__(self, respond):
        super().__init__(respond)
        self.url = self.url.removesuffix("/v1")

    def answer(self, path, request):
        if fault := self._fault_in(request["messages"]):
            return _refused(fault)
        answer = self.respond(request)
        if isinstance(answer, Raw):
            return answer
        if "stop_reason" not in answer:
            blocks = [{"type": "text", "text": answer["content"]}] if answer.get("content") else []
            for position, (name, given) in enumerate(_functions(answer)):
                blocks.append(
                    {"type": "tool_use", "id": f"t{len(self.requests)}_{position}", "name": name, "input": given}
                )
            answer = anthropic_reply(blocks, "tool_use" if _functions(answer) else "end_turn")
        return Raw(200, answer)

    def _fault_in(self, messages):
        if messages[0]["role"] != "user" or messages[-1]["role"] != "user":
            return "the first and last turns must be the user's"
        asked = []
        for message in messages:
            blocks = message["content"]
            if not blocks or any(block["type"] == "text" and not block["text"].strip() for block in blocks):
                return "text content blocks must be non-empty"
            if [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"] != asked:
                return "each tool_use needs its tool_result in the next turn"
            asked = [block["id"] for block in blocks if block["type"] == "tool_use"]
        return None


def gemini_reply(parts, finish="STOP"):
    usage = {"promptTokenCount": 3000, "candidatesTokenCount": 50, "totalTokenCount": 3050}
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": finish}],
        "usageMetadata": usage,
    }


class GeminiServer(ChatServer):
    model = "gemini/gemini-3-pro-preview"

    def answer(self, path, request):
        if fault := self._fault_in_tools(request) or self._fault_in(request["contents"]):
            return _refused(fault)
        answer = self.respond(request)
        if isinstance(answer, Raw):
            return answer
        if "role" in answer:
            parts = [
                {"functionCall": {"name": name, "args": given}, "thoughtSignature": "U2ln"}
                for name, given in _functions(answer)
            ]
            answer = gemini_reply(parts or [{"text": answer["content"]}])
        return Raw(200, answer)

    def _fault_in_tools(self, request):
        def empty_object(schema):
            inner = [*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])]
            return (schema.get("type", "").lower() == "object" and not schema.get("properties")) or any(
                map(empty_object, inner)
            )

        for tool in request.get("tools", ()):
            for function in tool.get("function_declarations", tool.get("functionDeclarations")):
                if empty_object(function.get("parameters") or {}):
                    return f"{function['name']}.parameters.properties: should be non-empty for OBJECT type"
        return None

    def _fault_in(self, contents):
        asked = 0
        for turn in contents:
            parts = turn["parts"]
            if not parts or any(part.get("text") == "" for part in parts):
                return "a part must not be empty"
            if sum("function_response" in part or "functionResponse" in part for part in parts) != asked:
                return "each function call needs its response in the next turn"
            made = [part for part in parts if "function_call" in part or "functionCall" in part]
            if made and not made[0].get("thoughtSignature"):
                return "function call is missing a thought_signature"
            asked = len(made)
        return "a function call was not answered" if asked else None
