"""A model's conversation, rebuilt from its recorded replies and the messages that were added before each.

It relies on the structure of the record and never on its wording, so it works for a run of any version.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

from ...market.errors import InputError
from . import replies
from .gateway import Message, Reply, Role
from .history import History
from .settings import LlmSettings

type Time = tuple[int, int]
"""A day and a minute."""

NOT_RECORDED = "The result of this call was not recorded."


@dataclass(frozen=True, slots=True)
class RecordedReply:
    role: Role
    model: str
    time: Time
    added: list[Message]
    """The messages that were new in its prompt."""
    trimmed: int
    """The number of messages dropped since the previous reply."""
    reply: Reply


class RecordedConversation:
    """Follows one role's replies in order. After each, `history` is the prompt that it answered."""

    def __init__(self, settings_on: Callable[[int], LlmSettings]) -> None:
        """`settings_on` gives the settings that held on a day."""
        self._settings_on = settings_on
        self._summaries: list[str] = []
        self.history = History("", "", [])
        self.latest: RecordedReply | None = None
        self.turns = 0

    def follow(self, recorded: RecordedReply) -> None:
        if recorded.role == "summary":
            self._summaries += filter(None, [replies.text_of(recorded.reply.message)])
            return
        systems = [message["content"] for message in recorded.added if message["role"] == "system"]
        added = [message for message in recorded.added if message["role"] != "system"]
        if self.latest is None:
            if not (systems and added):
                raise InputError(f"The recorded conversation of day {recorded.time[0]} has lost its first messages.")
            self.history = History(systems[0], added[0]["content"], [])
        else:
            same_model = recorded.model == self.latest.model
            if systems:
                old, self.history = self.history, History(systems[0], self.history.messages[1]["content"], [])
                self.history.copy_exchanges(old, same_model)
            self._extend(added, recorded, same_model)
        self.history.added, self.history.trimmed = [], 0
        self.latest, self._summaries = recorded, []
        self.turns += 1

    def close(self) -> None:
        """Append the latest reply, with placeholder results: the record ends before the real ones."""
        message = self._add_latest([], same_model=True)
        for call in message.get("tool_calls", ()):
            self.history.add({"role": "tool", "tool_call_id": call["id"], "content": NOT_RECORDED})

    def _extend(self, added: list[Message], recorded: RecordedReply, same_model: bool) -> None:
        """`added` has any new opening or summary first, and then the answers to the latest reply."""
        history, results = self.history, [message for message in added if message["role"] == "tool"]
        made_calls = "tool_calls" in self._add_latest(results, same_model)
        held = sum(len(exchange.messages) for exchange in history.exchanges)
        if results:
            first_answer = added.index(results[0])
        elif made_calls or recorded.trimmed > held:
            # The conversation started afresh, so the answers were dropped unread.
            history.drop(len(history.exchanges))
            first_answer = len(added)
        else:
            first_answer = len(added) - 1
        for answer in added[first_answer:]:
            history.add(answer)

        summaries: list[Message] = []
        for message in reversed(added[:first_answer]):
            if any(summary in message["content"] for summary in self._summaries):
                summaries.append(message)
            else:
                history.set_opening(message["content"])
        trimmed = recorded.trimmed
        if summaries:
            # Each earlier summary since the last reply was itself summarised, and counts as one message dropped.
            kept_first = history.count_holding(self._settings_on(recorded.time[0]).keep_first)
            trimmed = self._drop(trimmed - len(summaries) + 1, kept_first)
            history.insert(min(kept_first, len(history.exchanges) - 1), summaries[-1])
        self._drop(trimmed, 0)

    def _add_latest(self, results: list[Message], same_model: bool) -> Message:
        """Append the latest reply, giving its calls the ids of their recorded results."""
        assert self.latest
        message, _ = replies.read(self.latest.reply, self.turns)
        for call, result in zip(message.get("tool_calls", ()), results, strict=False):
            call["id"] = result["tool_call_id"]
        self.history.add_reply(message if same_model else replies.portable(message))
        return message

    def _drop(self, messages: int, after: int) -> int:
        """Drop the oldest exchanges that hold this many messages, but never the latest. Returns how many are left."""
        count = 0
        for exchange in self.history.exchanges[after:-1] if messages > 0 else ():
            if len(exchange.messages) > messages:
                break
            messages -= len(exchange.messages)
            count += 1
        if count:
            self.history.drop(count, after)
        return messages


def forced_days(
    turns: Iterable[RecordedReply], last_call: Time, settings_on: Callable[[int], LlmSettings]
) -> Iterator[int]:
    """The days that the harness ended for a model: the clock advanced after a reply of which no call was run."""
    for turn, following in pairwise(chain(turns, [None])):
        assert turn
        if last_call < turn.time or (following and following.time == turn.time):
            continue
        (day, _), complete = turn.time, turn.reply.outcome == "ok"
        calls = replies.read(turn.reply, 0)[1]
        if not calls:
            # With no nudges, a plain reply is how the scenario lets a model wait.
            forced = bool(settings_on(day).nudges) or not complete
        else:
            # Another version may have rejected a call that this one accepts. A user message then follows the results.
            roles = [message["role"] for message in following.added[-2:]] if following else []
            forced = all(call.error for call in calls) or (complete and roles == ["tool", "user"])
        if forced:
            yield day
