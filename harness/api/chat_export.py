"""Runs as chat transcripts for fine-tuning, rebuilt by replaying the run and recording each prompt."""

import json
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ...agents.llm import replies
from ...agents.llm.conversation import AFTER_A_TRIM, schemas
from ...agents.llm.gateway import Message, Reply, Request
from ...agents.llm.history import History
from ...agents.llm.recorded import RecordedConversation
from ...agents.llm.seat import OPENING
from ...analysis.records.atomic_write import replacing
from ...analysis.records.folders import CALLS, EVENTS, PLAN, RESULT, Json, Run, find_runs, fingerprint
from ...market.agents import Party
from ...market.errors import InputError
from ...market.model import Market
from ...market.seat import Call, Result, Seat
from ...scenarios.briefing import briefing_for
from ..episode.log_replay import recorded_replies, settings_on
from ..episode.loop import RunHooks
from ..plan import seats
from ..plan.build import offered_tools
from ..plan.scenario import firm_named, llm_settings
from ..plan.schema import Plan, Setup
from ..record.folder import explained, read_plan
from .verification import replay


@dataclass(frozen=True, slots=True)
class Transcript:
    policy: str
    messages: list[Message]
    tools: list[dict[str, Any]]
    new_from: int
    """Replies before this position are context, which an earlier transcript has already given."""
    tools_changed: bool = False
    """The version that made the run offered different tool schemas, of which only the hash was recorded."""


def export_chat(path: str | Path, out: str | Path, firm: str | None = None, min_score: float | None = None) -> int:
    """Write one firm's transcripts, by default the evaluated one's, from each run under `path`. Returns how many."""
    target, count = Path(out).expanduser(), 0
    if min_score is not None and math.isnan(min_score):
        raise InputError("--min-score: It must be a number.")
    if target.is_dir():
        raise InputError(f"--out {out}: That is a folder. Name a file, such as chat.jsonl.")
    if target.name in (PLAN, EVENTS, CALLS, RESULT) and target.with_name(PLAN).exists():
        raise InputError(f"--out {out}: That file is part of a run. Choose another name.")
    runs = find_runs(path)
    with explained(out):
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as file:
            for run in runs:
                lines = _lines_of(run, firm, min_score)
                file.writelines(json.dumps(line, separators=(",", ":")).encode() + b"\n" for line in lines)
                count += len(lines)
    return count


def _lines_of(run: Run, name: str | None, min_score: float | None) -> list[dict[str, Any]]:
    plan = read_plan(run.path)
    firm = firm_named(plan.scenario, name or "", f"{run.path}: --firm")
    score, status = run.result["firms"].get(firm, {}).get("score"), run.result["status"]
    if min_score is not None and (score is None or score < min_score):
        return []
    recorder = _TranscriptRecorder(plan, run.path, firm)
    if not (verdict := replay(run.path, RunHooks(on_start=recorder.attach, on_reply=recorder.on_reply))).ok:
        raise InputError(f"{run.path}: This run does not replay, so nothing was exported. {verdict.difference}")
    recorder.flush()
    metadata = {"run_id": run.id, "firm": firm, "seed": plan.seed, "score": score, "status": status}
    return [
        metadata
        | {"policy": each.policy, "new_from": each.new_from, "messages": each.messages, "tools": each.tools}
        | ({"tools_changed": True} if each.tools_changed else {})
        for each in recorder.transcripts
    ]


