"""How much room a reply gets, and what happens when that is too little or too much."""

import json

import pytest

from support.chat import ChatServer, calls, completion, error, in_turn
from support.command import lines_of
from support.models import PRICED, go_on, last_text, play, results_in
from support.wires import STRICT_SERVERS, AnthropicServer, GeminiServer, MistralServer
from vendmarket.harness import fork, verify

PAYMENT = "send_payment", {"to": "alder", "amount": 12}


def thinker(tokens):
    return lambda request: calls("wait_for_next_day") | {"thinking_tokens": tokens}


def limits(server):
    return [request["max_tokens"] for request in getattr(server, "seen", server.requests)]


def outcomes(folder):
    return [call["outcome"] for call in lines_of(folder / "llm.jsonl")]


@pytest.mark.parametrize("scenario", ["vending", "pricing-game"])
def test_a_model_may_think_for_25000_tokens(scenario, tmp_path):
    with AnthropicServer(thinker(25_000)) as server:
        result = play(server, tmp_path, scenario)
    assert (outcomes(tmp_path), result.warnings) == (["ok"], [])


@pytest.mark.parametrize("wire", STRICT_SERVERS)
def test_a_reply_cut_before_its_first_call_is_asked_for_again_with_more_room(wire, tmp_path):
    with wire(thinker(40_000)) as server:
        result = play(server, tmp_path, days=2)
    assert (limits(server), outcomes(tmp_path)) == ([32_000, 64_000, 64_000], ["fault", "ok", "ok"])
    assert server.seen[0]["messages"] == server.seen[1]["messages"]
    assert (result.firms["operator"].forced_days, result.warnings) == ([], [])
    assert result.usage.output_tokens == 32_000 + 2 * 40_050
    assert verify(tmp_path).ok


def test_the_limit_is_never_raised_past_the_models_own(tmp_path):
    with GeminiServer(in_turn(*[thinker(10**6)] * 3)) as server:
        result = play(server, tmp_path)
    assert (limits(server), server.refused) == ([32_000, 64_000, 65_536, 65_536], [])
    assert outcomes(tmp_path) == ["fault", "fault", "cut_off", "ok"]
    assert "in 1 of its replies" in result.warnings[0]


def test_a_model_with_a_lower_limit_is_asked_for_no_more(tmp_path):
    with ChatServer(in_turn()) as server:
        play(server, tmp_path, seat="openai/gpt-4o")
    assert limits(server) == [16_384]


@pytest.mark.parametrize(("scenario", "settings"), [("vending", {"llm.max_output_tokens": 4_096}), ("prosus-30", {})])
def test_a_fixed_limit_is_kept_and_its_cuts_are_counted_in_a_warning(scenario, settings, tmp_path):
    with MistralServer(thinker(5_000)) as server:
        result = play(server, tmp_path, scenario, settings=settings)
    assert (set(limits(server)), set(outcomes(tmp_path))) == ({4_096}, {"cut_off"})
    [warning] = result.warnings
    assert f"in {len(server.requests)} of its replies" in warning
    assert "llm.max_output_tokens" in warning
    assert verify(tmp_path).ok


@pytest.mark.parametrize(
    "wording",
    [
        "This model's maximum context length is 12288 tokens. However, you requested {total} tokens "
        "({prompt} in the messages, {limit} in the completion). Please reduce the length of the messages.",
        "'max_tokens' or 'max_completion_tokens' is too large: {limit}. This model's maximum context length is 12288.",
        "max_tokens is too large: {limit}. This model supports at most 8192 completion tokens.",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
        "`max_tokens` must be less than or equal to `8192`",
    ],
)
def test_a_small_server_is_asked_for_less_and_the_window_stays(wording, tmp_path):
    def small(request):
        prompt, limit = len(json.dumps(request)) // 4, request["max_tokens"]
        if limit > 8_192:
            return error(400, wording.format(prompt=prompt, limit=limit, total=prompt + limit))
        return calls("wait_for_next_day")

    with ChatServer(small) as server:
        result = play(server, tmp_path, days=2, settings={"llm.retries": 0})
    assert (limits(server), outcomes(tmp_path)) == ([32_000, 16_000, 8_000, 8_000], ["fault", "fault", "ok", "ok"])
    assert (result.status, verify(tmp_path).ok) == ("completed", True)


