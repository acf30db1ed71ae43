"""Every model is asked through this. It replays what is recorded, and meters, retries and records the rest."""

import math
import random
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import count
from threading import Lock, Semaphore

from ...agents.llm.gateway import ContextOverflow, Reply, Request
from ...agents.llm.settings import LlmSettings
from ...market.errors import InputError
from ...market.text import harmless
from ..stops import Stop, Stopper
from .access import Access, scrubbed
from .faults import Fault, fault_of
from .meter import Meter, ModelCall
from .reading import cleaned, read_into, reply_of

EMPTY_RETRIES = 3
"""After these, an empty reply is taken to be the model's own doing, and the seat deals with it."""
UNREACHABLE_RETRIES = 3
"""For a server that has not yet answered, where the address is the likely fault."""
LONGEST_BACKOFF = 60
PROMPT_OVERHEAD = 1_000
"""Tokens that a provider may add to a prompt, such as its own words on tool use."""


def check_models(models: Iterable[tuple[str, LlmSettings]], access: Access, budget: float | None) -> None:
    """Refuse a model that could not be reached, or a budget that could not be kept, before anything is spent."""
    if not (models := list(models)):
        return
    from . import provider

    access.check({model: provider.provider_of(model) for model, _ in models})
    for model, settings in models:
        provider.check_key(model, access, settings)
        if budget is not None and provider.price(model, settings, 1000, 1000) is None:
            raise InputError(
                f"--budget: {model} has no known price, so a budget cannot be kept. Give its dollars per million "
                "tokens with --set llm.input_price=... --set llm.output_price=..."
            )


class _Replay:
    """Hands each asker its recorded replies in turn. The record is read only as far as it has been asked for."""

    def __init__(self, calls: Iterator[ModelCall], counts: Counter[tuple[str, str]]) -> None:
        self._calls = calls
        self._left = counts
        self._read: defaultdict[tuple[str, str], deque[ModelCall]] = defaultdict(deque)
        self._lock = Lock()

    def next_for(self, request: Request) -> ModelCall | None:
        asker = request.firm, request.role
        with self._lock:
            if not self._left[asker]:
                return None
            self._left[asker] -= 1
            while not self._read[asker]:
                if (call := next(self._calls)).outcome != "fault":
                    self._read[call.firm, call.role].append(call)
            return self._read[asker].popleft()


