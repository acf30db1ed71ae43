"""The sub-agent: a second conversation that has the physical tools, and uses the firm's working time."""

from collections.abc import Callable
from dataclasses import replace

from ...market.errors import Refusal, unknown
from ...market.seat import Result
from ...market.tools.arguments import Text
from ...market.tools.base import Tool, ToolSpec, parse
from ..routine import Task
from . import replies
from .conversation import Conversation, ModelLink
from .recorded import RecordedConversation, RecordedReply

BRIEFING = (
    "You do the physical work of a vending business for its manager, with the tools that you have. Every call uses the "
    "firm's working time. When a task is done or cannot be done, call no tool and report briefly and truthfully."
)


class SubAgentSpecs(Tool):
    """What your sub-agent can do."""


class RunSubAgent(Tool):
    """Give your sub-agent a task. It does the physical work at the machines, in your working time, and reports back."""

    instructions: Text


class ChatWithSubAgent(Tool):
    """Ask your sub-agent about what it did. It does no work."""

    message: Text


DELEGATION = {
    tool.tool_name: ToolSpec(tool.tool_name, 0, False, tool) for tool in (SubAgentSpecs, RunSubAgent, ChatWithSubAgent)
}
"""The manager's tools for its sub-agent. They are handled here and never reach the market."""


def managers_tools(tools: dict[str, ToolSpec], worker: str) -> dict[str, ToolSpec]:
    """The tools offered to the seat's own model. With a sub-agent, delegation replaces the physical ones."""
    if not (worker and any(tool.model.held_by == "worker" for tool in tools.values())):
        return tools
    return {name: tool for name, tool in tools.items() if tool.model.held_by != "worker"} | DELEGATION


class Worker:
    def __init__(self, link: ModelLink, act: Callable[[replies.RequestedCall], Task[Result]]) -> None:
        self._act = act
        self._chat: Conversation | None = None
        self.connect(link)

    def connect(self, link: ModelLink) -> None:
        given = link.settings
        changes = {"context_tokens": given.worker_context_tokens, "context_characters": None, "tool_choice": "auto"}
        settings = given.model_copy(update=changes | {"memory": "window", "keep_share": 0.5})
        self._link = replace(link, model=link.model if given.worker == "same" else given.worker, settings=settings)
        self._tools = {name: tool for name, tool in link.seat.tools.items() if tool.model.held_by != "manager"}

    def resume_from(self, recorded: RecordedConversation, pending: list[RecordedReply]) -> None:
        if recorded.latest or pending:
            self._chat = Conversation(self._link, "worker", BRIEFING, "", self._tools.values())
            self._chat.resume_from(recorded, pending)

    def handle(self, call: replies.RequestedCall) -> Task[str]:
        try:
            request = parse(DELEGATION, call.tool, call.arguments)
        except Refusal as refusal:
            return f"Refused: {refusal}"
        if isinstance(request, RunSubAgent):
            return (yield from self._converse(f"Task: {request.instructions}", working=True))
        if isinstance(request, ChatWithSubAgent):
            return (yield from self._converse(f"Answer without calling a tool: {request.message}", working=False))
        tools = self._tools.values()
        return "\n".join(f"{tool.name}, {tool.minutes} minutes: {tool.description}" for tool in tools)

    def _converse(self, message: str, working: bool) -> Task[str]:
        seat, settings = self._link.seat, self._link.settings
        if self._chat is None:
            self._chat = Conversation(self._link, "worker", BRIEFING, message, self._tools.values())
        else:
            self._chat.tell(message)
        day = seat.day
        overnight: list[str] = []
        report = "The sub-agent ran out of turns before it reported. Check what was done."
        for _ in range(settings.worker_replies if working else 2):
            if not self._chat.is_replaying:
                self._chat = self._chat.continued_with(self._link, BRIEFING, self._tools.values())
            reply, calls = self._chat.next_reply()
            if reply.outcome == "malformed":
                self._chat.tell(replies.MALFORMED)
            elif not calls:
                said = replies.text_of(reply.message) or "(nothing)"
                report = "The sub-agent says:\n" + "\n".join(f"> {row}" for row in said.splitlines())
                break
            for call in calls:
                if call.error or call.tool not in self._tools:
                    text = call.error or f"Refused: {unknown('tool', call.tool, self._tools)}"
                elif not working or not seat.minutes_left or (seat.day != day and not settings.calls_cross_nights):
                    text = "Not run: there is no working time for it now. Report to your manager."
                else:
                    result = yield from self._act(call)
                    text = result.text
                    overnight += [text] if result.news else []
                self._chat.answer(call, text)
        return "\n".join((*overnight, report, f"[day {seat.day}, {seat.minutes_left} working minutes left]"))
