"""Getting one reply from a provider, within the budget, and retrying while another attempt could succeed."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from threading import Semaphore

from ...agents.llm.gateway import Request, visible_characters
from ...market.text import escape_controls
from ..termination import Stop, StopToken
from . import provider
from .access import Access, redacted
from .faults import FEW_RETRIES, Fault, fault_of
from .meter import PROVIDER, Meter, ModelCall
from .options import options_for, thinking_budget
from .parsing import cleaned, empty_reply, is_cut_before_acting, read_into, tokens_sent
from .prices import cost_of, prices_of
from .prompts import prompt_for
from .routes import Route, route_of

USUAL_OUTPUT = 4_096
"""Enough for a reply with little reasoning. Rather than go below it, a run trims its context or stops."""
LEAST_OUTPUT = 512
LONGEST_BACKOFF = 60
PROMPT_OVERHEAD = 1_000
"""Tokens that a provider may add to a prompt, such as its own words on tool use."""
TOKENS_PER_SECOND = 50
"""The assumed output rate, to estimate the bill for a request that got no answer."""


@dataclass(slots=True)
class Adjustments:
    """Request options that a run adapts to one model's errors. They are not stored, so a resumed run adapts again."""

    output_limit: int
    largest_output_limit: int
    fixed: bool
    """The user or the scenario chose the limit."""
    summaries: bool = True
    """Whether the provider lets this account ask for summaries of reasoning."""

    def raise_limit(self) -> bool:
        """After a reply that was cut off. Returns whether there is more room."""
        before = self.output_limit
        self.output_limit = max(before, min(before * 2, self.largest_output_limit))
        return self.output_limit > before

    def lower_limit(self, refused: int, least: int) -> bool:
        """After a server has refused a limit. Returns whether there is a lower one to try."""
        if self.fixed or refused <= least:
            return False
        self.output_limit = self.largest_output_limit = max(least, refused // 2)
        return True


@dataclass(slots=True)
class _Attempts:
    """One request, and what its attempts have shown so far."""

    request: Request
    route: Route
    adjustments: Adjustments
    least_output: int
    """If the budget cannot pay for this many output tokens, the run stops."""
    with_reasoning: bool = True
    retries: Counter[str] = field(default_factory=Counter)

    def may_retry(self, cause: str, times: int = FEW_RETRIES) -> bool:
        self.retries[cause] += 1
        return self.retries[cause] <= times


class Client:
    def __init__(self, access: Access, meter: Meter, stop_token: StopToken, log: Callable[[ModelCall], None]) -> None:
        """`log` counts and records each attempt."""
        self._access = access
        self._meter = meter
        self._stop_token = stop_token
        self._log = log
        self._adjustments: dict[tuple[str, str, str, int | None], Adjustments] = {}
        self._reached: set[str] = set()
        self.retry_notice = ""

    def ask(self, request: Request) -> ModelCall:
        """Returns the attempt whose reply the caller gets. A permanent error raises Stop."""
        settings, route = request.settings, route_of(request.model, request.settings, self._access)
        # Adjustments are kept per caller, so that its requests never depend on which seat was quickest.
        caller = request.firm, request.role, request.model, settings.max_output_tokens
        fresh = Adjustments(route.output_limit, route.largest_output_limit, settings.max_output_tokens is not None)
        known = self._adjustments.get(caller, fresh)
        least = known.output_limit if known.fixed else USUAL_OUTPUT + thinking_budget(route, settings)
        attempts, made = _Attempts(request, route, replace(known), least), 0
        while True:
            call, fault = self._attempt(attempts)
            made += 1
            if fault is None:
                self.retry_notice = ""
                # If a lower output limit did not cure an overflow, the limit was not its cause.
                self._adjustments[caller] = known if call.outcome == "overflow" else attempts.adjustments
                return call
            if fault is not _RETRY_NOW:
                self._wait_or_stop(attempts, fault, call, made)

    def _wait_or_stop(self, attempts: _Attempts, fault: Fault, call: ModelCall, made: int) -> None:
        request, settings = attempts.request, attempts.request.settings
        # If a server has not yet answered, the address is the likely fault.
        maybe_permanent = fault.maybe_permanent or (fault.unreachable and request.model not in self._reached)
        give_up = not fault.transient or (maybe_permanent and not attempts.may_retry("maybe_permanent"))
        if give_up or not attempts.may_retry("transient", settings.retries):
            tries = f" {made} times" if made > 1 else ""
            reason = f"{request.model}, playing {request.firm}, failed{tries}: {call.error}"
            raise Stop("provider_error", f"{reason}\n{fault.advice} Then go on with `vendmarket resume`.", request.firm)
        backoff = min(LONGEST_BACKOFF, settings.retry_seconds * 2 ** min(attempts.retries["transient"] - 1, 20))
        wait = backoff * random.uniform(0.75, 1.25) if fault.wait is None else fault.wait
        self.retry_notice = f"{request.model}: {(call.error or '')[:120]} (trying again in {wait:.0f} s)"
        self._meter.seconds_by[PROVIDER] += min(wait, max(0, self._stop_token.seconds_left))
        self._stop_token.sleep(wait)

    def _attempt(self, attempts: _Attempts) -> tuple[ModelCall, Fault | None]:
        request = attempts.request
        model, settings = request.model, request.settings
        call = ModelCall(
            firm=request.firm, role=request.role, model=model, day=request.day, minute=request.minute, outcome="fault"
        )
        with ExitStack() as held:
            with self._stop_token.queueing():
                held.enter_context(_slots(model, self._access.base(model), settings.max_concurrency))
                limit = held.enter_context(self._reserving(attempts))
            self._stop_token.check()
            fault = self._send(attempts, call, limit)
            if call.outcome not in ("fault", "overflow"):
                call.added, call.trimmed = request.added, request.trimmed
            self._log(call)
        return call, fault

    @contextmanager
    def _reserving(self, attempts: _Attempts) -> Iterator[int]:
        """Yields the output limit. Near the end of a budget that is what the rest of it can pay for."""
        request, meter, limit = attempts.request, self._meter, attempts.adjustments.output_limit
        # No token is shorter than a character. Reasoning that is sent back was counted in the last prompt or reply.
        carried = meter.carried.get((request.firm, request.role), 0) + sum(map(visible_characters, request.added))
        prompt = max(request.size, carried) + PROMPT_OVERHEAD
        budgeted = meter.own.limit is not None or meter.shared.limit is not None
        if not (budgeted and (prices := prices_of(request.model, request.settings, prompt))):
            yield limit
            return
        least_output = min(attempts.least_output, limit)
        least, most = (prices.cost(prompt, tokens, written=prompt) for tokens in (least_output, limit))
        with meter.own.reserving(least, most) as own, meter.shared.reserving(least, own) as held:
            yield limit if held >= most or most == least else least_output + int((held - least) * 1e6 / prices.output)

    def _send(self, attempts: _Attempts, call: ModelCall, limit: int) -> Fault | None:
        request, route, access = attempts.request, attempts.route, self._access
        settings, prompt = request.settings, prompt_for(request, route, attempts.with_reasoning)
        options = options_for(request, route, access, prompt.messages, limit, attempts.adjustments.summaries)
        started = time.monotonic()
        try:
            timeout = min(settings.request_timeout, self._stop_token.seconds_left + 1)
            reply, cost = provider.send({"timeout": timeout} | options)
        except Exception as error:
            call.latency_s, fault = round(time.monotonic() - started, 3), fault_of(error)
            hidden = access.addresses() + access.secrets(settings.extra)
            call.error = escape_controls(redacted(fault.text, hidden))[:2000]
            if fault.billed:
                call.estimated, call.input_tokens = True, tokens_sent(request)
                call.output_tokens = min(limit, round(call.latency_s * TOKENS_PER_SECOND))
                call.cost_usd = cost_of(call, settings)
            return _after_error(attempts, call, fault, limit)
        call.latency_s = round(time.monotonic() - started, 3)
        self._reached.add(request.model)
        read_into(call, request, cleaned(reply, access.keys(settings.extra)), limit, prompt.prefix_hash)
        call.cost_usd = cost_of(call, settings, cost)
        return _after_reply(attempts, call, limit)


def _after_reply(attempts: _Attempts, call: ModelCall, limit: int) -> Fault | None:
    """The reason to retry, or None if the caller gets this reply."""
    adjustments = attempts.adjustments
    if call.outcome == "cut_off" and limit < adjustments.output_limit and call.output_tokens >= limit / 2:
        # A budget must not change play. Asking for the full limit stops the run, and a larger budget asks again.
        attempts.least_output = adjustments.output_limit
        return _discarded(call, f"The reply was cut off at {limit} tokens, which was all that the budget allowed.")
    if is_cut_before_acting(call, limit) and adjustments.raise_limit():
        attempts.least_output = adjustments.output_limit
        return _discarded(call, f"The reply was cut off at {limit} tokens, so it is asked for again with more room.")
    # After a few, an empty reply is taken to be the model's own doing, and the seat deals with it.
    if call.outcome == "empty" and attempts.may_retry("empty"):
        return _discarded(call, "The reply was empty.")
    return Fault(call.error, transient=True) if call.error else None


def _after_error(attempts: _Attempts, call: ModelCall, fault: Fault, limit: int) -> Fault | None:
    """The reason to retry or stop, or None if the caller can handle this error."""
    request, adjustments = attempts.request, attempts.adjustments
    match fault.kind:
        # As a server error, it says that another attempt may well succeed.
        case "filtered" | "malformed" if fault.transient and attempts.may_retry(fault.kind):
            return _RETRY_NOW
        case "filtered" if request.role != "embedding":
            empty_reply(call, "refusal")
        case "malformed" if request.role != "embedding":
            empty_reply(call, "malformed")
        case "output_limit" if adjustments.lower_limit(limit, LEAST_OUTPUT):
            return _RETRY_NOW
        case "overflow" if fault.names_output_limit and adjustments.lower_limit(limit, USUAL_OUTPUT):
            return _RETRY_NOW
        case "overflow" if not request.smallest:
            call.outcome = "overflow"
        case "overflow" if adjustments.lower_limit(limit, LEAST_OUTPUT):
            return _RETRY_NOW
        case "overflow":
            return Fault(fault.text, False, "Even the shortest prompt is too long for this model's context.")
        case "summaries" if adjustments.summaries:
            adjustments.summaries = False
            return _RETRY_NOW
        case "stale_reasoning" if attempts.with_reasoning:
            attempts.with_reasoning = False
            return _RETRY_NOW
        case _:
            return fault
    return None


def _discarded(call: ModelCall, why: str) -> Fault:
    call.outcome, call.error = "fault", why
    return _RETRY_NOW


_RETRY_NOW = Fault("", transient=True, wait=0)
"""Retry with no wait. It does not count against `llm.retries`, since each cause has its own limit."""


@cache
def _slots(model: str, address: str | None, limit: int) -> Semaphore:
    """Shared by all runs in this process."""
    return Semaphore(limit)
