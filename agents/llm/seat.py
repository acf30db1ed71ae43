"""The policy that asks a model for each move."""

from collections.abc import Collection
from functools import partial

from ...market.errors import unknown
from ...market.seat import Call, Play, Result, Seat
from ..policy import Policy
from ..routine import Task
from . import replies
from .conversation import Conversation, Line
from .gateway import Gateway, Reply, Role
from .recorded import RecordedConversation, RecordedReply
from .settings import LlmSettings
from .takeover import CatchUp, Past
from .turn_note import filled
from .worker import DELEGATION, Worker, managers_tools

OPENING = "The business is yours. Run it with the tools."
FRESH_DAYS = "Each day starts a fresh conversation. Keep what you will need in notes, and read them each morning."
NUDGE = "No tool was called, so nothing happened. Carry on by calling a tool."
DAY_OVER = "Skipped: the day ended before this call. Send it again if you still want it."
ONE_CALL = "Skipped: only the first call in a reply is run. Send it again if you still want it."


class LlmSeat(Policy):
    version = 2

    def __init__(
        self,
        model: str,
        settings: LlmSettings,
        gateway: Gateway,
        billed_roles: Collection[Role],
        forced_days: set[int] | None = None,
        budget: float | None = None,
    ) -> None:
        """`forced_days` collects the days that had to be ended for the model."""
        self._model = model
        self._settings = settings
        self._change: tuple[str, LlmSettings] | None = None
        self._gateway = gateway
        self._billed_roles = billed_roles
        self._forced_days = set() if forced_days is None else forced_days
        self._tokens = self._messages = 0
        """Since the last call that the market saw."""
        self._input_tokens = self._output_tokens = 0
        self._spent: float | None = 0
        self._budget = budget
        self._morning = ""
        self.past: Past | None = None
        """Set before it plays, if it goes on from another version's record."""
        self._catch_up: CatchUp | None = None

    def change_to(self, model: str, settings: LlmSettings) -> None:
        """From the next turn on, with the seat's briefing and tools as they then are."""
        self._change = model, settings

    def play(self, seat: Seat) -> Play:
        self._seat = seat
        if self.past:
            # The recorded replies are played under the settings of their time, which a fork may have changed since.
            self._change = self._change or (self._model, self._settings)
            self._settings = self.past.settings_on(self.past.since[0])
        line = self._connect()
        self._worker = Worker(line, self._act)
        opening = OPENING if seat.day == 1 else f"{OPENING} You take over on day {seat.day}: look around first."
        opening = f"{opening} {FRESH_DAYS}" if self._settings.memory == "notes" else opening
        talk = Conversation(line, "seat", seat.briefing, opening, self._tools.values())
        if self.past:
            self._take_over(talk, self.past)
        silences = 0
        while True:
            if self._catch_up and not talk.is_replaying:
                self._catch_up.end()
                self._catch_up = None
            if self._change and not talk.is_replaying:
                (self._model, self._settings), self._change = self._change, None
                line = self._connect()
                talk = talk.handed_to(line, seat.briefing, self._tools.values())
                self._worker.work_for(line)
            day, settings = seat.day, self._settings
            reply, asked = talk.next_reply(partial(self._turn_note, talk) if settings.turn_note else None)
            self._messages += 1
            silences = 0 if any(not call.fault for call in asked) else silences + 1
            for position, call in enumerate(asked):
                self._messages += 1
                talk.answer(call, (yield from self._result_of(call, position, day)))
            # With no nudges, a plain reply with no call is how the scenario lets a model wait.
            chose_to_wait = not (asked or settings.nudges) and reply.outcome == "ok"
            if chose_to_wait or silences > (settings.nudges or 2):
                silences = 0
                self._forced_days.update(() if chose_to_wait else (day,))
                self._messages += 1
                result = yield from self._act(replies.Asked("", seat.end_day.tool, {}, None))
                talk.tell(f"You made no usable tool call, so you waited.\n{result.text}")
            elif reply.outcome == "cut_off" and not (asked and asked[-1].fault):
                self._messages += 1
                talk.tell(f"{replies.CUT_OFF}, and any further calls in it were lost. Write less, and send them again.")
            elif not asked:
                self._messages += 1
                talk.tell(replies.MALFORMED if reply.outcome == "malformed" else NUDGE)
            if settings.memory == "notes" and seat.day != day:
                talk.start_afresh(f"{FRESH_DAYS}\n{self._morning}")

    def _take_over(self, talk: Conversation, past: Past) -> None:
        own, workers = RecordedConversation(past.settings_on), RecordedConversation(past.settings_on)
        to_come: list[RecordedReply] = []
        for recorded in past.replies:
            if to_come or (recorded.role == "seat" and recorded.time >= past.since):
                to_come.append(recorded)
            else:
                (workers if recorded.role == "worker" else own).follow(recorded)
                self._count(recorded.role, recorded.reply)
        self._tokens = 0
        talk.go_on_from(own, [each for each in to_come if each.role != "worker"])
        self._worker.go_on_from(workers, [each for each in to_come if each.role == "worker"])
        self._catch_up = CatchUp(self._seat, past)

    def _connect(self) -> Line:
        self._tools = managers_tools(dict(self._seat.tools), self._settings.worker)
        return Line(self._seat, self._model, self._settings, self._gateway, self._count)

    def _turn_note(self, talk: Conversation) -> str:
        spent, budget = self._spent, self._budget
        figures = {
            "day": self._seat.day,
            "days": self._seat.last_day,
            "turn": talk.turns + 1,
            "context_tokens": talk.history.size,
            "context_limit": talk.window,
            "input_tokens": self._input_tokens,
            "output_tokens": self._output_tokens,
            "cost_usd": spent,
            "budget_usd": budget,
            "budget_left_usd": None if spent is None or budget is None else budget - spent,
        }
        return filled(self._settings.turn_note, figures)

    def _result_of(self, call: replies.Asked, position: int, day: int) -> Task[str]:
        if position and self._settings.one_call_a_reply:
            return ONE_CALL
        if call.fault:
            return call.fault
        if self._seat.day != day and not self._settings.calls_cross_nights:
            return DAY_OVER
        if self._tools.get(call.tool) is DELEGATION.get(call.tool, False):
            return (yield from self._worker.handle(call))
        if call.tool in self._seat.tools and call.tool not in self._tools:
            return f"Refused: {unknown('tool', call.tool, ())} Your sub-agent has it: use run_sub_agent."
        return (yield from self._act(call)).text

    def _act(self, asked: replies.Asked) -> Task[Result]:
        call, day = Call(asked.tool, asked.arguments, self._tokens, self._messages), self._seat.day
        self._tokens = self._messages = 0
        result = (self._catch_up and self._catch_up.result_of(call)) or (yield call)
        if self._seat.day != day:
            self._morning = result.text
        return result

    def _count(self, role: Role, reply: Reply) -> None:
        self._tokens += reply.output_tokens if role in self._billed_roles else 0
        self._input_tokens += reply.input_tokens
        self._output_tokens += reply.output_tokens
        self._spent, self._budget = reply.spent_usd, reply.budget_usd
