"""Fuzz the reading of model replies, through to the tool call being applied, logged and replayed.

Each input is a one-day run with 20 odd replies. They go in where litellm's would, so no shape is weeded out first.
"""

import json
import random
import tempfile
from typing import Any
from unittest.mock import patch

from odd import reshape
from runner import AWKWARD, fuzz, mutate

from vendmarket.analysis import load
from vendmarket.harness import run, verify
from vendmarket.harness.models import provider

REPLIES = 20
WORLDS = {
    "vending": {"llm.context_tokens": 5_000, "llm.turn_note": "{turn}"},
    "vending-bench-2": {"llm.worker": "same", "llm.embedding_model": "openai/e", "llm.mail_model": "openai/s"},
    "coffee": {"llm.context_characters": 12_000},
    "prosus-30": {},
    "vendsim": {"llm.memory": "notes"},
}
OTHER_CALLS = [
    'run_sub_agent {"instructions": "Load the machine."}',
    'chat_with_sub_agent "{\\"message\\": \\"Well?\\"}"',
]
WORDS = ("[" * 400, '{"a":' * 300, "\\ud800", "\\u0000", "NaN", "-Infinity", "1e308", '"', "[]", "{}")


def calls_made_in(scenario: str) -> list[str]:
    """Two of each of the reference policy's calls, as `TOOL ARGUMENTS`."""
    with tempfile.TemporaryDirectory() as folder:
        firm = run(scenario, days=8, out=folder).evaluated
        actions = load(folder).actions
    some = actions[actions.firm == firm].groupby("tool").head(2)
    return [f"{tool} {json.dumps(arguments)}" for tool, arguments in zip(some.tool, some.arguments, strict=True)]


def reply_with(calls: list[str], rng: random.Random) -> dict[str, Any]:
    functions = [dict(zip(("name", "arguments"), call.split(" ", 1), strict=False)) for call in calls]
    tool_calls = [{"id": rng.choice("abc"), "type": "function", "function": function} for function in functions]
    message = {"role": "assistant", "content": rng.choice(AWKWARD), "tool_calls": tool_calls}
    reason = rng.choice(("tool_calls", "tool_calls", "tool_calls", "stop", "length", "content_filter"))
    return {
        "choices": [{"finish_reason": reason, "message": message, "provider_specific_fields": {}}],
        "data": [{"embedding": [1.0, 0.5]}],
        "usage": {"prompt_tokens": 900, "completion_tokens": 50, "prompt_tokens_details": {"cached_tokens": 0}},
    }


def play(first: str) -> None:
    rng = random.Random(first.encode(errors="replace"))
    scenario = rng.choice(list(WORLDS))
    known = [*SAMPLES[scenario], *OTHER_CALLS]
    odd = [reply_with([first], rng)]
    while len(odd) < REPLIES:
        calls = [mutate(call, rng, AWKWARD + WORDS) if rng.random() < 0.6 else call for call in rng.choices(known, k=2)]
        odd.append(reply_with(calls, rng))
        for _ in range(rng.choice((0, 1, 1, 2))):
            reshape(odd[-1], rng)

    def send(options: dict[str, Any]) -> tuple[dict[str, Any], None]:
        # What fails here stops the run, as a provider's refusal of the history would.
        json.dumps(options.get("messages"), allow_nan=False, ensure_ascii=False).encode()
        silent = {"choices": [{"message": {"content": "Done."}}], "data": [{"embedding": [1.0, 0.5]}]}
        return odd.pop(0) if odd else silent, None

    settings = WORLDS[scenario] | {"llm.retry_seconds": 0, "llm.retries": REPLIES}
    model = rng.choice(("openai/m", "anthropic/m")) if len(WORLDS[scenario]) < 3 else "openai/m"
    with tempfile.TemporaryDirectory() as folder, patch.object(provider, "send", send):
        result = run(scenario, model, days=1, out=folder, set=settings, api_base="http://127.0.0.1:9")
        assert result.status in ("completed", "bankrupt"), result.reason
        assert (verdict := verify(folder)).ok, verdict.difference
        frames = load(folder)
        assert len(frames.llm_calls) >= result.usage.calls
        assert frames.actions.size


if __name__ == "__main__":
    SAMPLES = {scenario: calls_made_in(scenario) for scenario in WORLDS}
    fuzz(play, [call for calls in SAMPLES.values() for call in calls], words=WORDS, slow=5)
