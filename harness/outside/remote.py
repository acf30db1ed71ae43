"""A seat whose calls arrive from another thread."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Lock

from ...agents.policy import Policy
from ...market.seat import Call, Play, Result, Seat

SECRET_VARIABLE = "VENDMARKET_SECRET"
"""A server derives the token of every seat and of the verifier from it, so no agent may see it."""
OVER = "The run is over, so nothing more can be done."


class Remote(Policy):
    """Calls are applied one at a time, in the order in which they were submitted."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.seat: Seat
        self._calls: SimpleQueue[tuple[Call, Future[Result]] | None] = SimpleQueue()
        self._current: Future[Result] | None = None
        self._lock = Lock()
        self._over = False

    def submit(self, call: Call) -> Future[Result]:
        answer: Future[Result] = Future()
        with self._lock:
            if self._over:
                answer.set_result(self._refusal(call.tool))
            else:
                self._calls.put((call, answer))
        return answer

    def play(self, seat: Seat) -> Play:
        return self.relay(seat, lambda: True)

    def relay(self, seat: Seat, more_may_come: Callable[[], bool]) -> Play:
        """Yield the submitted calls. While none is waiting, `more_may_come` is asked now and then."""
        self.seat = seat
        while True:
            try:
                submitted = self._calls.get(timeout=0.2)
            except Empty:
                if more_may_come():
                    continue
                return
            if submitted is None:
                return
            call, answer = submitted
            if not answer.set_running_or_notify_cancel():
                continue
            with self._lock:
                if self._over:
                    return answer.set_result(self._refusal(call.tool))
                self._current = answer
            self._answer_current((yield call))

    def wake(self) -> None:
        """Stop waiting for a call, so that a run which has been asked to stop does so at once."""
        self._calls.put(None)

    def end_play(self, last: Result | None) -> None:
        """The seat will not act again. `last` is the answer to its last call, if that call was made."""
        with self._lock:
            self._over = True
        if last:
            last.final = True
        self._answer_current(last)
        with suppress(Empty):
            while True:
                if (submitted := self._calls.get_nowait()) and submitted[1].set_running_or_notify_cancel():
                    submitted[1].set_result(self._refusal(submitted[0].tool))
        self.wake()

    def _answer_current(self, result: Result | None) -> None:
        with self._lock:
            answer, self._current = self._current, None
        if answer:
            answer.set_result(result or self._refusal(""))

    def _refusal(self, tool: str) -> Result:
        return Result(tool, None, OVER, self.seat.day, self.seat.minute, lambda _: OVER, final=True)
