"""A model that answers questions about a finished run. Its calls are kept in the run folder, and paid for once."""

import hashlib
import json
import math
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock
from pydantic import BaseModel

from ...agents.llm.gateway import ContextOverflow, Message, Reply, Request
from ...agents.llm.history import CHARACTERS_PER_TOKEN, user
from ...agents.llm.replies import json_in, text_of
from ...agents.llm.settings import LlmSettings
from ...analysis.records.folders import LOCK, LOCK_TIMEOUT, Run, read_lines
from ...analysis.records.validation import explaining_damage
from ...market.config.validation import validated
from ...market.errors import InputError
from ..models.access import Access
from ..models.gateway import ModelGateway, check_models
from ..models.meter import Meter, ModelCall, SharedBudget
from ..models.parsing import reply_of
from ..plan.schema import Caps
from ..record.folder import explained, line_of, open_log
from ..termination import Stop, StopToken

CALLS = "judge.jsonl"
TRIES = 2
SHORT_CHARACTERS = 3_000
"""A model that cannot read this much at once is not asked about less."""
SMALLEST_WINDOW = 1_000
"""A server that counts fewer tokens than this is miscounting, and not cutting the prompt to its window."""


class JudgeChoice:
    def __init__(
        self,
        model: str,
        settings: Mapping[str, Any] | None = None,
        api_base: str | Mapping[str, str] | None = None,
        api_key_env: Mapping[str, str] | None = None,
        budget: float | None = None,
        timeout: float | None = None,
    ) -> None:
        """`settings` has keys such as `llm.temperature`. The run's own settings are its players', and do not apply."""
        llm: dict[str, Any] = {}
        for key, value in (settings or {}).items():
            match key.split(".", 2):
                case ["llm", name]:
                    llm[name] = value
                case ["llm", "extra", name]:
                    llm["extra"] = {**llm.get("extra", {}), name: value}
                case _:
                    raise InputError(f"--set {key}: A judge takes only settings of the form llm.KEY.")
        self.model = model.strip()
        self.caps = validated(Caps, {"budget": budget, "timeout": timeout}, "--judge")
        """They apply to new calls. Recorded replies are free."""
        self.settings = validated(LlmSettings, llm, "--set", "llm")
        self.access = Access.of(api_base, api_key_env)


class Question(NamedTuple):
    material: str
    firm: str
    day: int
    """The call is logged under this day and firm."""


@dataclass(slots=True)
class Coverage:
    """How much a judge got through: parts of a transcript, or messages."""

    read: int = 0
    unread: int = 0
    """Those on which it gave no usable answer."""
    dropped: int = 0
    """Labels that could not be used."""