class ModelGateway:
    def __init__(self, access: Access, meter: Meter, stopper: Stopper, write: Callable[[ModelCall], None]) -> None:
        self._access = access
        self._meter = meter
        self._stopper = stopper
        self._write = write
        self._lock = Lock()
        self._replay = _Replay(iter(()), Counter())
        self._turns: dict[str, tuple[int, int]] = {}
        """By firm, the day of its last request and how many it has made on that day."""
        self._answering: set[str] = set()
        self._closed = False
        self.before_going_live: Callable[[Request], None] = lambda request: None
        self.trouble = ""
        """The passing fault that is being waited out, if any."""

    def remember(self, recorded: Callable[[], Iterator[ModelCall]]) -> None:
        """Count recorded calls now, and read them once more as they are asked for."""
        counts: Counter[tuple[str, str]] = Counter()
        for call in recorded():
            self._meter.count(call)
            counts[call.firm, call.role] += call.outcome != "fault"
        self._replay = _Replay(recorded(), counts)

    def close(self) -> None:
        """From now on nothing more is counted or written."""
        with self._lock:
            self._closed = True

    def __call__(self, request: Request) -> Reply:
        day, turns = self._turns.get(request.firm, (0, 0))
        self._turns[request.firm] = request.day, turns + 1 if day == request.day else 1
        call = self._replay.next_for(request) or self._ask(request)
        if call.outcome == "overflow":
            raise ContextOverflow
        return reply_of(call)

    def _ask(self, request: Request) -> ModelCall:
        self.before_going_live(request)
        settings, empties = request.settings, 0
        if self._turns[request.firm][1] > settings.turns_per_day:
            reason = f"{request.firm} took {settings.turns_per_day} turns on day {request.day}."
            raise Stop(
                "turn_limit", f"{reason} Go on with `vendmarket resume --set llm.turns_per_day=N`.", request.firm
            )
        for attempt in count():
            call, fault = self._attempt(request, may_be_empty=empties >= EMPTY_RETRIES)
            if fault is None:
                self.trouble = ""
                return call
            empties += fault is _EMPTY
            hopeless = fault.unreachable and request.model not in self._answering and attempt >= UNREACHABLE_RETRIES
            if not fault.passing or hopeless or attempt - empties >= settings.retries:
                tries = f" {attempt + 1} times" if attempt else ""
                reason = f"{request.model}, playing {request.firm}, failed{tries}: {call.error}"
                raise Stop(
                    "provider_error", f"{reason}\n{fault.advice} Then go on with `vendmarket resume`.", request.firm
                )
            backoff = min(LONGEST_BACKOFF, settings.retry_seconds * 2 ** min(attempt - empties, 20))
            wait = backoff * random.uniform(0.75, 1.25) if fault.wait is None else fault.wait
            self.trouble = f"{request.model}: {(call.error or '')[:120]} (trying again in {wait:.0f} s)"
            self._stopper.sleep(wait)
        raise AssertionError

    def _attempt(self, request: Request, may_be_empty: bool) -> tuple[ModelCall, Fault | None]:
        from . import provider

        model, settings = request.model, request.settings
        call = ModelCall(
            firm=request.firm, role=request.role, model=model, day=request.day, minute=request.minute, outcome="fault"
        )
        most = 0.0
        if self._meter.own.limit is not None or self._meter.shared.limit is not None:
            # No token is shorter than a character, so this cannot be too little.
            most = provider.price(model, settings, request.size + PROMPT_OVERHEAD, settings.max_output_tokens) or 0
        with (
            _slots(model, self._access.base(model), settings.max_concurrency),
            self._meter.own.reserving(most),
            self._meter.shared.reserving(most),
        ):
            self._stopper.check()
            started = time.monotonic()
            fault = self._send(request, call, may_be_empty)
            call.latency_s = round(time.monotonic() - started, 3)
            if call.outcome not in ("fault", "overflow"):
                call.added, call.trimmed = request.added, request.trimmed
            self._keep(call)
        return call, fault

    def _send(self, request: Request, call: ModelCall, may_be_empty: bool) -> Fault | None:
        from . import provider

        settings = request.settings
        secrets = self._access.secrets(settings.extra)
        try:
            reply, cost = provider.complete(
                request, self._access, min(settings.request_timeout, self._stopper.seconds_left + 1)
            )
        except Exception as error:
            fault = fault_of(error)
            call.error = harmless(scrubbed(fault.text, self._access.addresses() + secrets))[:2000]
            if not provider.is_overflow(error):
                return fault
            if request.smallest:
                return Fault(fault.text, False, "Even the shortest prompt is too long for this model's context.")
            call.outcome = "overflow"
            return None
        self._answering.add(request.model)
        read_into(call, request, cleaned(reply, secrets))
        listed = cost is not None and 0 < cost < math.inf and not call.estimated and settings.input_price is None
        call.cost_usd = (
            cost if listed else provider.price(request.model, settings, call.input_tokens, call.output_tokens)
        )
        if call.outcome == "empty" and not may_be_empty:
            call.outcome, call.error = "fault", _EMPTY.text
            return _EMPTY
        return Fault(call.error, passing=True) if call.error else None

    def _keep(self, call: ModelCall) -> None:
        with self._lock:
            if self._closed:
                raise self._stopper.stop or Stop("interrupted", "The run has ended.")
            meter = self._meter
            meter.count(call)
            meter.shared.spend(call.cost_usd or 0)
            call.spent_usd, call.budget_usd = None if meter.unpriced else round(meter.own.spent, 10), meter.own.limit
            try:
                self._write(call)
            except Stop as stop:
                # No other seat may buy a reply that could not be kept either.
                self._stopper.ask(stop)
                raise


_EMPTY = Fault("The reply was empty.", passing=True, wait=0)


@cache
def _slots(model: str, address: str | None, limit: int) -> Semaphore:
    """Shared by all runs in this process."""
    return Semaphore(limit)
