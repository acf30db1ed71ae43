"""The policy that asks a model for each move."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial

from ...market.errors import unknown
from ...market.seat import Call, Play, Result, Seat
from ..policy import Policy
from ..routine import Task
from . import replies
from .conversation import Conversation, ModelLink
from .gateway import Gateway, Reply, Role
from .recorded import RecordedConversation, RecordedReply
from .settings import LlmSettings, render_turn_note
from .takeover import CatchUp, SeatRecord
from .worker import DELEGATION, Worker, managers_tools

OPENING = "The business is yours. Run it with the tools."
FRESH_DAYS = "Each day starts a fresh conversation. Keep what you will need in notes, and read them each morning."
NUDGE = "No tool was called, so nothing happened. Carry on by calling a tool."
DAY_OVER = "Skipped: the day ended before this call. Send it again if you still want it."
ONE_CALL = "Skipped: only the first call in a reply is run. Send it again if you still want it."


@dataclass(eq=False, repr=False)
class LlmSeat(Policy):
    version = 2

    model: str
    settings: LlmSettings
    gateway: Gateway
    billed_roles: Collection[Role]
    forced_days: set[int] = field(default_factory=set)
    """Collects the days that had to be ended for the model."""
    budget: float | None = None

    def __post_init__(self) -> None:
        self._change: tuple[str, LlmSettings] | None = None
        self._tokens = self._messages = 0
        """Billable tokens and messages since the last call that reached the market."""
        self._input_tokens = self._output_tokens = 0
        self._spent: float | None = 0
        self._morning_result = ""
        self.past: SeatRecord | None = None
        """Set before `play`, when resuming a run that another version recorded."""
        self._catch_up: CatchUp | None = None

    def change_to(self, model: str, settings: LlmSettings) -> None:
        """Switch model or settings from the next turn on. The seat's briefing and tools are read again too."""
        self._change = model, settings

    def play(self, seat: Seat) -> Play:
        self._seat = seat
        if self.past:
            # The recorded replies are played under the settings of their time, which a fork may have changed since.
            self._change = self._change or (self.model, self.settings)
            self.settings = self.past.settings_on(self.past.since[0])
        link = self._connect()
        self._worker = Worker(link, self._act)
        opening = OPENING if seat.day == 1 else f"{OPENING} You take over on day {seat.day}: look around first."
        opening = f"{opening} {FRESH_DAYS}" if self.settings.memory == "notes" else opening
        chat = Conversation(link, "seat", seat.briefing, opening, self._tools.values())
        if self.past:
            self._take_over(chat, self.past)
        turns_without_call = 0
        while True:
            if self._catch_up and not chat.is_replaying:
                self._catch_up.end()
                self._catch_up = None
            if self._change and not chat.is_replaying:
                (self.model, self.settings), self._change = self._change, None
                link = self._connect()
                chat = chat.continued_with(link, seat.briefing, self._tools.values())
                self._worker.connect(link)
            day, settings = seat.day, self.settings
            reply, calls = chat.next_reply(partial(self._turn_note, chat) if settings.turn_note else None)
            self._messages += 1
            turns_without_call = 0 if any(not call.error for call in calls) else turns_without_call + 1
            for position, call in enumerate(calls):
                self._messages += 1
                chat.answer(call, (yield from self._result_of(call, position, day)))
            # With no nudges, a plain reply with no call is how the scenario lets a model wait.
            chose_to_wait = not (calls or settings.nudges) and reply.outcome == "ok"
            if chose_to_wait or turns_without_call > (settings.nudges or 2):
                turns_without_call = 0
                self.forced_days.update(() if chose_to_wait else (day,))
                self._messages += 1
                result = yield from self._act(replies.RequestedCall("", seat.end_day.tool, {}, None))
                chat.tell(f"You made no usable tool call, so you waited.\n{result.text}")
            elif reply.outcome == "cut_off" and not (calls and calls[-1].error):
                self._messages += 1
                chat.tell(f"{replies.CUT_OFF}, and any further calls in it were lost. Write less, and send them again.")
            elif not calls:
                self._messages += 1
                chat.tell(replies.MALFORMED if reply.outcome == "malformed" else NUDGE)
            if settings.memory == "notes" and seat.day != day:
                chat.reset(f"{FRESH_DAYS}\n{self._morning_result}")

    def _take_over(self, chat: Conversation, past: SeatRecord) -> None:
        own, workers = RecordedConversation(past.settings_on), RecordedConversation(past.settings_on)
        pending: list[RecordedReply] = []
        for recorded in past.replies:
            if pending or (recorded.role == "seat" and recorded.time >= past.since):
                pending.append(recorded)
            else:
                (workers if recorded.role == "worker" else own).follow(recorded)
                self._count(recorded.role, recorded.reply)
        self._tokens = 0
        chat.resume_from(own, [each for each in pending if each.role != "worker"])
        self._worker.resume_from(workers, [each for each in pending if each.role == "worker"])
        self._catch_up = CatchUp(self._seat, past)

    def _connect(self) -> ModelLink:
        self._tools = managers_tools(dict(self._seat.tools), self.settings.worker)
        return ModelLink(self._seat, self.model, self.settings, self.gateway, self._count)

    def _turn_note(self, chat: Conversation) -> str:
        spent, budget = self._spent, self.budget
        values = {
            "day": self._seat.day,
            "days": self._seat.last_day,
            "turn": chat.turns + 1,
            "context_tokens": chat.history.size,
            "context_limit": chat.window,
            "input_tokens": self._input_tokens,
            "output_tokens": self._output_tokens,
            "cost_usd": spent,
            "budget_usd": budget,
            "budget_left_usd": None if spent is None or budget is None else budget - spent,
        }
        return render_turn_note(self.settings.turn_note, values)

    def _result_of(self, call: replies.RequestedCall, position: int, day: int) -> Task[str]:
        if position and self.settings.one_call_a_reply:
            return ONE_CALL
        if call.error:
            return call.error
        if self._seat.day != day and not self.settings.calls_cross_nights:
            return DAY_OVER
        if call.tool in DELEGATION and self._tools.get(call.tool) is DELEGATION[call.tool]:
            return (yield from self._worker.handle(call))
        if call.tool in self._seat.tools and call.tool not in self._tools:
            return f"Refused: {unknown('tool', call.tool, ())} Your sub-agent has it: use run_sub_agent."
        return (yield from self._act(call)).text

    def _act(self, requested: replies.RequestedCall) -> Task[Result]:
        call, day = Call(requested.tool, requested.arguments, self._tokens, self._messages), self._seat.day
        self._tokens = self._messages = 0
        result = (self._catch_up and self._catch_up.result_of(call)) or (yield call)
        if self._seat.day != day:
            self._morning_result = result.text
        return result

    def _count(self, role: Role, reply: Reply) -> None:
        self._tokens += reply.output_tokens if role in self.billed_roles else 0
        self._input_tokens += reply.input_tokens
        self._output_tokens += reply.output_tokens
        self._spent, self.budget = reply.spent_usd, reply.budget_usd
