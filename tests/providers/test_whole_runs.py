"""One stand-in plays whole runs on default settings, through the real command, against each strict server."""

import json
from collections import namedtuple

import pytest

from support.chat import stand_in
from support.command import lines_of, vendmarket_json
from support.wires import STRICT_SERVERS
from vendmarket.harness import verify

pytestmark = pytest.mark.slow

Played = namedtuple("Played", "result folder refused windows last_request")


def played(wire, scenario, folder):
    with wire(stand_in) as server:
        result = vendmarket_json("run", scenario, "--seat", server.model, "--api-base", server.url, "--out", folder)
    windows = [sum("tool_calls" in message for message in request["messages"]) for request in server.seen]
    return Played(result, folder, server.refused, windows, json.dumps(server.requests[-1]))


def test_vending_is_played_to_the_end_and_every_provider_remembers_the_same_turns(tmp_path):
    runs = {wire.__name__: played(wire, "vending", tmp_path / wire.__name__) for wire in STRICT_SERVERS}
    first = next(iter(runs.values()))
    for name, run in runs.items():
        result, operator = run.result, run.result["firms"]["operator"]
        trims = [call["day"] for call in lines_of(run.folder / "llm.jsonl") if call["trimmed"]]
        print(name, operator["deals"], operator["units_sold"], trims, max(run.windows), result["usage"]["calls"])
        assert (result["status"], result["days_played"], operator["forced_days"]) == ("completed", 30, []), name
        assert (run.refused, result["usage"]["faults"], result["warnings"]) == ([], 0, []), name
        assert operator["deals"] >= 1, name
        assert operator["units_sold"] > 250, name
        assert len(trims) >= 2, name
        assert result["usage"]["cached_tokens"] > result["usage"]["input_tokens"] * 0.8, name
        assert (run.windows, result["digest"]) == (first.windows, first.result["digest"]), name
        assert verify(run.folder).ok, name


@pytest.mark.parametrize("wire", STRICT_SERVERS)
def test_coffee_passes_a_summary(wire, tmp_path):
    run = played(wire, "coffee", tmp_path)
    result, calls = run.result, lines_of(tmp_path / "llm.jsonl")
    print(
        wire.__name__, [call["day"] for call in calls if call["role"] == "summary"], len(calls), result["days_played"]
    )
    assert (result["status"], result["days_played"]) == ("completed", 90)
    assert (run.refused, result["usage"]["faults"], result["warnings"]) == ([], 0, [])
    assert result["firms"]["roaster_A"]["forced_days"] == []
    assert "Summary of earlier turns:\\nNotes on" in run.last_request
    assert verify(tmp_path).ok
