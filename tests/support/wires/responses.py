"""OpenAI's Responses API, for a reasoning model."""

import json

from .base import SUMMARY, Refused, StrictServer, assistant, text_in, tool


class ResponsesServer(StrictServer):
    model = "openai/gpt-5.6"
    path = "/responses"

    def view(self, request):
        for each in request.get("tools", ()):
            schema = each["parameters"]
            # The real one makes these arguments required instead, and says nothing.
            if each.get("strict") is not False and set(schema["properties"]) - set(schema.get("required", ())):
                raise Refused(f"In strict mode the optional arguments of {each['name']} would be required.")
        messages = [{"role": "system", "content": request["instructions"]}] if request.get("instructions") else []
        for item in request["input"]:
            kind = item.get("type", "message")
            if len(item.get("call_id", "")) > 64:
                raise Refused("Invalid 'input.call_id': string too long.")
            if kind == "reasoning":
                if not self.is_signed(item.get("encrypted_content"), item.get("id")):
                    raise Refused(f"Item with id '{item.get('id')}' not found. Items are not persisted.", 404)
            elif kind == "function_call":
                if messages[-1]["role"] != "assistant":
                    messages.append(assistant(None, []))
                made = assistant(None, [(item["call_id"], item["name"], json.loads(item["arguments"]))])
                messages[-1].setdefault("tool_calls", []).extend(made["tool_calls"])
            elif kind == "function_call_output":
                messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": text_in(item["output"])})
            else:
                messages.append({"role": item["role"], "content": text_in(item["content"])})
        tools = [tool(each["name"], each["description"], each["parameters"]) for each in request.get("tools", ())]
        limit = request["max_output_tokens"]
        return {"model": request["model"], "messages": messages, "tools": tools, "max_tokens": limit}

    def reply(self, request, turn):
        id = f"rs_{turn.calls[0][0] if turn.calls else turn.input_tokens}"
        summary = [{"type": "summary_text", "text": SUMMARY}] if request.get("reasoning", {}).get("summary") else []
        output = [{"type": "reasoning", "id": id, "summary": summary}]
        if "reasoning.encrypted_content" in request.get("include", ()):
            output[0]["encrypted_content"] = self.sign(id)
        if turn.text:
            content = [{"type": "output_text", "text": turn.text, "annotations": []}]
            output.append(
                {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}
            )
        for id, name, given in turn.calls:
            ids = {"id": f"fc_{id}", "call_id": f"call_{id}"}
            output.append({"type": "function_call", **ids, "name": name, "arguments": json.dumps(given)})
        return {
            "id": "resp_1",
            "object": "response",
            "created_at": 1,
            "model": request["model"],
            "status": "incomplete" if turn.cut else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if turn.cut else None,
            "output": output,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": turn.input_tokens,
                "input_tokens_details": {"cached_tokens": turn.cached_tokens},
                "output_tokens": turn.output_tokens,
                "output_tokens_details": {"reasoning_tokens": turn.thinking_tokens},
                "total_tokens": turn.input_tokens + turn.output_tokens,
            },
        }