class Judge:
    def __init__(
        self, choice: JudgeChoice, log: Callable[[ModelCall], None], meter: Meter, stop_token: StopToken
    ) -> None:
        self.choice = choice
        self.reused = 0
        self.stopped: str | None = None
        """Why it could not go on, if so."""
        self._recorded: dict[bytes, ModelCall] = {}
        self._log = log
        self._gateway = ModelGateway(choice.access, meter, stop_token, self._record)
        self._checked = False
        self._room = math.inf
        """The characters of material that a server was seen to read before it cut a prompt."""

    def read[T: BaseModel](
        self,
        form: type[T],
        instructions: str,
        span: range,
        question_on: Callable[[range], Question],
        check: Callable[[range, T], None] = lambda span, answer: None,
    ) -> Iterator[tuple[range, T | None]]:
        """The answer on a span of items, or on each half of one that is too long for the model.

        `check` may correct an answer, or raise a ValueError that tells the model why it cannot be used.
        """
        question = question_on(span)
        try:
            yield span, self._ask(form, instructions, question, partial(check, span))
        except ContextOverflow:
            if len(span) > 1 and len(question.material) > SHORT_CHARACTERS:
                for half in (span[: len(span) // 2], span[len(span) // 2 :]):
                    yield from self.read(form, instructions, half, question_on, check)
            else:
                yield span, None

    def _ask[T: BaseModel](
        self, form: type[T], instructions: str, question: Question, check: Callable[[T], None]
    ) -> T | None:
        """None if the model gives no answer in that form when asked twice."""
        if len(question.material) > self._room:
            raise ContextOverflow
        schema = json.dumps(form.model_json_schema())
        system = f"{instructions}\n\nAnswer with one JSON object that fits this schema, and nothing else:\n{schema}"
        messages: list[Message] = [{"role": "system", "content": system}, user(question.material)]
        for _ in range(TRIES):
            text = text_of(self._reply(messages, question.firm, question.day).message)
            try:
                check(answer := json_in(text, form))
                return answer
            except ValueError as error:
                said = {"role": "assistant", "content": text[:2000].strip() or "(nothing)"}
                messages = [*messages, said, user(f"That cannot be used. {error} Send the JSON object alone.")]
        return None

    def _reply(self, messages: list[Message], firm: str, day: int) -> Reply:
        model, settings = self.choice.model, self.choice.settings
        if (key := _key(model, messages)) in self._recorded:
            self.reused += 1
        else:
            if not self._checked:
                check_models([(model, settings)], self.choice.access, self.choice.caps.budget)
                self._checked = True
            self._gateway(Request(firm, "judge", model, day, 0, messages, [], settings, added=messages))
        call = self._recorded[key]
        if call.prompt_cut and call.input_tokens >= SMALLEST_WINDOW:
            # Half, for the instructions, the reply and text that is denser than prose.
            self._room = call.input_tokens * CHARACTERS_PER_TOKEN / 2
            raise ContextOverflow
        return reply_of(call)

    def remember(self, call: ModelCall) -> None:
        if call.added:
            self._recorded[_key(call.model, call.added)] = call

    def _record(self, call: ModelCall) -> None:
        self._log(call)
        self.remember(call)


def recorded_calls(folder: Path) -> list[ModelCall]:
    log = folder / CALLS
    return [validated(ModelCall, line, str(log)) for line in read_lines(log, needs="outcome")] if log.exists() else []


class FolderJudge:
    """Judges one run after another, within one budget and one time limit."""

    def __init__(self, choice: JudgeChoice, shared: SharedBudget | None = None) -> None:
        self.choice = choice
        self.meter = Meter(choice.caps.budget, shared)
        """Of the calls made now."""
        self.reused = 0
        self.stopped: str | None = None
        self._stop_token = StopToken()
        if timeout := choice.caps.timeout:
            self._stop_token.set_deadline(timeout, Stop("timeout", f"The judge has used its {timeout:g} seconds."))

    def work_on(self, run: Run, work: Callable[[Judge, Run], None]) -> bool:
        """Returns whether it can go on to another run."""
        with self.judging(run.path) as judge, explaining_damage(run.path):
            self._stop_token.check()
            work(judge, run.reopened())
        return not self.stopped

    @contextmanager
    def judging(self, folder: Path) -> Iterator[Judge]:
        """A judge whose calls have a log of their own, and so stay out of the run's own record and usage.

        A cap or a lasting fault ends the block early, and sets `stopped`.
        """
        with explained(folder), FileLock(folder / LOCK, LOCK_TIMEOUT), open_log(folder / CALLS, create=True) as out:

            def write(call: ModelCall) -> None:
                out.write(line_of(call))
                os.fsync(out.fileno())

            judge = Judge(self.choice, write, self.meter, self._stop_token)
            for call in recorded_calls(folder):
                judge.remember(call)
            try:
                with self._stop_token.on_signals():
                    yield judge
            except Stop as stop:
                # The gateway's advice is for a run, and a judge is not resumed.
                cause = re.sub(r"\s*(Then g|G)o on with `vendmarket resume.*", "", stop.reason, flags=re.DOTALL)
                cause = re.sub(r", playing \S+,", "", cause, count=1).replace("The run was", "It was")
                self.stopped = judge.stopped = f"{cause} Give the command again to go on: the replies so far are kept."
            self.reused += judge.reused


def judging(folder: Path, choice: JudgeChoice, shared: SharedBudget | None = None) -> AbstractContextManager[Judge]:
    """A judge for one run."""
    return FolderJudge(choice, shared).judging(folder)


def _key(model: str, messages: list[Message]) -> bytes:
    return hashlib.sha256(json.dumps([model, messages], sort_keys=True).encode()).digest()
