"""`--seat cmd:COMMAND`: an outside program, started once, that plays over MCP."""

import os
import secrets
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from threading import Lock

from ...market.errors import InputError
from ...market.seat import Play, Result, Seat
from ..extras import require
from ..models.access import Access, redacted
from ..termination import Stop
from .remote import SECRET_VARIABLE, Remote

SECONDS_TO_EXIT = 3


def split_command(command: str) -> list[str]:
    """Split as the system's shell would. On Windows, a backslash or an apostrophe is part of a path."""
    reader = shlex.shlex(command, posix=True)
    reader.whitespace_split, reader.commenters = True, ""
    if sys.platform == "win32":
        reader.escape, reader.quotes = "", '"'
    return list(reader)


class Command(Remote):
    def __init__(self, command: str, idle_timeout: float) -> None:
        """`idle_timeout` is how many seconds it may go without a call."""
        require("mcp", "mcp")
        super().__init__(f"cmd:{command}")
        try:
            words = split_command(command)
        except ValueError as error:
            raise InputError(f"--seat cmd: The command cannot be read: {error}.") from None
        if not (words and (program := shutil.which(words[0]))):
            raise InputError(f"--seat cmd: There is no program {''.join(words[:1])!r}.")
        # Windows starts `npx.cmd` and the like only by their full name.
        self._words = [program, *words[1:]]
        self._idle_timeout = idle_timeout
        self._running = ExitStack()
        self._starting = Lock()

    def play(self, seat: Seat) -> Play:
        # A run may stop while this is being started on another thread, and must leave no program behind.
        with self._starting:
            if self._over:
                return
            self._start(seat)
        yield from self.relay(seat, self._still_playing)

    def end_play(self, last: Result | None) -> None:
        with self._starting:
            super().end_play(last)
            self._running.close()

    def _start(self, seat: Seat) -> None:
        from . import mcp, web

        self.seat, secret = seat, secrets.token_hex()
        listener, address = web.listen("127.0.0.1", 0)
        self._running.enter_context(web.serving(mcp.http_app({seat.firm: self}, secret, None), listener))
        self._output = self._running.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._token = mcp.token_for(secret, seat.firm)
        url = f"{address}/mcp?token={self._token}"
        inherited = {name: value for name, value in os.environ.items() if name != SECRET_VARIABLE}
        self._process = subprocess.Popen(
            [word.replace("{url}", url) for word in self._words],
            env=inherited | {"VENDMARKET_MCP_URL": url},
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self._running.callback(self._end_process)
        self._calls_seen, self._quiet_since = -1, time.monotonic()

    def _still_playing(self) -> bool:
        """A program that exits cleanly leaves its firm to wait out the run."""
        firm, code = self.seat.firm, self._process.poll()
        if code:
            self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - 4_000))
            hidden = [*Access().secrets({}), self._token]
            output = redacted(self._output.read().decode(errors="replace"), hidden).strip()[-600:]
            raise Stop("agent_error", f"The program of {firm} exited with code {code}. Its last output: {output}", firm)
        if len(self.seat.calls) != self._calls_seen:
            self._calls_seen, self._quiet_since = len(self.seat.calls), time.monotonic()
        if time.monotonic() - self._quiet_since > self._idle_timeout:
            reason = f"The program of {firm} made no call for {self._idle_timeout:g} seconds (llm.request_timeout)."
            raise Stop("timeout", reason, firm)
        return code is None

    def _end_process(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(SECONDS_TO_EXIT)
        if sys.platform != "win32":
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        elif self._process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(self._process.pid)], capture_output=True, check=False)
        self._process.kill()
        self._process.wait()
