"""How a run ends."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from ..market.text import escape_controls

type Status = Literal[
    "completed",
    "bankrupt",
    "forfeited",
    "budget",
    "timeout",
    "turn_limit",
    "agent_error",
    "provider_error",
    "interrupted",
]

REACHED_THE_END: tuple[Status, ...] = ("completed", "bankrupt")
FINAL: tuple[Status, ...] = (*REACHED_THE_END, "forfeited")
"""A run with any other status can be resumed."""
UNSCORED: tuple[Status, ...] = ("provider_error", "interrupted")
"""Not the agent's fault, so the run gets no score."""
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGBREAK") if hasattr(signal, name)]
"""On Windows SIGTERM cannot be caught, and one program asks another to stop with SIGBREAK."""


class Stop(Exception):
    """Ends a run before its last day."""

    def __init__(self, status: Status, reason: str, firm: str | None = None, floored: list[str] | None = None) -> None:
        super().__init__(reason)
        self.status: Status = status
        self.reason = escape_controls(reason)
        self.firm = firm
        """The one firm at fault, if there is one."""
        self.floored = floored
        """The firms that get the lowest possible score, if that is already known. The others have no score."""


class StopToken:
    """Lets a signal, a deadline or a thread ask a run to stop. It stops once its record is consistent."""

    def __init__(self) -> None:
        self.stop: Stop | None = None
        self._requested = threading.Event()
        self._deadline: tuple[float, Stop] | None = None
        self._interruptible = False
        self._queue_lock = threading.Lock()
        self._in_queue = 0
        self._queued_since = self._queued_before = 0.0

    def request(self, stop: Stop) -> None:
        self.stop = self.stop or stop
        self._requested.set()

    def set_deadline(self, seconds: float, stop: Stop) -> None:
        self._deadline = time.monotonic() + seconds, stop

    @property
    def seconds_left(self) -> float:
        return self._deadline[0] + self.seconds_queued - time.monotonic() if self._deadline else math.inf

    @property
    def seconds_queued(self) -> float:
        with self._queue_lock:
            return self._queued_before + (time.monotonic() - self._queued_since if self._in_queue else 0)

    @contextmanager
    def queueing(self) -> Iterator[None]:
        """While a request waits behind other runs' requests, the deadline is paused."""
        with self._queue_lock:
            self._queued_since = self._queued_since if self._in_queue else time.monotonic()
            self._in_queue += 1
        try:
            yield
        finally:
            with self._queue_lock:
                self._in_queue -= 1
                self._queued_before += 0 if self._in_queue else time.monotonic() - self._queued_since

    def check(self) -> None:
        if self._deadline and self.seconds_left <= 0:
            self.request(self._deadline[1])
        if self.stop:
            raise self.stop

    def sleep(self, seconds: float) -> None:
        until = time.monotonic() + min(seconds, self.seconds_left)
        # In short waits, since on Windows a signal does not end one.
        while not self._requested.is_set() and (left := until - time.monotonic()) > 0:
            self._requested.wait(min(left, 0.2))
        self.check()

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """For code that touches neither the market nor the record, so that a signal can cut it short."""
        self._interruptible = True
        try:
            yield
        finally:
            self._interruptible = False

    @contextmanager
    def on_signals(self) -> Iterator[None]:
        """Turn STOP_SIGNALS into a request to stop. Only the main thread gets signals."""

        def interrupt(*_: object) -> None:
            self.request(Stop("interrupted", "The run was interrupted. Go on with `vendmarket resume`."))
            if self._interruptible:
                self.check()

        numbers = STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
        before = {number: signal.signal(number, interrupt) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
