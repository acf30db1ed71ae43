"""The CPU time that one OpenEnv step costs the server. It needs the openenv extra, and Linux for the clock."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from websockets.sync.client import ClientConnection, connect
from yardstick import unit_seconds

TARGET = 120
ROUNDS, DAYS = 5, 200
DAY = [
    ("get_status", {}),
    ("check_balance", {}),
    ("set_price", {"product": "soda", "price": 1.75}),
    ("request_supplier_quote", {"product": "soda", "qty": 6}),
    ("run_sub_agent", {"tool_name": "collect_cash"}),
    ("wait_for_next_day", {}),
]


def cpu_seconds(pid: int) -> float:
    """User and system time, of all threads."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def ask(socket: ClientConnection, kind: str, **data: object) -> None:
    socket.send(json.dumps({"type": kind, "data": data}))
    reply = json.loads(socket.recv())
    if reply["type"] != "observation" or reply["data"]["observation"]["error"]:
        sys.exit(f"A step failed: {reply}")


def seconds_a_step(socket: ClientConnection, pid: int, seed: int) -> float:
    ask(socket, "reset", seed=seed)
    before = cpu_seconds(pid)
    for tool, arguments in DAY * DAYS:
        ask(socket, "step", type="call_tool", tool_name=tool, arguments=arguments)
    return (cpu_seconds(pid) - before) / (len(DAY) * DAYS)


def main() -> None:
    command = [sys.executable, "-m", "vendmarket.harness", "serve", "vendsim", "--protocol", "openenv", "--port", "0"]
    with (
        tempfile.TemporaryDirectory() as out,
        subprocess.Popen([*command, "--out", out], stderr=subprocess.PIPE, text=True) as server,
    ):
        try:
            assert server.stderr
            with connect(f"ws://{server.stderr.readline().strip().partition('//')[2]}/ws", proxy=None) as socket:
                seconds = statistics.median(seconds_a_step(socket, server.pid, seed) for seed in range(ROUNDS))
        finally:
            server.terminate()
    print(f"A step: {seconds * 1e6:.0f} microseconds, {seconds / unit_seconds():.0f} units (target: {TARGET})")


if __name__ == "__main__":
    main()
