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
class ModelLink:
    """One seat's access to one model."""

    seat: Seat
    model: str
    settings: LlmSettings
    gateway: Gateway
    on_reply: Callable[[Role, Reply], None] = lambda role, reply: None

    def ask(self, role: Role, history: History, tools: list[dict[str, Any]], smallest: bool = False) -> Reply:
        sender = self.seat.firm, role, self.model, self.seat.day, self.seat.minute
        prompt = history.messages, tools, self.settings, history.added, history.trimmed
        reply = self.gateway(Request(*sender, *prompt, smallest, history.characters))
        self.on_reply(role, reply)
        return reply

    def write(self, role: Role, instructions: str, material: str) -> str:
        """One request without tools or history. The text is empty if the reply is missing, refused or cut off."""
        try:
            reply = self.ask(role, History(instructions, material, []), [])
        except ContextOverflow:
            return ""
        return replies.text_of(reply.message) if reply.outcome == "ok" else ""


class Conversation:
    def __init__(self, link: ModelLink, role: Role, system: str, opening: str, tools: Iterable[ToolSpec]) -> None:
        self._role: Role = role
        self._link, self._settings, self._tools = link, link.settings, schemas(tools)
        self.window = link.settings.context_characters or link.settings.context_tokens
        self.history = History(system, opening, self._tools, by_characters=link.settings.context_characters is not None)
        self.turns = 0
        self._recorded = RecordedConversation(lambda day: link.settings)
        self._recorded_replies: deque[RecordedReply] = deque()

    @property
    def is_replaying(self) -> bool:
        """Whether its next reply comes from another version's record."""
        return bool(self._recorded_replies)

    def resume_from(self, recorded: RecordedConversation, pending: Iterable[RecordedReply]) -> None:
        """Continue a recorded conversation. The `pending` replies are replayed before the model is asked again."""
        self._recorded, self._recorded_replies = recorded, deque(pending)
        while self._recorded_replies and self._recorded_replies[-1].role != self._role:
            self._recorded_replies.pop()
        if not self._recorded_replies:
            recorded.close()
            self._adopt_recorded_history()

    def continued_with(self, link: ModelLink, system: str, tools: Iterable[ToolSpec]) -> "Conversation":
        """The same conversation, continued with another model, system prompt or set of tools."""
        tools, old = list(tools), self.history
        if (link, system, schemas(tools)) == (self._link, old.messages[0]["content"], self._tools):
            return self
        new = Conversation(link, self._role, system, old.messages[1]["content"], tools)
        new.turns = self.turns
        new.history.copy_exchanges(old, same_model=link.model == self._link.model)
        return new

    def next_reply(self, note: Callable[[], str] | None = None) -> tuple[Reply, list[replies.RequestedCall]]:
        reply = self._replay() if self.is_replaying else self._ask(note)
        self.turns += 1
        message, calls = replies.read(reply, self.turns)
        self.history.add_reply(message)
        return reply, calls

    def _replay(self) -> Reply:
        """The next recorded reply. The history becomes its recorded prompt, whatever this version would have sent."""
        while True:
            self._recorded.follow(recorded := self._recorded_replies.popleft())
            self._link.on_reply(recorded.role, recorded.reply)
            if recorded.role == self._role:
                self._adopt_recorded_history()
                self.turns -= 1
                return recorded.reply

    def _adopt_recorded_history(self) -> None:
        recorded = self._recorded
        assert recorded.latest
        system, opening, *_ = (message["content"] for message in recorded.history.messages)
        self.history = History(system, opening, self._tools, self._settings.context_characters is not None)
        self.history.copy_exchanges(recorded.history, same_model=True)
        self.history.added = list(recorded.history.added)
        self._link, self.turns = replace(self._link, model=recorded.latest.model), recorded.turns

    def _ask(self, note: Callable[[], str] | None) -> Reply:
        if self.history.size > self.window:
            self._trim(self.window)
            self.history.shorten(self.window)
        if note:
            self.history.add_line(note())
        smallest = False
        while True:
            try:
                return self._link.ask(self._role, self.history, self._tools, smallest)
            except ContextOverflow:
                # The model's real limit is lower than the window, so shrink the window for the rest of the run.
                before = self.history.size
                self.window = min(self.window, int(before * 0.8))
                self._trim(self.window)
                smallest = self.history.size >= before and not self.history.shorten(before / 2)

    def answer(self, call: replies.RequestedCall, text: str) -> None:
        self.history.add({"role": "tool", "tool_call_id": call.id, "content": text.strip() or "(nothing)"})

    def tell(self, text: str) -> None:
        self.history.add(user(text))

    def reset(self, opening: str) -> None:
        self.history.drop(len(self.history.exchanges))
        self.history.added = []
        self.history.set_opening(opening)

    def _trim(self, window: int) -> None:
        history, share = self.history, self._settings.keep_share
        match self._settings.memory:
            case "sliding":
                history.drop(history.count_over_size(window))
            case "messages":
                messages = sum(len(exchange.messages) for exchange in history.exchanges)
                history.drop(max(history.count_over_messages(messages * share), history.count_over_size(window)))
            case "summary" if self._summarise(window):
                history.drop(history.count_over_size(window))
            case _:
                if count := history.count_over_size(window * share):
                    history.drop(count)
                    history.set_opening(AFTER_A_TRIM)

    def _summarise(self, window: int) -> bool:
        """Replace the middle of the conversation with the model's summary of it. Returns whether that worked."""
        history, settings = self.history, self._settings
        start = history.count_holding(settings.keep_first)
        too_many = history.count_over_messages(settings.keep_last, start)
        count = max(too_many, history.count_over_size(window * settings.keep_share, start))
        middle = [message for exchange in history.exchanges[start : start + count] for message in exchange.messages]
        summary = self._link.write("summary", SUMMARISE, "\n".join(map(_as_text, middle))) if middle else ""
        if summary:
            history.drop(count, start)
            history.insert(start, user(f"Summary of earlier turns:\n{summary}"))
        return bool(summary)


def _as_text(message: Message) -> str:
    calls = [f"{call['function']['name']}({call['function']['arguments']})" for call in message.get("tool_calls", ())]
    return " ".join((f"{message['role']}:", replies.text_of(message), *calls))
