"""Gemini's generateContent, which wants each turn's thought signature back."""

import base64

from .base import SUMMARY, Refused, StrictServer, assistant, text_in, tool

NO_SIGNATURE = base64.b64encode(b"skip_thought_signature_validator").decode()
"""What Google says to send for a call that another model made."""


def gemini_reply(parts, finish="STOP", **usage):
    tokens = {"promptTokenCount": 3000, "candidatesTokenCount": 50} | usage
    total = tokens["promptTokenCount"] + tokens["candidatesTokenCount"] + tokens.get("thoughtsTokenCount", 0)
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": finish}],
        "usageMetadata": tokens | {"totalTokenCount": total},
    }


def _either(value, snake_case):
    """The API takes a field's name in either spelling."""
    first, *rest = snake_case.split("_")
    return value.get(snake_case) or value.get(first + "".join(map(str.title, rest)))


def _has_empty_object(schema):
    inner = [*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])]
    is_empty = schema.get("type", "").lower() == "object" and not schema.get("properties")
    return is_empty or any(map(_has_empty_object, inner))


class GeminiServer(StrictServer):
    model = "gemini/gemini-3.1-pro-preview"
    path = ":generateContent"
    characters_a_token = 3.5
    largest_output = 65_536

    def view(self, request):
        functions = [each for group in request.get("tools", ()) for each in _either(group, "function_declarations")]
        for function in functions:
            if _has_empty_object(function.get("parameters") or {}):
                raise Refused(f"{function['name']}.parameters.properties: should be non-empty for OBJECT type")
        messages, asked = [{"role": "system", "content": text_in(_either(request, "system_instruction")["parts"])}], []
        for position, turn in enumerate(request["contents"]):
            parts = turn["parts"]
            if not parts or any(part.get("text") == "" for part in parts):
                raise Refused("a part must not be empty")
            results = [result for part in parts if (result := _either(part, "function_response"))]
            if len(results) != len(asked):
                raise Refused("each function call needs its response in the next turn")
            for (id, _, _), result in zip(asked, results, strict=True):
                messages.append({"role": "tool", "tool_call_id": id, "content": _result_text(result["response"])})
            asked = self._calls_in(parts, position)
            if turn["role"] == "model":
                messages.append(assistant(text_in(parts), asked))
            else:
                messages += [{"role": "user", "content": part["text"]} for part in parts if "text" in part]
        return {
            "model": self.model.partition("/")[2],
            "messages": messages,
            "tools": [tool(each["name"], each["description"], each.get("parameters")) for each in functions],
            "max_tokens": _either(request["generationConfig"], "max_output_tokens"),
        }

    def _calls_in(self, parts, position):
        calling = [part for part in parts if _either(part, "function_call")]
        made = [_either(part, "function_call") for part in calling]
        if made and not (signature := _either(calling[0], "thought_signature")):
            raise Refused("Function call is missing a thought_signature in functionCall parts.")
        if made and signature != NO_SIGNATURE and not self.is_signed(signature, made[0]["name"]):
            raise Refused("Corrupted thought signature.")
        return [(f"{position}_{number}", call["name"], call.get("args", {})) for number, call in enumerate(made)]

    def reply(self, request, turn):
        shown = request["generationConfig"].get("thinkingConfig", {}).get("includeThoughts")
        made = [{"functionCall": {"name": name, "args": given}} for _, name, given in turn.calls]
        if made:
            made[0]["thoughtSignature"] = self.sign(turn.calls[0][1])
        thought = [{"text": SUMMARY, "thought": True}] if shown else []
        return gemini_reply(
            [*thought, *([{"text": turn.text}] if turn.text else []), *made],
            "MAX_TOKENS" if turn.cut else "STOP",
            promptTokenCount=turn.input_tokens,
            cachedContentTokenCount=turn.cached_tokens,
            candidatesTokenCount=turn.output_tokens - turn.thinking_tokens,
            thoughtsTokenCount=turn.thinking_tokens,
        )


def _result_text(response):
    return response["content"] if isinstance(response.get("content"), str) else str(response)