class _TranscriptRecorder:
    """Follows one firm through a replay: its requests while a model plays it, and otherwise its results."""

    def __init__(self, plan: Plan, folder: Path, firm: str) -> None:
        self._plan, self._firm = plan, firm
        self.transcripts: list[Transcript] = []
        self._recorded_replies = deque(each for each in recorded_replies(plan, folder, firm) if each.role != "worker")
        """Replies that other versions recorded, which a replay does not request again."""
        self._recorded = RecordedConversation(partial(settings_on, plan, firm))
        self._conversation: Transcript | None = None
        """A model's conversation so far, which is not yet among `transcripts`."""
        self._turns = 0
        self._setup: Setup | None = None
        self._from_calls: _ToolCallTranscripts | None = None

    def attach(self, market: Market) -> None:
        actor = market.turns.actors[self._firm]
        self._seat, self._finish = actor.seat, actor.toolset.finish
        actor.toolset = replace(actor.toolset, finish=self._on_result)
        self._follow_forks()

    def on_reply(self, request: Request, reply: Reply) -> None:
        if (request.firm, request.role) == (self._firm, "seat"):
            self._follow_record(math.inf)
            self._add_reply(request.model, request.messages, request.tools, request.trimmed, reply)

    def flush(self) -> None:
        self._follow_record(math.inf)
        self._end_conversation()
        if self._from_calls:
            self._from_calls.flush()

    def _on_result(self, market: Market, party: Party, result: Result) -> None:
        """Every result passes here once, as it is handed to the seat."""
        self._finish(market, party, result)
        if self._from_calls:
            self._from_calls.add(self._seat.calls[-1], result)
        self._follow_forks()
        self._follow_record(self._seat.day)

    def _follow_record(self, through_day: float) -> None:
        while self._recorded_replies and self._recorded_replies[0].time[0] <= through_day:
            self._recorded.follow(turn := self._recorded_replies.popleft())
            if turn.role == "seat":
                setup = self._plan.setup_on(turn.time[0])
                tools = offered_tools(setup.scenario, self._firm)
                changed = fingerprint(tools) != setup.tool_hashes.get(self._firm)
                prompt = self._recorded.history.messages
                self._add_reply(turn.model, prompt, tools, turn.trimmed, turn.reply, changed)

    def _follow_forks(self) -> None:
        setup = self._plan.setup_on(self._seat.day)
        if setup is self._setup:
            return
        self._setup = setup
        if self._from_calls:
            self._from_calls.flush()
        self._from_calls = None
        # A fraudster is among the seats only if a policy was chosen for it.
        if not seats.is_model(policy := setup.seats.get(self._firm, "reference")):
            self._follow_record(self._seat.day - 1)
            self._end_conversation()
            self._recorded = RecordedConversation(partial(settings_on, self._plan, self._firm))
            self._from_calls = _ToolCallTranscripts(setup, policy, self._seat, self.transcripts.append)

    def _add_reply(
        self, model: str, prompt: list[Message], tools: list[Json], trimmed: int, reply: Reply, changed: bool = False
    ) -> None:
        """A conversation ends when the next prompt no longer extends it, as after a trim."""
        last, new_from = self._conversation, len(prompt)
        extends = last and (model, tools, prompt[: len(last.messages)]) == (last.policy, last.tools, last.messages)
        if last and extends and not trimmed:
            new_from, changed = last.new_from, changed or last.tools_changed
        else:
            self._end_conversation()
        self._turns += 1
        message, _ = replies.read(reply, self._turns)
        self._conversation = Transcript(model, [*prompt, message], tools, new_from, changed)

    def _end_conversation(self) -> None:
        if self._conversation:
            self.transcripts.append(self._conversation)
        self._conversation = None


class _ToolCallTranscripts:
    """A non-model seat's calls, written as the conversation of a model with `window` memory and one call a reply."""

    def __init__(self, setup: Setup, policy: str, seat: Seat, emit: Callable[[Transcript], None]) -> None:
        firm, self._emit = seat.firm, emit
        self._policy, self._tools = policy, schemas(seat.tools.values())
        settings = llm_settings(setup.scenario, firm)
        self._window, self._share = settings.context_characters or settings.context_tokens, settings.keep_share
        briefing = seat.briefing or briefing_for(setup.scenario, firm, [])
        opening = OPENING if seat.day == 1 else AFTER_A_TRIM
        self._history = History(briefing, opening, self._tools, settings.context_characters is not None)
        self._calls = self._unwritten = 0

    def add(self, call: Call, result: Result) -> None:
        history, id = self._history, f"call_{self._calls + 1}"
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        calls = [{"id": id, "type": "function", "function": function}]
        history.add_reply({"role": "assistant", "content": None, "tool_calls": calls})
        history.add({"role": "tool", "tool_call_id": id, "content": result.text.strip() or "(nothing)"})
        if history.size > self._window:
            self._write(history.messages[:-2])
            if count := history.count_over_size(self._window * self._share):
                history.drop(count)
                history.set_opening(AFTER_A_TRIM)
            history.shorten(self._window)
        self._calls += 1
        self._unwritten += 2

    def flush(self) -> None:
        self._write(self._history.messages)

    def _write(self, messages: list[Message]) -> None:
        if self._unwritten:
            self._emit(Transcript(self._policy, messages, self._tools, len(messages) - self._unwritten))
        self._unwritten = 0
