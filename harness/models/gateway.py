"""Every model request goes through here. Recorded replies are replayed, and new ones metered and recorded."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from threading import Lock
from typing import TYPE_CHECKING

from ...agents.llm.gateway import ContextOverflow, Reply, Request
from ...agents.llm.settings import LlmSettings
from ..termination import Stop, StopToken
from .access import Access
from .meter import Meter, ModelCall
from .parsing import reply_of

if TYPE_CHECKING:
    from .client import Client


def check_access(access: Access, models: Collection[str]) -> None:
    """Refuse an address or key for a model that is not in use, or one address for several providers' keys."""
    access.check_names(models)
    if models:
        from .provider import provider_of  # This loads litellm, which takes seconds.

        access.check_sharing({model: provider_of(model) for model in models})


def check_models(models: Iterable[tuple[str, LlmSettings]], access: Access, budget: float | None) -> dict[str, str]:
    """Refuse a model that could not be reached, or a budget that could not be kept. Returns each model's route."""
    if not (models := list(models)):
        return {}
    from .preflight import check_model  # This loads litellm, which takes seconds.

    check_access(access, [model for model, _ in models])
    access.check_key_variables()
    return {model: str(check_model(model, settings, access, budget)) for model, settings in models}


class _Replay:
    """Hands each caller its recorded replies in turn. The record is read only as far as it has been asked for."""

    def __init__(self, calls: Iterator[ModelCall], counts: Counter[tuple[str, str]]) -> None:
        self._calls = calls
        self._left = counts
        self._read: defaultdict[tuple[str, str], deque[ModelCall]] = defaultdict(deque)
        self._lock = Lock()

    def next_for(self, request: Request) -> ModelCall | None:
        caller = request.firm, request.role
        with self._lock:
            if not self._left[caller]:
                return None
            self._left[caller] -= 1
            while not self._read[caller]:
                if (call := next(self._calls)).outcome != "fault":
                    self._read[call.firm, call.role].append(call)
            return self._read[caller].popleft()


class ModelGateway:
    def __init__(self, access: Access, meter: Meter, stop_token: StopToken, write: Callable[[ModelCall], None]) -> None:
        self._access = access
        self._meter = meter
        self._stop_token = stop_token
        self._write = write
        self._lock = Lock()
        self._replay = _Replay(iter(()), Counter())
        self._turns: Counter[tuple[str, int]] = Counter()
        """Requests, by firm and day."""
        self._client: Client | None = None
        self._closed = False
        self.before_live_request: Callable[[Request], None] = lambda request: None

    @property
    def retry_notice(self) -> str:
        """A line on the provider error that is being retried, or an empty string."""
        return self._client.retry_notice if self._client else ""

    def load_recorded(self, calls: Iterator[ModelCall], same_calls: Iterator[ModelCall]) -> None:
        """Count `calls` now. `same_calls` is read as replies are needed, so that the log is never all in memory."""
        counts: Counter[tuple[str, str]] = Counter()
        for call in calls:
            self._meter.count(call)
            counts[call.firm, call.role] += call.outcome != "fault"
        self._replay = _Replay(same_calls, counts)

    def close(self) -> None:
        """From now on nothing more is counted or written."""
        with self._lock:
            self._closed = True

    def __call__(self, request: Request) -> Reply:
        self._turns[request.firm, request.day] += 1
        call = self._replay.next_for(request) or self._ask(request)
        if call.outcome == "overflow":
            raise ContextOverflow
        return reply_of(call)

    def _ask(self, request: Request) -> ModelCall:
        self.before_live_request(request)
        settings = request.settings
        if self._turns[request.firm, request.day] > settings.turns_per_day:
            reason = f"{request.firm} took {settings.turns_per_day} turns on day {request.day}."
            raise Stop(
                "turn_limit", f"{reason} Go on with `vendmarket resume --set llm.turns_per_day=N`.", request.firm
            )
        # A replay needs no provider, and so never waits for litellm to load.
        from .client import Client

        with self._lock:
            self._client = self._client or Client(self._access, self._meter, self._stop_token, self._record)
        return self._client.ask(request)

    def _record(self, call: ModelCall) -> None:
        with self._lock:
            if self._closed:
                raise self._stop_token.stop or Stop("interrupted", "The run has ended.")
            meter = self._meter
            meter.count(call)
            meter.shared.spend_on(call)
            call.spent_usd, call.budget_usd = meter.own.total, meter.own.limit
            try:
                self._write(call)
            except Stop as stop:
                # Stop the other seats too, so that they pay for no reply that cannot be recorded.
                self._stop_token.request(stop)
                raise
