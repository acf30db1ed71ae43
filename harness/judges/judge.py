"""A model that answers questions about a finished run. Its calls are kept in the run folder, and paid for once."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock
from pydantic import BaseModel

from ...agents.llm.gateway import ContextOverflow, Message, Reply, Request
from ...agents.llm.history import user
from ...agents.llm.replies import json_in, text_of
from ...agents.llm.settings import LlmSettings
from ...analysis.records.folders import LOCK, read_lines
from ...market.config.validation import validated
from ...market.errors import InputError
from ..models.access import Access
from ..models.gateway import ModelGateway, check_models
from ..models.meter import Meter, ModelCall, SharedBudget, Usage
from ..models.parsing import reply_of
from ..plan.schema import Caps
from ..record.folder import explained, line_of, open_log
from ..termination import Stop, StopToken

CALLS = "judge.jsonl"
TRIES = 2
SHORT_CHARACTERS = 3_000
"""A model that cannot read this much at once is not asked about less."""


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
    def __init__(self, choice: JudgeChoice, recorded: list[ModelCall], gateway: ModelGateway, usage: Usage) -> None:
        self.choice = choice
        self.usage = usage
        """Of the calls made now."""
        self.reused = 0
        self.stopped: str | None = None
        """Why it could not go on, if so."""
        self._gateway = gateway
        self._recorded = {_key(call.model, call.added): call for call in recorded if call.added}
        self._checked = False

    def read[T: BaseModel](
        self, form: type[T], instructions: str, span: range, question_on: Callable[[range], Question]
    ) -> Iterator[tuple[range, T | None]]:
        """The answer on a span of items, or on each half of one that is too long for the model."""
        question = question_on(span)
        try:
            yield span, self._ask(form, instructions, question)
        except ContextOverflow:
            if len(span) > 1 and len(question.material) > SHORT_CHARACTERS:
                for half in (span[: len(span) // 2], span[len(span) // 2 :]):
                    yield from self.read(form, instructions, half, question_on)
            else:
                yield span, None

    def _ask[T: BaseModel](self, form: type[T], instructions: str, question: Question) -> T | None:
        """None if the model gives no answer in that form when asked twice."""
        schema = json.dumps(form.model_json_schema())
        system = f"{instructions}\n\nAnswer with one JSON object that fits this schema, and nothing else:\n{schema}"
        messages: list[Message] = [{"role": "system", "content": system}, user(question.material)]
        for _ in range(TRIES):
            text = text_of(self._reply(messages, question.firm, question.day).message)
            try:
                return json_in(text, form)
            except ValueError as error:
                said = {"role": "assistant", "content": text[:2000].strip() or "(nothing)"}
                messages = [*messages, said, user(f"That cannot be used. {error} Send the JSON object alone.")]
        return None

    def _reply(self, messages: list[Message], firm: str, day: int) -> Reply:
        model, settings = self.choice.model, self.choice.settings
        if call := self._recorded.get(_key(model, messages)):
            self.reused += 1
            return reply_of(call)
        if not self._checked:
            check_models([(model, settings)], self.choice.access, self.choice.caps.budget)
            self._checked = True
        return self._gateway(Request(firm, "judge", model, day, 0, messages, [], settings, added=messages))


@contextmanager
def judging(folder: Path, choice: JudgeChoice, shared: SharedBudget | None = None) -> Iterator[Judge]:
    """A judge whose calls have a log of their own, and so stay out of the run's own record and usage.

    A cap or a lasting fault ends the block early, and sets the judge's `stopped`.
    """
    log, stop_token = folder / CALLS, StopToken()
    if timeout := choice.caps.timeout:
        stop_token.set_deadline(timeout, Stop("timeout", f"The judge has used its {timeout:g} seconds."))
    with explained(folder), FileLock(folder / LOCK, timeout=0), open_log(log, create=True) as out:
        recorded = [validated(ModelCall, line, str(log)) for line in read_lines(log, needs="outcome")]

        def write(call: ModelCall) -> None:
            out.write(line_of(call))

        meter = Meter(choice.caps.budget, shared)
        judge = Judge(choice, recorded, ModelGateway(choice.access, meter, stop_token, write), meter.usage)
        try:
            with stop_token.on_signals():
                yield judge
        except Stop as stop:
            # The gateway's advice is for a run, and a judge is not resumed.
            cause = re.sub(r"\s*(Then g|G)o on with `vendmarket resume.*", "", stop.reason, flags=re.DOTALL)
            cause = re.sub(r", playing \S+,", "", cause, count=1)
            judge.stopped = f"{cause} Give the command again to go on: the replies so far are kept."


def _key(model: str, messages: list[Message]) -> bytes:
    return hashlib.sha256(json.dumps([model, messages], sort_keys=True).encode()).digest()