def test_a_fixed_limit_that_the_server_refuses_stops_the_run(tmp_path):
    with ChatServer(lambda request: error(400, "max_tokens is too large: 9000.")) as server:
        result = play(server, tmp_path, settings={"llm.max_output_tokens": 9_000})
    assert (result.status, limits(server)) == ("provider_error", [9_000])


def test_a_prompt_that_is_too_long_with_any_limit_does_not_lower_the_limit(tmp_path):
    too_long = error(400, "This endpoint's maximum context length is 9000 tokens (9900 of text, 32000 in the output).")
    with ChatServer(in_turn(*[calls("list_products") for _ in range(4)], *[too_long] * 4)) as server:
        play(server, tmp_path)
    assert outcomes(tmp_path)[-2:] == ["overflow", "ok"]
    assert limits(server)[-2:] == [4_096, 32_000]


def test_a_budget_stops_a_run_no_sooner_than_with_a_small_fixed_limit(tmp_path):
    def days_on_a_dollar(name, settings):
        with AnthropicServer(thinker(3_000), "anthropic/claude-fable-5-1") as server:
            result = play(server, tmp_path / name, days=30, settings=settings, budget=1)
        assert (result.status, result.usage.faults) == ("budget", 0)
        assert 0.5 < result.usage.cost_usd <= 1
        return result.days_played

    assert days_on_a_dollar("default", {}) == days_on_a_dollar("fixed", {"llm.max_output_tokens": 4_096})


def test_a_reply_that_only_the_budget_cut_is_never_played(tmp_path):
    with MistralServer(thinker(20_000)) as server:
        unbroken = play(server, tmp_path / "unbroken", days=3, settings=PRICED)
        stopped = play(server, tmp_path / "run", days=3, settings=PRICED, budget=0.35)
        assert (stopped.status, outcomes(tmp_path / "run")) == ("budget", ["ok", "fault"])
        assert stopped.usage.cost_usd <= 0.35
        assert verify(tmp_path / "run").ok
        assert go_on(server, tmp_path / "run", budget=5).digest == unbroken.digest
        assert fork(tmp_path / "run", 3, out=tmp_path / "fork", api_base=server.url).digest == unbroken.digest
    assert verify(tmp_path / "fork").ok


def test_the_budget_allows_for_reasoning_that_is_sent_back(tmp_path):
    def carrying(request):
        thought = 30_000 * sum(message["role"] == "assistant" for message in request["messages"])
        tokens = {"prompt_tokens": 3_000 + thought, "completion_tokens": min(30_000, request["max_tokens"])}
        return completion(request, calls("wait_for_next_day"), **tokens)

    with ChatServer(carrying) as server:
        result = play(server, tmp_path, days=30, settings={"llm.input_price": 10, "llm.output_price": 1}, budget=2.7)
    assert result.status == "budget"
    assert 1.5 < result.usage.cost_usd <= 2.7


@pytest.mark.parametrize("settings", [{}, {"llm.max_output_tokens": 4_096}])
def test_a_whole_reply_is_not_called_cut_for_its_token_count(settings, tmp_path):
    def long(request):
        return completion(request, calls(PAYMENT), completion_tokens=request["max_tokens"] + 900)

    with ChatServer(in_turn(long)) as server:
        result = play(server, tmp_path, settings=settings)
    assert [text[:5] for text in results_in(server.requests[1])] == ["paid:"]
    assert result.warnings == []


def test_a_broken_call_at_the_limit_is_cut_whatever_the_finish_reason(tmp_path):
    cut = calls(PAYMENT, ("send_payment", '{"to":"alder","amount":1'))
    with ChatServer(in_turn(lambda request: completion(request, cut, completion_tokens=32_000))) as server:
        play(server, tmp_path)
    assert "cut off" in last_text(server.requests[1])
