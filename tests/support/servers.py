import re
import subprocess
from contextlib import contextmanager

from .command import COMMAND, environment


@contextmanager
def served(*arguments, port=0, env=None, protocol="mcp-http", command=COMMAND):
    """The real command. Gives the process and the addresses that it prints, by their label."""
    words = [command, "serve", *map(str, arguments), "--protocol", protocol, "--port", str(port)]
    with subprocess.Popen(words, env=environment(**env or {}), stderr=subprocess.PIPE, text=True) as process:
        try:
            addresses = {}
            while match := re.fullmatch(r"(.*): (?:POST )?(http\S+)\n", line := process.stderr.readline()):
                addresses[match[1]] = match[2]
                if protocol == "openenv":
                    break
            assert addresses, line + process.stderr.read()
            yield process, addresses
        finally:
            process.terminate()
