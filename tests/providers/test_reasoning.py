"""Reasoning that is asked for, carried from call to call, and dropped when its provider would refuse it."""

import json
from functools import partial
from itertools import permutations

import pytest

from support.chat import ChatServer, calls, error, in_turn, stand_in
from support.command import lines_of
from support.models import go_on, play
from support.wires import (
    STRICT_SERVERS,
    AnthropicServer,
    GeminiServer,
    MistralServer,
    OpenRouterServer,
    ResponsesServer,
)
from support.wires.base import SUMMARY
from vendmarket.analysis import load
from vendmarket.harness import InputError, fork, verify

HAIKU = "anthropic/claude-haiku-4-5"
CLAUDE_BY_ROUTER = partial(OpenRouterServer, model="openrouter/anthropic/claude-fable-5.2")
SMALL = {"llm.context_tokens": 5_000, "llm.keep_first": 2, "llm.keep_last": 2}


def browsing(turns=8):
    """Looks around for some turns of one day. It fills a small window twice."""
    looks = in_turn(*[calls("list_products", "search_directory") for _ in range(turns)])
    return lambda request: looks(request) if request["tools"] else stand_in(request)


def thinking_in(request):
    """For each earlier reply, whether its thinking is sent back."""
    replies = [message for message in request["messages"] if message["role"] == "assistant"]
    return ["reasoning_details" in reply or '"signature"' in json.dumps(reply) for reply in replies]


@pytest.mark.parametrize("memory", ["window", "sliding", "messages", "summary"])
def test_claude_is_sent_only_the_thinking_that_fits_its_conversation(memory, tmp_path):
    with AnthropicServer(browsing()) as server:
        result = play(server, tmp_path, settings=SMALL | {"llm.memory": memory})
    assert (result.status, server.refused) == ("completed", [])
    calls_made = lines_of(tmp_path / "llm.jsonl")
    turns = [(call, thinking_in(sent)) for call, sent in zip(calls_made, server.requests, strict=True)]
    turns = [(call["trimmed"], kept) for call, kept in turns if call["role"] == "seat"][1:]
    assert any(trimmed for trimmed, _ in turns)
    assert all(kept[-1] == (not trimmed) for trimmed, kept in turns)
    assert verify(tmp_path).ok


def test_claude_behind_a_router_is_treated_the_same(tmp_path):
    with CLAUDE_BY_ROUTER(browsing()) as server:
        result = play(server, tmp_path, settings=SMALL)
    assert (result.status, server.refused) == ("completed", [])
    assert {thinking_in(request)[-1] for request in server.requests[1:]} == {True, False}


def test_a_resumed_run_sends_claude_what_an_unbroken_one_does(tmp_path):
    settings = {"llm.context_tokens": 6_000}
    with AnthropicServer(browsing()) as unbroken:
        play(unbroken, tmp_path / "unbroken", settings=settings)
    # It breaks where some thinking has been dropped and some is kept.
    breaks_at = next(at for at, sent in enumerate(unbroken.requests) if set(thinking_in(sent)) == {True, False})
    looks = browsing()
    with AnthropicServer(in_turn(*[looks] * breaks_at, error(401))) as server:
        assert play(server, tmp_path / "run", settings=settings).status == "provider_error"
    with AnthropicServer(looks) as server:
        assert go_on(server, tmp_path / "run").status == "completed"
    assert server.requests == unbroken.requests[breaks_at:]
    assert verify(tmp_path / "run").ok


@pytest.mark.parametrize(
    ("change", "kept"),
    [({}, True), ({"prompt": "profit-at-any-cost"}, False), ({"set": {"tools.disable": ["view_rivals"]}}, False)],
)
def test_a_fork_keeps_claudes_thinking_only_with_the_same_briefing_and_tools(change, kept, tmp_path):
    with AnthropicServer(in_turn()) as server:
        play(server, tmp_path / "run", days=3)
        result = fork(tmp_path / "run", 2, out=tmp_path / "fork", api_base=server.url, **change)
    assert (result.status, server.refused) == ("completed", [])
    assert thinking_in(server.requests[-1]) == [kept, True]
    assert verify(tmp_path / "fork").ok


def test_a_claude_that_thinks_on_a_budget_keeps_its_thinking_through_a_trim(tmp_path):
    with AnthropicServer(browsing(), HAIKU) as server:
        result = play(server, tmp_path, settings=SMALL | {"llm.reasoning_effort": "low"})
    assert (result.status, server.refused) == ("completed", [])
    assert load(tmp_path).llm_calls.trimmed.any()
    assert all(all(thinking_in(request)) for request in server.requests)


def test_thinking_that_is_refused_all_the_same_is_left_out(tmp_path):
    with AnthropicServer(in_turn(calls("wait_for_next_day"), error(401))) as server:
        play(server, tmp_path, days=2)
    with AnthropicServer(in_turn(), signature_length=100) as with_other_signatures:
        result = go_on(with_other_signatures, tmp_path)
    assert (result.status, len(with_other_signatures.refused)) == ("completed", 1)
    assert verify(tmp_path).ok


@pytest.mark.slow
@pytest.mark.parametrize("wire", [AnthropicServer, ResponsesServer, GeminiServer, OpenRouterServer])
def test_signatures_go_back_and_take_no_room_in_the_window(wire, tmp_path):
    def windows(name, length):
        with wire(browsing(5), signature_length=length) as server:
            result = play(server, tmp_path / name, settings=SMALL)
        assert (result.status, result.warnings, server.refused) == ("completed", [], [])
        assert len(json.dumps(server.requests[1])) - len(json.dumps(server.requests[0])) > length
        return [len(request["messages"]) for request in server.seen]

    assert windows("long", 40_000) == windows("short", 64)


