"""What model seats cost, against a loopback server: how much of each prompt a cache could serve, and wall time.

Run it with PYTHONPATH=tests.
"""

import json
import os
import random
import tempfile
import time
from itertools import pairwise

from support.chat import ChatServer, calls, shopkeeper
from vendmarket.harness import RunResult, run

LATENCY = 0.2
CALLS_A_DAY = 12
ERRANDS = ("get_status", "view_storage", "read_mail", "view_machines", "view_sales", "view_rivals", "list_offers")


def play(server: ChatServer, scenario: str, seats: dict[str, str], days: int | None = None) -> RunResult:
    with tempfile.TemporaryDirectory() as folder:
        return run(scenario, seats, days=days, out=folder, api_base=server.url)


def repeated_share() -> tuple[int, float]:
    """The replies in a year, and the share of all prompt bytes that repeat the start of the request before."""

    def busy_shopkeeper(request: dict) -> dict:
        errands_done = [message for message in request["messages"][-8:] if message.get("content") == "Looking."]
        if "weather:" in request["messages"][-1]["content"] or (
            0 < len(errands_done) < 4 and request["messages"][-2] in errands_done
        ):
            return calls(ERRANDS[1:][len(server.requests) % 2 * 3]) | {"content": "Looking."}
        return shopkeeper(request)

    with ChatServer(busy_shopkeeper) as server:
        play(server, "vending-year", {"operator": "openai/m"})
    prompts = [json.dumps([request["tools"], request["messages"]]) for request in server.requests]
    repeated = sum(len(os.path.commonprefix(pair)) for pair in pairwise(prompts))  # noqa: RUF071
    return len(prompts), repeated / sum(map(len, prompts))


def wall_time(firms: list[str]) -> float:
    """Each seat makes the same number of calls a day, each drawn at random, of 5 to 30 minutes."""
    luck = {firm: random.Random(firm) for firm in firms}
    made = dict.fromkeys(firms, 0)

    def respond(request: dict) -> dict:
        time.sleep(LATENCY)
        made[firm := request["model"]] += 1
        return calls(luck[firm].choice(ERRANDS) if made[firm] % CALLS_A_DAY else "wait_for_next_day")

    with ChatServer(respond) as server:
        started = time.monotonic()
        play(server, "vending", {firm: f"openai/{firm}" for firm in firms}, days=6)
        return time.monotonic() - started


if __name__ == "__main__":
    replies, share = repeated_share()
    print(
        f"vending-year, {replies:,} replies, 30,000-token window: {share:.1%} of prompt bytes repeat the last request"
    )
    one, three = wall_time(["operator"]), wall_time(["operator", "rival_a", "rival_b"])
    print(f"at {LATENCY} s a reply: one seat {one:.1f} s, three seats {three:.1f} s, ratio {three / one:.2f}")
