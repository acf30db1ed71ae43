"""Answers an MCP client's calls before it gives up on them, and holds a late result for its next call."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from mcp import MCPError, types

from ...market.errors import InputError
from ...market.seat import Call, Result
from .remote import Remote

SECONDS_TO_ANSWER = 45
"""Clients built on the TypeScript SDK give up after 60."""
STILL_WAITING = "Still waiting for the rest of the market. No game time is lost. Send the same call again."


@dataclass(frozen=True, slots=True)
class Answer:
    result: Result
    waiting: bool = False
    """The market has no result yet."""
    skipped: bool = False
    """The call was not run, and the result is that of an earlier, different call."""


class CallQueue:
    """A seat's calls, one at a time. A client that repeats a call after a long wait never has it run twice."""

    def __init__(self, remote: Remote, start: Callable[[], None] | None) -> None:
        """`start` opens the run, if that was put off until the first call."""
        self._remote = remote
        self._start = start
        self._turn = asyncio.Lock()
        self._held: tuple[Call, asyncio.Future[Result]] | None = None
        """The last call, until its result has been handed over."""
        self._deadlines: dict[types.RequestId | None, asyncio.Timeout] = {}

    async def start(self) -> None:
        if self._start:
            try:
                await asyncio.to_thread(self._start)
            except InputError as error:
                raise MCPError(types.INTERNAL_ERROR, str(error)) from None
            self._start = None

    async def answer(self, call: Call, request: types.RequestId | None) -> Answer:
        deadline = self._deadlines[request] = asyncio.timeout(SECONDS_TO_ANSWER)
        try:
            async with deadline, self._turn:
                await self.start()
                return await self._next_result(call)
        except TimeoutError:
            seat = self._remote.seat
            result = Result(call.tool, None, STILL_WAITING, seat.day, seat.minute, lambda _: STILL_WAITING)
            return Answer(result, waiting=True)
        finally:
            self._deadlines.pop(request, None)

    def give_up(self, request: types.RequestId | None) -> None:
        """The client no longer listens for this request's answer, so its result is held for the next."""
        if (deadline := self._deadlines.get(request)) and not deadline.expired():
            deadline.reschedule(0)

    async def _next_result(self, call: Call) -> Answer:
        held, future = self._held = self._held or (call, asyncio.wrap_future(self._remote.submit(call)))
        # The call stays in play when the deadline passes, and also when the client cancels its request.
        result = await asyncio.shield(future)
        self._held = None
        return Answer(result, skipped=held != call)
