"""One conversation with a model, kept inside its window by the scenario's memory rule."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from ...market.seat import Seat
from ...market.tools.base import ToolSpec
from . import replies
from .gateway import ContextOverflow, Gateway, Message, Reply, Request, Role
from .history import History, user
from .recorded import RecordedConversation, RecordedReply
from .settings import LlmSettings

AFTER_A_TRIM = "Earlier turns have been dropped to save space. Your records are intact. Carry on."
SUMMARISE = (
    "Condense this part of a business agent's transcript into neutral facts that it will need later: deals, open "
    "invoices, mail, market figures, pending actions and its latest position. Keep ids and numbers exact. "
    "Give no advice."
)


def schemas(tools: Iterable[ToolSpec]) -> list[dict[str, Any]]:
    return [
        {
            "type": "function",
            "function": {"name": tool.name, "description": tool.description, "parameters": tool.parameters},
        }
        for tool in tools
    ]


@dataclass(frozen=True, slots=True)
class Line:
    """The way from one seat to one model."""

    seat: Seat
    model: str
    settings: LlmSettings
    gateway: Gateway
    on_reply: Callable[[Role, Reply], None] = lambda role, reply: None

    def ask(self, role: Role, history: History, tools: list[dict[str, Any]], smallest: bool = False) -> Reply:
        where = self.seat.firm, role, self.model, self.seat.day, self.seat.minute
        what = history.messages, tools, self.settings, history.added, history.trimmed
        reply = self.gateway(Request(*where, *what, smallest, history.characters))
        self.on_reply(role, reply)
        return reply

    def write(self, role: Role, instructions: str, material: str) -> str:
        """Ask for a piece of text. It is empty if the model gives none, or not a whole one."""
        try:
            reply = self.ask(role, History(instructions, material, []), [])
        except ContextOverflow:
            return ""
        return replies.text_of(reply.message) if reply.outcome == "ok" else ""


class Conversation:
    def __init__(self, line: Line, role: Role, system: str, opening: str, tools: Iterable[ToolSpec]) -> None:
        self._role: Role = role
        self._line, self._settings, self._tools = line, line.settings, schemas(tools)
        self.window = line.settings.context_characters or line.settings.context_tokens
        self.history = History(system, opening, self._tools, by_characters=line.settings.context_characters is not None)
        self.turns = 0
        self._recorded = RecordedConversation(lambda day: line.settings)
        self._recorded_replies: deque[RecordedReply] = deque()

    @property
    def is_replaying(self) -> bool:
        """Whether its next reply comes from another version's record."""
        return bool(self._recorded_replies)

    def go_on_from(self, recorded: RecordedConversation, to_come: Iterable[RecordedReply]) -> None:
        """Take up a recorded conversation. The replies `to_come` are given in turn before the model is asked again."""
        self._recorded, self._recorded_replies = recorded, deque(to_come)
        while self._recorded_replies and self._recorded_replies[-1].role != self._role:
            self._recorded_replies.pop()
        if not self._recorded_replies:
            recorded.close()
            self._take_recorded_history()

    def handed_to(self, line: Line, system: str, tools: Iterable[ToolSpec]) -> "Conversation":
        """The conversation so far, for another model, briefing or set of tools."""
        tools, old = list(tools), self.history
        if (line, system, schemas(tools)) == (self._line, old.messages[0]["content"], self._tools):
            return self
        successor = Conversation(line, self._role, system, old.messages[1]["content"], tools)
        successor.turns = self.turns
        # One model's signed reasoning means nothing to another.
        keep = (lambda message: message) if line.model == self._line.model else replies.plain
        successor.history.take_over(old, keep)
        return successor

    def next_reply(self, note: Callable[[], str] | None = None) -> tuple[Reply, list[replies.Asked]]:
        reply = self._replay() if self.is_replaying else self._ask(note)
        self.turns += 1
        message, asked = replies.read(reply, self.turns)
        self.history.add_reply(message)
        return reply, asked

    def _replay(self) -> Reply:
        """The next recorded reply. The history becomes the prompt that it answered, whatever today's rules say."""
        while True:
            self._recorded.follow(recorded := self._recorded_replies.popleft())
            self._line.on_reply(recorded.role, recorded.reply)
            if recorded.role == self._role:
                self._take_recorded_history()
                self.turns -= 1
                return recorded.reply

    def _take_recorded_history(self) -> None:
        recorded = self._recorded
        assert recorded.latest
        system, opening, *_ = (message["content"] for message in recorded.history.messages)
        self.history = History(system, opening, self._tools, self._settings.context_characters is not None)
        self.history.take_over(recorded.history, lambda message: message)
        self.history.added = list(recorded.history.added)
        self._line, self.turns = replace(self._line, model=recorded.latest.model), recorded.turns

    def _ask(self, note: Callable[[], str] | None) -> Reply:
        if self.history.size > self.window:
            self._trim(self.window)
            self.history.shorten(self.window)
        if note:
            self.history.add_line(note())
        smallest = False
        while True:
            try:
                return self._line.ask(self._role, self.history, self._tools, smallest)
            except ContextOverflow:
                # The model's real limit is lower than the window, so the window shrinks for good.
                before = self.history.size
                self.window = min(self.window, int(before * 0.8))
                self._trim(self.window)
                smallest = self.history.size >= before and not self.history.shorten(before / 2)

    def answer(self, call: replies.Asked, text: str) -> None:
        self.history.add({"role": "tool", "tool_call_id": call.id, "content": text.strip() or "(nothing)"})

    def tell(self, text: str) -> None:
        self.history.add(user(text))

    def start_afresh(self, opening: str) -> None:
        self.history.drop(len(self.history.exchanges))
        self.history.added = []
        self.history.reopen(opening)

    def _trim(self, window: int) -> None:
        history, share = self.history, self._settings.keep_share
        match self._settings.memory:
            case "sliding":
                history.drop(history.excess(window))
            case "messages":
                messages = sum(len(exchange.messages) for exchange in history.exchanges)
                history.drop(max(history.beyond(messages * share), history.excess(window)))
            case "summary" if self._summarise(window):
                history.drop(history.excess(window))
            case _:
                if count := history.excess(window * share):
                    history.drop(count)
                    history.reopen(AFTER_A_TRIM)

    def _summarise(self, window: int) -> bool:
        """Replace the middle of the conversation with the model's own account of it."""
        history, settings = self.history, self._settings
        spared = history.covering(settings.keep_first)
        count = max(history.beyond(settings.keep_last, spared), history.excess(window * settings.keep_share, spared))
        middle = [message for exchange in history.exchanges[spared : spared + count] for message in exchange.messages]
        summary = self._line.write("summary", SUMMARISE, "\n".join(map(_transcribed, middle))) if middle else ""
        if summary:
            history.drop(count, spared)
            history.insert(spared, user(f"Summary of earlier turns:\n{summary}"))
        return bool(summary)


def _transcribed(message: Message) -> str:
    calls = [f"{call['function']['name']}({call['function']['arguments']})" for call in message.get("tool_calls", ())]
    return " ".join((f"{message['role']}:", replies.text_of(message), *calls))