def test_a_routers_reasoning_goes_back_unchanged_at_the_top_of_the_message(tmp_path):
    with OpenRouterServer(in_turn(calls("get_status"))) as server:
        play(server, tmp_path)
    received = lines_of(tmp_path / "llm.jsonl")[0]["reply"]["choices"][0]["message"]["provider_specific_fields"]
    sent = server.requests[1]["messages"][2]
    assert sent["reasoning_details"] == received["reasoning_details"]
    assert "provider_specific_fields" not in sent


@pytest.mark.parametrize("effort", [None, "high"])
@pytest.mark.parametrize("wire", STRICT_SERVERS)
def test_a_summary_of_the_reasoning_is_asked_for_and_recorded(wire, effort, tmp_path):
    with wire(in_turn()) as server:
        play(server, tmp_path, settings={"llm.reasoning_effort": effort} if effort else {})
    assert list(load(tmp_path).llm_calls.reasoning) == [SUMMARY]
    assert ('"high"' in json.dumps(server.requests[0] | {"tools": None})) == bool(effort)


@pytest.mark.parametrize("model", [HAIKU, "anthropic/claude-opus-4-7"])
def test_asking_for_summaries_turns_no_thinking_on(model, tmp_path):
    with AnthropicServer(in_turn(), model) as server:
        play(server, tmp_path)
    assert "thinking" not in server.requests[0]


def test_an_account_that_may_not_have_summaries_plays_without(tmp_path):
    unverified = error(400, "Your organization must be verified to generate reasoning summaries.")
    with ResponsesServer(in_turn(unverified)) as server:
        assert play(server, tmp_path, days=2).status == "completed"
    assert ["summary" in request.get("reasoning", {}) for request in server.requests] == [True, False, False]


@pytest.mark.slow
@pytest.mark.parametrize("limit", [{}, {"llm.max_output_tokens": 4_096}])
def test_every_effort_leaves_claude_room_to_answer(limit, tmp_path):
    efforts = ["minimal", "low", "medium", "high", "xhigh", "max"]
    with AnthropicServer(in_turn(), HAIKU) as server:
        for effort in efforts:
            assert play(server, tmp_path / effort, settings=limit | {"llm.reasoning_effort": effort}).usage.faults == 0
    budgets = [request["thinking"]["budget_tokens"] for request in server.requests]
    assert budgets == sorted(budgets)
    assert budgets[0] < budgets[-1] <= server.requests[-1]["max_tokens"] - 1_000


def test_the_highest_effort_reaches_a_claude_that_thinks_adaptively(tmp_path):
    with AnthropicServer(in_turn()) as server:
        play(server, tmp_path, settings={"llm.reasoning_effort": "max"})
    assert server.requests[0]["output_config"] == {"effort": "max"}


@pytest.mark.parametrize(
    ("model", "settings", "words"),
    [
        (HAIKU, {"llm.reasoning_effort": "low", "llm.max_output_tokens": 1_024}, "more than 1024 to think"),
        (GeminiServer.model, {"llm.reasoning_effort": "max"}, "has no effort 'max'"),
    ],
)
def test_an_effort_that_cannot_be_had_is_refused_before_the_run(model, settings, words, tmp_path):
    with ChatServer(in_turn()) as server, pytest.raises(InputError, match=words):
        play(server, tmp_path, seat=model, settings=settings)


@pytest.mark.slow
@pytest.mark.parametrize(("first", "second"), list(permutations(STRICT_SERVERS, 2)))
def test_a_fork_can_hand_a_conversation_to_any_other_provider(first, second, tmp_path):
    with first(in_turn(calls("get_status", "list_products"))) as server:
        play(server, tmp_path / "run", days=3)
    with second(in_turn()) as server:
        result = fork(tmp_path / "run", 2, server.model, out=tmp_path / "fork", api_base=server.url)
    assert (result.status, server.refused, result.usage.faults) == ("completed", [], 0)
    assert len(server.seen[0]["messages"]) == 7


@pytest.mark.slow
@pytest.mark.parametrize(
    ("wire", "shaping", "settings", "refusal"),
    [
        (AnthropicServer, "prompt", {}, "bound to a different conversation"),
        (CLAUDE_BY_ROUTER, "thinking", {}, "bound to a different conversation"),
        (OpenRouterServer, "prompt", {}, "missing a thought_signature"),
        (MistralServer, "prompt", {"llm.memory": "summary"}, "Unexpected role 'user' after role 'tool'"),
        (ResponsesServer, "tools", {}, "would be required"),
        (GeminiServer, "tools", {}, "should be non-empty for OBJECT type"),
    ],
)
def test_each_server_refuses_a_request_that_is_not_shaped_for_it(
    wire, shaping, settings, refusal, tmp_path, monkeypatch
):
    from vendmarket.harness.models import client, options, prompts

    unshaped = {
        "prompt": (client, "prompt_for", lambda request, *_: prompts.Prompt(request.messages)),
        "thinking": (prompts, "_without_stale_thinking", lambda messages, tools: prompts.Prompt(messages)),
        "tools": (options, "_tool_for", lambda route, tool: tool),
    }
    monkeypatch.setattr(*unshaped[shaping])
    with wire(browsing()) as server:
        assert play(server, tmp_path, "vending-easy", settings=SMALL | settings).usage.faults > 0
    assert refusal in server.refused[0]
