"""The harness's own CPU time for a model reply, early and late in a long run.

`litellm.completion` is replaced by a function that hands back a ready reply, so litellm's work is left out and there is
no server. All else counts: the history and its trims, the budget, cleaning and recording the reply, the seat's thread,
the tool call with its events and text, and a share of the night. The rivals are idle, so that their business does not
swamp the figure. The window of 30,000 tokens is still filling at reply 100, and has long been full at reply 5,000.
"""

import statistics
import tempfile
import time
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from yardstick import unit_seconds

from vendmarket.harness import run
from vendmarket.harness.models import provider

EARLY, LATE, SPAN = 100, 5_000, 100
"""Each figure is the mean of the SPAN replies around its own, which is two whole days."""
REPLIES_A_DAY = 50
ERRANDS = ("get_status", "view_storage", "read_mail", "view_machines", "list_offers")
SETTINGS = {"firms.operator.cash": 10_000, "llm.input_price": 1, "llm.output_price": 10, "llm.warn_idle_days": 0}


def moments() -> list[float]:
    """The process's CPU time at each request of one run."""
    times: list[float] = []

    def completion(**_: Any) -> SimpleNamespace:
        times.append(time.process_time())
        tool = ERRANDS[len(times) % len(ERRANDS)] if len(times) % REPLIES_A_DAY else "wait_for_next_day"
        call = {"id": f"call_{len(times)}", "type": "function", "function": {"name": tool, "arguments": "{}"}}
        reply = {
            "choices": [{"finish_reason": "tool_calls", "message": {"role": "assistant", "tool_calls": [call]}}],
            "usage": {"prompt_tokens": 12_000, "completion_tokens": 50},
        }
        return SimpleNamespace(model_dump=lambda **_: reply, _hidden_params={})

    seats, days = {"operator": "openai/stand-in", "*": "idle"}, (LATE + SPAN) // REPLIES_A_DAY
    with tempfile.TemporaryDirectory() as folder, patch.object(provider.litellm, "completion", completion):
        result = run("vending", seats, days=days, out=folder, set=SETTINGS, api_base="http://127.0.0.1:9", budget=1_000)
    assert (result.status, result.usage.calls) == ("completed", LATE + SPAN), result.reason
    return times


def growth() -> tuple[float, float]:
    """In units, a reply around the 100th and one around the 5,000th: the median of five runs."""
    runs = [(moments(), unit_seconds()) for _ in range(5)]
    early, late = (
        statistics.median((times[at + SPAN // 2] - times[at - SPAN // 2]) / SPAN / unit for times, unit in runs)
        for at in (EARLY, LATE)
    )
    return early, late


if __name__ == "__main__":
    early, late = growth()
    print(f"{early:.0f} units around reply {EARLY}, {late:.0f} around reply {LATE:,}: {late / early:.2f} times")
