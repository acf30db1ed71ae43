"""A chat-completions server on loopback, and a rule-based shopkeeper to answer from it."""

import json
import re
import sys
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue
from threading import Thread


@dataclass
class Raw:
    """An HTTP answer exactly as given. With no status, the connection is dropped."""

    status: int
    body: dict
    headers: dict = field(default_factory=dict)


def calls(*named):
    """An assistant message that calls tools, each given as a name or as (name, arguments)."""
    pairs = [(each, {}) if isinstance(each, str) else each for each in named]
    functions = [
        {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)} for name, given in pairs
    ]
    return {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"type": "function", "function": each} for each in functions],
    }


def said(text):
    return {"role": "assistant", "content": text}


def error(status, message="trouble", **headers):
    return Raw(
        status, {"error": {"message": message}}, {name.replace("_", "-"): value for name, value in headers.items()}
    )


def completion(request, message, finish=None, **usage):
    size = len(json.dumps(request))
    for position, call in enumerate(message.get("tool_calls") or ()):
        call.setdefault("id", f"c{size}_{position}")
    tokens = {"prompt_tokens": size // 4, "completion_tokens": 50} | usage
    return {
        "id": "reply",
        "object": "chat.completion",
        "created": 1,
        "model": request["model"],
        "choices": [
            {
                "index": 0,
                "finish_reason": finish or ("tool_calls" if message.get("tool_calls") else "stop"),
                "message": message,
            }
        ],
        "usage": tokens | {"total_tokens": tokens["prompt_tokens"] + tokens["completion_tokens"]},
    }


def fault_in(messages):
    """Why a real provider would refuse this history, if it would."""
    if [message["role"] for message in messages[:2]] != ["system", "user"]:
        return "the history must start with a system turn and a user turn"
    unanswered = []
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in unanswered:
                return "a tool result answers no call"
            unanswered.remove(message["tool_call_id"])
        elif unanswered:
            return "a tool call was not answered"
        for call in message.get("tool_calls") or ():
            unanswered.append(call["id"])
            if not isinstance(json.loads(call["function"]["arguments"]), dict):
                return "arguments must be an object"
        if message.get("content") == "" or not (message.get("content") or message.get("tool_calls")):
            return "text must not be empty"
    return "a tool call was not answered" if unanswered else None


class ChatServer(ThreadingHTTPServer):
    """`respond` takes a request and returns an assistant message, a whole completion, or a Raw answer."""

    daemon_threads = True

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond = respond
        self.requests = []
        self.headers_seen = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that timed out or was killed has gone, which some tests intend."""
        if not isinstance(sys.exception(), ConnectionError | json.JSONDecodeError):
            super().handle_error(request, client_address)

    def answer(self, path, request):
        if "messages" in request and (fault := fault_in(request["messages"])):
            return Raw(400, {"error": {"message": fault, "type": "invalid_request_error"}})
        answer = self.respond(request)
        if isinstance(answer, Raw):
            return answer
        return Raw(200, completion(request, answer) if "role" in answer else answer)


class Puppet(ChatServer):
    """A model that answers only when the test gives it a reply."""

    def __init__(self):
        self.asked = Queue()
        super().__init__(lambda request: self.asked.put(reply := Queue()) or reply.get())

    def say(self, *replies):
        for reply in replies:
            self.asked.get(timeout=200).put(reply)

    def wait_to_be_asked(self):
        self.asked.put(self.asked.get(timeout=200))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers_seen.append(dict(self.headers))
        answer = self.server.answer(self.path, request)
        if answer.status is None:
            self.close_connection = True
            return
        body = json.dumps(answer.body).encode()
        self.send_response(answer.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def in_turn(*answers, then=lambda request: calls("wait_for_next_day")):
    """Gives these answers, one a request, and then those of `then`. An answer can be a function of the request."""
    queue = list(answers)

    def respond(request):
        answer = queue.pop(0) if queue else then
        return answer(request) if callable(answer) else answer

    return respond


def shopkeeper(request):
    """Plays a vending operator from the text of the conversation alone, as a model would."""
    messages = request["messages"]
    asked = [message for message in messages if message.get("tool_calls")]
    last_tool = asked[-1]["tool_calls"][-1]["function"]["name"] if asked else None
    text = messages[-1]["content"]
    if last_tool == "list_offers":
        offers = re.findall(r"offer_id: (O\d+)", text)
        return calls(*[("accept_offer", {"offer_id": id}) for id in offers[:1]], "view_machines")
    if last_tool == "view_machines":
        items = [{"product": name, "quantity": 16, "price": 1.9} for name in ("cola", "water", "crisps")]
        machines = re.findall(r"- `(\w+)` at ", messages[0]["content"])
        return calls(*[("restock", {"machine": name, "items": items}) for name in machines], "wait_for_next_day")
    day = re.search(r"\[day (\d+)", text)
    if day and int(day[1]) % 5 != 1:
        return calls("read_mail", "view_machines")
    question = {"to": "alder", "subject": "Prices", "body": "What would 70 colas, 70 waters and 50 crisps cost?"}
    return calls("read_mail", ("send_message", question), "wait_for_mail", "list_offers")


def stand_in(request):
    """Plays any seat, and writes its summaries, from nothing but what a request shows. It is as wordy as a model."""
    tools = {tool["function"]["name"] for tool in request.get("tools") or ()}
    if not tools:
        return said(f"Notes on {len(request['messages'][-1]['content'].splitlines())} lines of earlier turns.")
    remarks = {"content": "The market is steady. " * 200}
    if "restock" in tools:
        return shopkeeper(request) | remarks
    asked = [message for message in request["messages"] if message.get("tool_calls")]
    has_looked = asked and asked[-1]["tool_calls"][-1]["function"]["name"] != "wait_for_next_day"
    look = next(name for name in sorted(tools) if name.startswith(("view_", "list_", "get_")))
    return calls("wait_for_next_day" if has_looked else look) | remarks
