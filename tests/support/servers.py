import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue
from unittest.mock import patch

from vendmarket.harness import terminal
from vendmarket.harness.cli import app, serve
from vendmarket.harness.termination import Stop, StopToken

from .command import COMMAND, environment

_ADDRESS = re.compile(r"(.*): (?:POST )?(http\S+)\n?")


@contextmanager
def served(*arguments, port=0, env=None, protocol="mcp-http", command=COMMAND):
    """The real command. Gives the process and the addresses that it prints, by their label."""
    words = [command, "serve", *map(str, arguments), "--protocol", protocol, "--port", str(port)]
    with subprocess.Popen(words, env=environment(**env or {}), stderr=subprocess.PIPE, text=True) as process:
        try:
            addresses = {}
            while match := _ADDRESS.fullmatch(line := process.stderr.readline()):
                addresses[match[1]] = match[2]
                if protocol == "openenv":
                    break
            assert addresses, line + process.stderr.read()
            yield process, addresses
        finally:
            process.terminate()


@contextmanager
def served_here(*arguments, port=0):
    """The same over MCP on a thread, which saves seconds. The end of the block stands for the signal that stops it."""
    said, stop_token = SimpleQueue(), StopToken()
    words = ["serve", *map(str, arguments), "--protocol", "mcp-http", "--port", str(port)]
    with (
        patch.object(serve, "StopToken", lambda: stop_token),
        patch.object(terminal, "say", said.put),
        ThreadPoolExecutor(1) as pool,
    ):
        serving = pool.submit(app, words, standalone_mode=False)
        serving.add_done_callback(lambda _: said.put(""))
        try:
            yield dict(match.groups() for match in iter(lambda: _ADDRESS.fullmatch(said.get()), None))
        finally:
            stop_token.request(Stop("interrupted", ""))
            serving.result()
